softwarp_test(engine/ptx_doc ${CMAKE_CURRENT_SOURCE_DIR}/ptx_doc.sh $<TARGET_FILE:softwarp-compile>)

# The same recordings hold with every register a vector, on a CPU without AVX-512, with another maker's gathers, with
# loops run lane by lane, in code that takes over from bytecode, and in code that is cut into parts.
foreach(mode no-analysis no-avx512 other-gathers solo take-over small-parts)
  foreach(program engine/loop_forms engine/random_kernels engine/shortcuts engine/gather_faults isa/corner_cases isa/memory_spaces isa/warp_collectives)
    softwarp_test(${program}/${mode} ${PROJECT_SOURCE_DIR}/tests/expect.sh ${PROJECT_SOURCE_DIR}/tests/${program}
                  $<TARGET_FILE:softwarp> run --debug optimise,${mode} -- ${PROJECT_BINARY_DIR}/tests/${program})
  endforeach()
endforeach()
softwarp_test(engine/quick_forms/no-avx512 ${PROJECT_SOURCE_DIR}/tests/expect.sh ${PROJECT_SOURCE_DIR}/tests/engine/quick_forms
              $<TARGET_FILE:softwarp> run --debug optimise,no-avx512 -- ${PROJECT_BINARY_DIR}/tests/engine/quick_forms)
softwarp_script_tests(engine ${CMAKE_CURRENT_SOURCE_DIR}/wide_test.sh)
softwarp_script_tests(engine ${CMAKE_CURRENT_SOURCE_DIR}/tiers_test.sh)
