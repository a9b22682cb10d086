# libstiction_cuda, which the main library loads on demand.
if(NOT STICTION_CUDA)
  return()
endif()
find_package(CUDAToolkit 12.4 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  if(NOT STICTION_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "STICTION_CUDA is on, but no CUDA toolkit of version 12.4 or later was found")
  endif()
  message(STATUS "No CUDA toolkit of version 12.4 or later: building without the CUDA backend")
  return()
endif()

# Cards between and after these run the code of their generation, or compile the PTX of 90.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

# These give the bits of the CPU's kernels: no contraction, and no denormals in single precision.
set(cuda_flags -fmad=false -ftz=true -lineinfo -Xcompiler=-Wall,-Wextra)
# Left to itself, ptxas copies the solvers for each caller, and takes ten times as long.
list(APPEND cuda_flags -Xptxas=--cloning=no)
target_compile_options(stiction_flags INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

# A kernel calls only functions of its own translation unit, so those that solve include the solvers.
list(TRANSFORM solver_sources REPLACE ".*/src/(kernels/.*)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT generated/solver_sources.h CONTENT "${includes}")

set(cuda_folder src/kernels/targets/cuda)
file(GLOB cuda_kernel_sources CONFIGURE_DEPENDS ${cuda_folder}/packed_*.cu ${cuda_folder}/large_*.cu
  ${cuda_folder}/trace.cu)
add_library(stiction_cuda MODULE ${cuda_folder}/api.cu ${cuda_folder}/contexts.cu
  ${cuda_folder}/loop.cu ${cuda_folder}/panel_solver.cu ${cuda_folder}/sort.cu)
target_link_libraries(stiction_cuda PRIVATE ${CMAKE_DL_LIBS})
foreach(precision single double)
  set(name cuda_${precision}_kernels)
  add_library(${name} OBJECT ${cuda_kernel_sources})
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${name} PUBLIC stiction_flags)
  target_compile_options(${name} PRIVATE ${${precision}_flags})
  target_link_libraries(stiction_cuda PRIVATE ${name})
endforeach()
target_link_options(stiction_cuda PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# The loader seldom knows a toolkit's folder, and CMake takes that folder for granted.
set_target_properties(stiction_cuda PROPERTIES
  BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR} INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
