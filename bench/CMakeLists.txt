# It counts allocations by standing in for glibc's malloc, as the sanitizers do too.
include(CheckFunctionExists)
check_function_exists(__libc_malloc HAVE_LIBC_MALLOC)
if(HAVE_LIBC_MALLOC AND NOT STICTION_SANITIZE)
  add_executable(stiction_footprint footprint.c)
  target_link_libraries(stiction_footprint PRIVATE stiction stiction_flags)
  set_target_properties(stiction_footprint PROPERTIES C_VISIBILITY_PRESET default)
endif()
