# The wheel's contents. Its root is the folder of the package.
enable_language(CXX)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  binding/module.cpp binding/model.cpp binding/batch.cpp binding/cameras.cpp
  binding/gradients.cpp binding/solve.cpp)
target_link_libraries(_core PRIVATE stiction_io)
target_compile_options(_core PRIVATE -Wall -Wextra)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _core DESTINATION .)

# A wheel cannot hold links, so each library has one name.
set_target_properties(stiction stiction_io PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS stiction stiction_io stiction_program LIBRARY NAMELINK_SKIP)
install(DIRECTORY ../scenes DESTINATION ${CMAKE_INSTALL_DATADIR}/stiction)
if(TARGET stiction_cuda)
  # NVIDIA's libraries come from pip, as they do with PyTorch, or else from the toolkit. Before
  # CUDA 13, each has a folder of its own.
  set(pip_folders cu${CUDAToolkit_VERSION_MAJOR} cuda_runtime cusparse cusolver)
  list(TRANSFORM pip_folders REPLACE ".+" "$ORIGIN/../../nvidia/\\0/lib")
  set_target_properties(stiction_cuda PROPERTIES
    INSTALL_RPATH "${pip_folders};${CUDAToolkit_LIBRARY_DIR}")
  install(TARGETS stiction_cuda LIBRARY DESTINATION lib)
endif()
