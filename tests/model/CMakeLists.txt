foreach(name kernels mechanisms latencies handovers tuned tuned_more everyday everyday_more held_out)
  softwarp_cuda_program(model_${name} ${name} SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu FLAGS -O2 --extended-lambda
                        DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/timing.h ${CMAKE_CURRENT_SOURCE_DIR}/applications.h
                                ${CMAKE_CURRENT_SOURCE_DIR}/sweeps.h)
endforeach()
softwarp_cuda_program(model_hopper hopper SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/hopper.cu
                      FLAGS -O2 -gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90a,code=compute_90a
                      DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/timing.h ${CMAKE_CURRENT_SOURCE_DIR}/hopper.h)
softwarp_cuda_program(model_effects effects SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/effects.cu FLAGS -O2 -rdc=true)
softwarp_cuda_program(model_pressure pressure SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/pressure.cu)
softwarp_cuda_program(model_pressure_ptx pressure_ptx SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/pressure.cu
                      FLAGS -gencode=arch=compute_90,code=compute_90)
softwarp_script_tests(model ${CMAKE_CURRENT_SOURCE_DIR}/model_test.sh)
