# The `stiction` program. HDF5 and cJSON are its own, not the library's.
find_package(PkgConfig REQUIRED)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)

file(RELATIVE_PATH installed_scenes
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/stiction/scenes)
file(RELATIVE_PATH installed_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenes ${PROJECT_BINARY_DIR}/scenes SYMBOLIC)

file(GLOB program_sources CONFIGURE_DEPENDS src/host/cli/*.c)
add_executable(stiction_program ${program_sources})
target_link_libraries(stiction_program PRIVATE
  stiction stiction_flags PkgConfig::HDF5 PkgConfig::CJSON m)
target_compile_definitions(stiction_program PRIVATE STX_INSTALLED_SCENES="${installed_scenes}")
set_target_properties(stiction_program PROPERTIES
  OUTPUT_NAME stiction INSTALL_RPATH "$ORIGIN/${installed_libraries}")
