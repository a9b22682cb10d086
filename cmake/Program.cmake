# This file builds libstiction_io and the `stiction` program. Only they depend on HDF5 and cJSON.
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5 hdf5-serial)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
find_library(HDF5_HL_LIBRARY hdf5_hl HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)

# The main library exports none of its helpers, so both targets compile their own copies.
set(file_helpers src/host/io/hdf5_file.c src/host/support/disk.c src/host/support/error.c)

add_library(stiction_io SHARED
  src/host/io/fclib.c src/host/io/snapshot.c src/host/support/arena.c ${file_helpers})
add_library(stiction::stiction_io ALIAS stiction_io)
target_link_libraries(stiction_io PUBLIC stiction
  PRIVATE stiction_flags ${HDF5_HL_LIBRARY} PkgConfig::HDF5)
set_target_properties(stiction_io PROPERTIES INSTALL_RPATH "$ORIGIN")
export_interface(stiction_io)

file(RELATIVE_PATH installed_scenes
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/stiction/scenes)
file(RELATIVE_PATH installed_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenes ${PROJECT_BINARY_DIR}/scenes SYMBOLIC)

file(GLOB program_sources CONFIGURE_DEPENDS src/host/cli/*.c)
list(FILTER program_sources EXCLUDE REGEX "/main.c$")
add_library(stiction_commands OBJECT
  ${program_sources} ${file_helpers} src/host/support/known.c)
target_link_libraries(stiction_commands PUBLIC
  stiction_io stiction_flags PkgConfig::HDF5 PkgConfig::CJSON OpenMP::OpenMP_C m)
target_compile_definitions(stiction_commands PRIVATE STX_INSTALLED_SCENES="${installed_scenes}")

add_executable(stiction_program src/host/cli/main.c)
target_link_libraries(stiction_program PRIVATE stiction_commands)
set_target_properties(stiction_program PROPERTIES
  OUTPUT_NAME stiction INSTALL_RPATH "$ORIGIN/${installed_libraries}")
