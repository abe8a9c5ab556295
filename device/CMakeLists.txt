file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(softwarp_device OBJECT ${sources})
target_link_libraries(softwarp_device PUBLIC Threads::Threads m xxhash)

# A private copy of inih where there is one to link: its options are global, and the program may use it too.
find_library(SOFTWARP_INIH NAMES libinih.a inih DOC "inih, which reads device profiles" REQUIRED)
target_link_libraries(softwarp_device PUBLIC ${SOFTWARP_INIH})
target_link_options(softwarp_device INTERFACE LINKER:--exclude-libs,libinih.a)
file(GLOB profiles CONFIGURE_DEPENDS profiles/*.ini)
set_source_files_properties(profiles/built_in.c PROPERTIES OBJECT_DEPENDS "${profiles}"
                            COMPILE_DEFINITIONS PROFILES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/profiles")

# Only kernels call what is in these files, and kernels need AVX2 anyway.
file(GLOB lane_loops CONFIGURE_DEPENDS exec/barriers.c exec/probes.c model/banks.c model/coalescing.c model/meter.c model/sampling.c exec/gather.c exec/strands.c exec/arithmetic.c exec/atomics.c exec/copies.c exec/mbarriers.c exec/matrix/*.c
     check/kernel/accesses.c check/kernel/divergence.c check/kernel/ordering.c check/kernel/races.c check/kernel/shortcuts.c check/kernel/verdicts.c
     exec/textures.c texture/cube.c texture/levels.c texture/sample.c)
set_source_files_properties(${lane_loops} PROPERTIES COMPILE_OPTIONS "-O3;-march=x86-64-v3;-fno-math-errno")
# Only kernels compiled for AVX-512 call this one.
set_property(SOURCE exec/matrix/products_avx512.c APPEND PROPERTY COMPILE_OPTIONS -march=x86-64-v4)

# The same objects as an archive, from which an executable takes only what it uses.
add_library(softwarp_device_archive STATIC)
target_link_libraries(softwarp_device_archive PUBLIC softwarp_device)
