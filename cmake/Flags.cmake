# What every C and CUDA file of the project is built with.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${STICTION_WERROR})

add_library(stiction_flags INTERFACE)
target_include_directories(stiction_flags INTERFACE include src)
target_compile_definitions(stiction_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:_XOPEN_SOURCE=700>)

# A compiler that fused multiplies and adds by itself would change bits from target to target.
set(c_flags -ffp-contract=off -fno-math-errno
  -Wall -Wextra -Wpedantic -Werror=switch -Werror=implicit-function-declaration
  -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
# GCC 12 for Arm crashes as it vectorises a loop that finds a maximum.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_C_COMPILER_ID STREQUAL GNU
   AND CMAKE_C_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND c_flags -fno-tree-loop-vectorize)
endif()
target_compile_options(stiction_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${c_flags}>")

if(STICTION_ASSERTIONS)
  target_compile_options(stiction_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:-DSTX_ASSERTIONS;-UNDEBUG>")
endif()

if(STICTION_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  # These checks of each pointer take a third of the time to compile a kernel.
  if(NOT STICTION_POINTER_CHECKS)
    list(APPEND sanitizers -fno-sanitize=null,object-size,alignment,pointer-overflow)
  endif()
  target_compile_definitions(stiction_flags INTERFACE STX_SANITIZE)
elseif(STICTION_SANITIZE)
  set(sanitizers -fsanitize=${STICTION_SANITIZE})
endif()
if(STICTION_SANITIZE)
  target_compile_definitions(stiction_flags INTERFACE STX_NO_FORCED_INLINING)
  target_compile_options(stiction_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitizers}>")
  target_link_options(stiction_flags INTERFACE "$<$<LINK_LANGUAGE:C>:${sanitizers}>")
endif()

# A public library has a versioned soname, and exports the stx_ functions alone.
function(export_interface library)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(${library} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${script})
  target_link_options(${library} PRIVATE LINKER:--version-script=${script})
endfunction()
