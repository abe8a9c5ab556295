file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(softwarp_device OBJECT ${sources})
target_link_libraries(softwarp_device PUBLIC softwarp_base)

# A private copy of inih where there is one to link: its options are global, and the program may use it too.
find_library(SOFTWARP_INIH NAMES libinih.a inih DOC "inih, which reads device profiles" REQUIRED)
target_link_libraries(softwarp_device PUBLIC ${SOFTWARP_INIH})
target_link_options(softwarp_device INTERFACE LINKER:--exclude-libs,libinih.a)
file(GLOB profiles CONFIGURE_DEPENDS gpu/profiles/*.ini)
set_source_files_properties(gpu/profiles/built_in.c PROPERTIES OBJECT_DEPENDS "${profiles}"
                            COMPILE_DEFINITIONS PROFILES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/gpu/profiles")

# Only kernels call what is in these files, and kernels need the basic level of vector unit anyway.
file(GLOB lane_loops CONFIGURE_DEPENDS engine/barriers.c engine/probes.c gpu/model/banks.c gpu/model/coalescing.c gpu/model/meter*.c gpu/model/sampling.c engine/gather.c engine/strands.c engine/arithmetic.c engine/atomics.c engine/late_sums.c engine/copies.c engine/mbarriers.c engine/matrix/*.c
     observe/check/kernel/accesses.c observe/check/kernel/divergence.c observe/check/kernel/ordering.c observe/check/kernel/races.c observe/check/kernel/shortcuts.c observe/check/kernel/verdicts.c
     engine/textures.c engine/texture/cube.c engine/texture/levels.c engine/texture/sample.c)
set_source_files_properties(${lane_loops} PROPERTIES COMPILE_OPTIONS "-O3;${host_basic_options};-fno-math-errno")
set_source_files_properties(engine/bytecode/routines.c PROPERTIES COMPILE_OPTIONS
                            "-O3;${host_basic_options};-fno-math-errno;-fno-trapping-math")
# Only kernels compiled for the wide level call this one.
set_property(SOURCE engine/matrix/products_wide.c APPEND PROPERTY COMPILE_OPTIONS ${host_wide_options})

# The same objects as an archive, from which an executable takes only what it uses.
add_library(softwarp_device_archive STATIC)
target_link_libraries(softwarp_device_archive PUBLIC softwarp_base softwarp_device)
