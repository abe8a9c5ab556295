# Each function test_NAME of timeline_test.sh is the test timeline/NAME.

foreach(name copies streams scenarios managed_probes managed_apps)
  softwarp_cuda_program(timeline_${name} ${name} SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu FLAGS -O2 -std=c++17 --extended-lambda)
endforeach()
softwarp_script_tests(timeline ${CMAKE_CURRENT_SOURCE_DIR}/timeline_test.sh)
