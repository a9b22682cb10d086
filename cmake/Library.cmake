# libstiction: the host code, and the kernels once for each instruction set and precision.
find_package(PkgConfig REQUIRED)
pkg_check_modules(ASSETS REQUIRED IMPORTED_TARGET qhull_r libpng)
find_package(EXPAT REQUIRED)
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
# A large world has no use for lanes of worlds, so targets that round alike share its kernels.
set(portable_large portable)
set(sse2_large portable)
set(scalar_large avx2)
set(avx2_large avx2)
set(avx512_large avx2)
if(STICTION_SIMD)
  set(cpu_targets ${STICTION_SIMD})
endif()
set_source_files_properties(src/kernels/cpu/kernels.c PROPERTIES
  COMPILE_DEFINITIONS "$<$<BOOL:$<TARGET_PROPERTY:VECTOR_BYTES>>:STX_VECTOR_BYTES=$<TARGET_PROPERTY:VECTOR_BYTES>>")
set(single_flags -DSTX_SINGLE)
set(double_flags "")

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS src/host/*.c)
list(FILTER host_sources EXCLUDE REGEX "/src/host/(cli|io)/")
set_source_files_properties(src/host/runtime/cuda_library.c src/host/runtime/cpu_backend.c
  PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE) # for dladdr and madvise
add_library(stiction_host OBJECT ${host_sources})
target_link_libraries(stiction_host PUBLIC
  stiction_flags EXPAT::EXPAT PkgConfig::ASSETS OpenMP::OpenMP_C m ${CMAKE_DL_LIBS}
  ${CXSPARSE_LIBRARY} ${KLU_LIBRARY})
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
    set(large large_${${target}_large}_${precision})
    add_kernels(${large} src/kernels/cpu/large_kernels.c
      ${${${target}_large}_flags} ${${precision}_flags})
    set(sources src/kernels/cpu/kernels.c)
    if(${target}_bytes)
      list(APPEND sources src/kernels/targets/cpu/scalar_narrowphase.c)
    endif()
    add_kernels(${target}_${precision} "${sources}"
      ${${target}_flags} ${${precision}_flags} -DSTX_LARGE_KERNELS=${large}_kernels)
    set_target_properties(${target}_${precision}_kernels PROPERTIES VECTOR_BYTES "${${target}_bytes}")
  endforeach()
endforeach()

add_library(stiction SHARED ${kernel_objects})
add_library(stiction::stiction ALIAS stiction)
target_link_libraries(stiction PRIVATE stiction_host)
target_include_directories(stiction PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
export_interface(stiction)
