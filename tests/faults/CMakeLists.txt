# Programs of their own, since each takes over the allocator, the threads or the process's memory.
function(add_fault_program name)
  add_executable(stiction_${name} ${name}.c ${ARGN})
  target_include_directories(stiction_${name} PRIVATE ..)
  target_link_libraries(stiction_${name} PRIVATE stiction_objects PkgConfig::HDF5 ${HDF5_HL_LIBRARY})
endfunction()

function(add_fault_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

set(uses uses.c ../../src/host/io/snapshot.c ../../src/host/io/hdf5_file.c)

add_fault_program(threads ${uses})
add_fault_test(threads stiction_threads)
if(STICTION_SANITIZE STREQUAL thread)
  # Archer tells the sanitizer about OpenMP's barriers, whose library is not itself built with it.
  file(REAL_PATH ${CMAKE_C_COMPILER} compiler)
  get_filename_component(compiler_folder ${compiler} DIRECTORY)
  find_library(ARCHER_LIBRARY archer HINTS ${compiler_folder}/../lib REQUIRED)
  set_tests_properties(threads PROPERTIES ENVIRONMENT
    "TSAN_OPTIONS=ignore_noninstrumented_modules=1;OMP_TOOL_LIBRARIES=${ARCHER_LIBRARY}")
  return()
endif()

add_fault_program(allocations ${uses} failing_memory.c)
# The allocator is called before a sanitizer is ready.
set_source_files_properties(failing_memory.c PROPERTIES
  COMPILE_DEFINITIONS _GNU_SOURCE COMPILE_OPTIONS -fno-sanitize=all)
target_link_options(stiction_allocations PRIVATE LINKER:--wrap=cuda_load_device)
add_fault_test(allocations_of_models stiction_allocations load)
set_tests_properties(allocations_of_models PROPERTIES COST 50)
add_fault_test(allocations_of_batches stiction_allocations cpu)
add_gpu_test(gpu_allocations stiction_allocations cuda)

if(NOT STICTION_SANITIZE)
  add_fault_program(soak)
  add_fault_test(soak stiction_soak 1 1000000)
endif()
