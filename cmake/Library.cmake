# libstiction: the host code, and the kernels once for each instruction set and precision.
find_package(PkgConfig REQUIRED)
pkg_check_modules(ASSETS REQUIRED IMPORTED_TARGET qhull_r libpng)
find_package(EXPAT REQUIRED)
find_package(Threads REQUIRED)
find_library(ASSIMP_LIBRARY assimp REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

# Older releases of SuiteSparse describe themselves neither to CMake nor to pkg-config.
find_path(SUITESPARSE_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(CXSPARSE_LIBRARY cxsparse REQUIRED)
find_library(KLU_LIBRARY klu REQUIRED)

set(cpu_targets portable)
set(portable_flags -DSTX_PORTABLE)
set(portable_bytes 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND cpu_targets sse2 scalar avx2 avx512)
  set(sse2_bytes 16)
  set(avx2_bytes 32)
  set(avx2_flags -mavx2 -mfma)
  set(scalar_flags ${avx2_flags})
  set(avx512_bytes 64)
  set(avx512_flags -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
# Targets that round alike share the kernels that use no lanes: those of large worlds, and the scalar
# narrow phase.
set(portable_shared portable)
set(sse2_shared portable)
set(scalar_shared avx2)
set(avx2_shared avx2)
set(avx512_shared avx2)
set(single_flags -DSTX_SINGLE)
set(double_flags "")

if(STICTION_SIMD)
  set(cpu_targets ${STICTION_SIMD})
endif()
# The name native stands for this CPU's widest target, and for scalar, which is quicker for one world.
if(native IN_LIST cpu_targets)
  try_run(probe_status probe_compiles ${PROJECT_BINARY_DIR}/probe ${PROJECT_SOURCE_DIR}/cmake/list_targets.c
    CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/src RUN_OUTPUT_VARIABLE supported)
  if(NOT probe_compiles OR NOT probe_status EQUAL 0)
    message(FATAL_ERROR "STICTION_SIMD is native, but this CPU could not be probed; name the instruction sets")
  endif()
  list(GET supported 0 widest)
  list(TRANSFORM cpu_targets REPLACE native ${widest})
  if(scalar IN_LIST supported)
    list(APPEND cpu_targets scalar)
  endif()
  list(REMOVE_DUPLICATES cpu_targets)
endif()

# Each solver is an object of its own on the CPU, so that editing one rebuilds no other.
file(GLOB solver_sources CONFIGURE_DEPENDS src/kernels/solvers/rows/*.c src/kernels/pipeline/solve.c)
set(cpu_folder src/kernels/targets/cpu)
set(packed_sources ${cpu_folder}/packed_step.c ${cpu_folder}/queries.c ${cpu_folder}/adjoint.c
  ${cpu_folder}/trace.c  ${solver_sources})
set(large_sources ${cpu_folder}/large_step.c ${cpu_folder}/large_solve.c ${cpu_folder}/queries.c
  ${solver_sources})

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS src/host/*.c)
list(FILTER host_sources EXCLUDE REGEX "/src/host/(cli|io)/")
file(GLOB_RECURSE gnu_sources src/host/*/cuda_library.c src/host/*/cpu_backend.c)
set_source_files_properties(${gnu_sources}
  PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE) # for dladdr and madvise
add_library(stiction_host OBJECT ${host_sources})
target_link_libraries(stiction_host PUBLIC
  stiction_flags EXPAT::EXPAT PkgConfig::ASSETS OpenMP::OpenMP_C m ${CMAKE_DL_LIBS}
  ${CXSPARSE_LIBRARY} ${KLU_LIBRARY} ${ASSIMP_LIBRARY} Threads::Threads)
target_include_directories(stiction_host SYSTEM PUBLIC ${SUITESPARSE_INCLUDE_DIR})

# Everything in the library, hidden symbols too, for the tests to link.
add_library(stiction_objects INTERFACE)
target_link_libraries(stiction_objects INTERFACE stiction_host $<TARGET_OBJECTS:stiction_host>)

function(add_kernels name sources)
  if(TARGET ${name}_kernels)
    return()
  endif()
  add_library(${name}_kernels OBJECT ${sources})
  target_link_libraries(${name}_kernels PRIVATE stiction_flags OpenMP::OpenMP_C)
  target_include_directories(${name}_kernels SYSTEM PRIVATE ${SUITESPARSE_INCLUDE_DIR})
  target_compile_options(${name}_kernels PRIVATE -DSTX_TARGET=${name} $<$<CONFIG:Release>:-O2> ${ARGN})
  target_link_libraries(stiction_objects INTERFACE $<TARGET_OBJECTS:${name}_kernels>)
  add_dependencies(stiction_objects ${name}_kernels)
  set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:${name}_kernels> PARENT_SCOPE)
endfunction()

foreach(target IN LISTS cpu_targets)
  foreach(precision single double)
    set(shared ${${target}_shared})
    set(narrowphase narrowphase_${shared}_${precision})
    set(large large_${shared}_${precision})
    set(flags ${${precision}_flags} -DSTX_NARROWPHASE=${narrowphase})
    add_kernels(${narrowphase} ${cpu_folder}/scalar_narrowphase.c ${flags} ${${shared}_flags})
    set(large_flags ${flags} ${${shared}_flags} -DSTX_LANES=${large}_lanes)
    add_kernels(${large} "${large_sources}" ${large_flags} -DSTX_LARGE)
    add_kernels(${large}_lanes ${cpu_folder}/contact_lanes.c ${large_flags} -DSTX_VECTOR_BYTES=${${shared}_bytes})
    if(${target}_bytes)
      list(APPEND flags -DSTX_VECTOR_BYTES=${${target}_bytes})
    endif()
    add_kernels(${target}_${precision} "${packed_sources}"
      ${flags} ${${target}_flags} -DSTX_LARGE_KERNELS=${large}_kernels)
  endforeach()
endforeach()

add_library(stiction SHARED ${kernel_objects})
add_library(stiction::stiction ALIAS stiction)
target_link_libraries(stiction PRIVATE stiction_host)
target_include_directories(stiction PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
export_interface(stiction)
