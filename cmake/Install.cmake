# After `cmake --install`, find_package(stiction) gives stiction::stiction and
# stiction::stiction_io, and pkg-config knows both by those names.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stiction)

install(TARGETS stiction stiction_io EXPORT stiction)
install(TARGETS stiction_program)
if(TARGET stiction_cuda)
  install(TARGETS stiction_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY include/stiction TYPE INCLUDE)
install(DIRECTORY scenes DESTINATION ${CMAKE_INSTALL_DATADIR}/stiction)
install(EXPORT stiction NAMESPACE stiction:: FILE stiction-config.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(stiction-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/stiction-config-version.cmake DESTINATION ${package_folder})

# The paths are relative to the file, so `cmake --install --prefix` may put it anywhere.
file(RELATIVE_PATH pc_include_folder
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(pc_name stiction stiction_io)
  configure_file(cmake/stiction.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  set(pc_requires stiction)
endforeach()
