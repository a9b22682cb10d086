# It counts allocations by standing in for glibc's malloc, as the sanitizers do too.
include(CheckFunctionExists)
check_function_exists(__libc_malloc HAVE_LIBC_MALLOC)
if(HAVE_LIBC_MALLOC AND NOT STICTION_SANITIZE)
  add_executable(stiction_footprint footprint.c)
  target_link_libraries(stiction_footprint PRIVATE stiction stiction_flags)
  set_target_properties(stiction_footprint PROPERTIES C_VISIBILITY_PRESET default)
endif()

# problems.py times Siconos through this, where it is installed.
find_path(SICONOS_INCLUDE_DIR siconos/numerics/NonSmoothDrivers.h)
find_library(SICONOS_LIBRARY siconos_numerics)
if(SICONOS_INCLUDE_DIR AND SICONOS_LIBRARY)
  add_library(stiction_siconos MODULE siconos.c)
  target_include_directories(stiction_siconos SYSTEM PRIVATE
    ${SICONOS_INCLUDE_DIR}/siconos ${SICONOS_INCLUDE_DIR}/siconos/numerics)
  target_link_libraries(stiction_siconos PRIVATE stiction_flags ${SICONOS_LIBRARY})
endif()

# paper_cond.py times its baseline through this.
find_library(CHOLMOD_LIBRARY cholmod)
if(CHOLMOD_LIBRARY)
  add_library(stiction_delassus MODULE delassus.c)
  target_include_directories(stiction_delassus SYSTEM PRIVATE ${SUITESPARSE_INCLUDE_DIR})
  target_link_libraries(stiction_delassus PRIVATE stiction_flags ${CHOLMOD_LIBRARY} m)
endif()
