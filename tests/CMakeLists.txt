pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

function(add_test_library name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC .)
  target_link_libraries(${name} PUBLIC stiction_flags PkgConfig::CRITERION)
endfunction()

# The tests of physics and of batches run on every setup that their program lists.
file(GLOB any_backend_sources CONFIGURE_DEPENDS physics/*.c runtime/*.c)
file(GLOB host_sources CONFIGURE_DEPENDS formats/*.c model/*.c kernels/*.c reference/*.c)
add_test_library(any_backend_tests ${any_backend_sources} support/support.c support/main.c)
add_test_library(host_tests ${host_sources} support/cpu_setups.c)
target_include_directories(host_tests SYSTEM PRIVATE ${SUITESPARSE_INCLUDE_DIR})

add_executable(stiction_tests)
target_link_libraries(stiction_tests PRIVATE any_backend_tests host_tests stiction_objects)
if(CMAKE_CROSSCOMPILING)
  target_sources(stiction_tests PRIVATE support/emulator.c)
endif()

function(add_suites name pattern)
  add_test(NAME ${name} COMMAND stiction_tests --filter "${pattern}/*"
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS criterion)
endfunction()

foreach(folder formats model kernels physics runtime)
  add_suites(${folder} "${folder}_*")
endforeach()
# The counts of iterations are slow under a sanitizer, so they can be left out by name.
add_suites(reference "reference_!(iterations)")
add_suites(reference_iterations reference_iterations)

function(add_gpu_test name program)
  if(TARGET stiction_cuda)
    add_dependencies(${program} stiction_cuda)
    # A test's process does not know its own file, so it finds the CUDA library by this path.
    set_target_properties(${program} PROPERTIES
      BUILD_RPATH ${PROJECT_BINARY_DIR} BUILD_RPATH_USE_ORIGIN OFF)
  endif()
  add_test(NAME ${name} COMMAND ${STICTION_GPU_LAUNCHER} $<TARGET_FILE:${program}> ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # CTest starts the tests of highest cost first.
  set_tests_properties(${name} PROPERTIES LABELS gpu COST 100)
  # With a launcher, a missing device is a failure.
  if(NOT STICTION_GPU_LAUNCHER)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

add_executable(stiction_gpu_tests support/gpu_setups.c)
target_link_libraries(stiction_gpu_tests PRIVATE any_backend_tests stiction_objects)
foreach(folder physics runtime)
  add_gpu_test(gpu_${folder} stiction_gpu_tests --filter "${folder}_*/*")
endforeach()

add_subdirectory(faults)
add_subdirectory(fuzz)

add_executable(stiction_example ../examples/rollout.c)
target_link_libraries(stiction_example PRIVATE stiction stiction_flags)
add_test(NAME example COMMAND stiction_example WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "heights from 0.3. to 0.1. m")

if(TARGET stiction_footprint)
  add_test(NAME steps_allocate_nothing COMMAND stiction_footprint
    ${PROJECT_SOURCE_DIR}/scenes/quadruped.xml 64)
endif()

# The program is tested from outside, by the first Python that has the packages for it.
if(STICTION_SANITIZE)
  set(pytest_options -m "not long")
endif()
file(GLOB program_tests CONFIGURE_DEPENDS program/test_*.py)
find_program(path_python python3)
foreach(python ${STICTION_PYTHON} ${path_python} /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import h5py, pytest" RESULT_VARIABLE missing
    OUTPUT_QUIET ERROR_QUIET)
  if(NOT missing)
    foreach(file IN LISTS program_tests)
      string(REGEX REPLACE ".*/test_(.*)\\.py$" "program_\\1" name ${file})
      add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider ${file}
        --program $<TARGET_FILE:stiction_program> ${pytest_options})
      # pytest exits with 5 if a file has no test to run, as some have none without MuJoCo.
      set_tests_properties(${name} PROPERTIES LABELS program SKIP_RETURN_CODE 5)
    endforeach()
    return()
  endif()
endforeach()
message(FATAL_ERROR "The tests need a Python with pytest and h5py; STICTION_PYTHON can name one")
