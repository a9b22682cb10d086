cmake_minimum_required(VERSION 3.22)

file(STRINGS include/stiction/base.h version_lines REGEX "^#define STX_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version_lines}")
list(JOIN version . version)
project(stiction VERSION ${version} LANGUAGES C)

set(STICTION_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO if nvcc is found")
set(STICTION_SIMD "" CACHE STRING "The instruction sets to build for, or native; empty for all")
set(STICTION_GPU_LAUNCHER "" CACHE STRING "A command, as a list, that runs the GPU tests")
set(STICTION_SANITIZE "" CACHE STRING "Build with sanitizers: address (and UBSan), or thread")
option(STICTION_TESTS "Build the tests" OFF)
option(STICTION_WERROR "Treat warnings as errors" OFF)
option(STICTION_POINTER_CHECKS "Let UBSan check each pointer in a sanitized build" ON)
option(STICTION_FUZZ "Link the fuzz targets with libFuzzer; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Debug is_debug)
option(STICTION_ASSERTIONS "Check assertions in the code for the CPU" ${is_debug})
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The program and the libraries find each other side by side.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Library.cmake)
include(cmake/Cuda.cmake)
include(cmake/Program.cmake)

# The search is guided by the host's code alone, since tracing the kernels would slow every step.
if(STICTION_FUZZ)
  foreach(guide stiction_host stiction_io stiction_commands)
    target_compile_options(${guide} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

if(SKBUILD)
    add_subdirectory(python)
else()
  include(cmake/Install.cmake)
  add_subdirectory(bench)
endif()


if(STICTION_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
