# How cuguard's own targets are compiled. The build tree is laid out like an installed one.

set(CUGUARD_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(CUGUARD_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(CUGUARD_PRIVATE_DIR ${CUGUARD_LIB_DIR}/cuguard)
set(CUGUARD_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

if(NOT PROJECT_IS_TOP_LEVEL)
  # A parent's sanitizers, coverage or debug flags would break or slow a library that hooks libc.
  # These are directory variables: the parent's own stay as they are.
  foreach(kind C_FLAGS CXX_FLAGS ASM_FLAGS EXE_LINKER_FLAGS SHARED_LINKER_FLAGS)
    set(CMAKE_${kind} "")
    foreach(config DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
      set(CMAKE_${kind}_${config} "")
    endforeach()
  endforeach()
  set_directory_properties(PROPERTIES
    COMPILE_OPTIONS "-O2" COMPILE_DEFINITIONS NDEBUG LINK_OPTIONS "" INCLUDE_DIRECTORIES "")
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
  set(CMAKE_DEBUG_POSTFIX "")
  set(CMAKE_UNITY_BUILD OFF)
endif()

if(CUGUARD_SANITIZERS)
  add_compile_options(-fsanitize=${CUGUARD_SANITIZERS} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CUGUARD_SANITIZERS})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

function(cuguard_set_warnings target)
  set(flags -Wall -Wextra -Wshadow=local $<$<BOOL:${CUGUARD_WARNINGS_AS_ERRORS}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 sees overlaps in std::string's own operators (GCC bug 105329).
    list(APPEND flags -Wno-restrict)
  else()
    list(REMOVE_ITEM flags -Wshadow=local)
  endif()
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${flags}>)
endfunction()

# Compiles a target's files as one: most of a file's cost is its headers. So a name in an unnamed
# namespace must be the only one like it in its target.
function(cuguard_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# The static library cuguard_NAME, from the .cpp files of src/.../NAME. It may use only what it USES.
function(cuguard_add_layer folder)
  cmake_path(GET folder FILENAME name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "WITH_FOLDERS" "" "USES")
  set(path ${PROJECT_SOURCE_DIR}/src/${folder})
  if(layer_WITH_FOLDERS)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(cuguard_${name} STATIC ${sources})
  target_include_directories(cuguard_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(cuguard_${name} PUBLIC ${layer_USES})
  target_compile_options(cuguard_${name} PRIVATE
    -fvisibility=hidden -ftls-model=initial-exec -fno-plt -ffunction-sections -fdata-sections)
  cuguard_set_warnings(cuguard_${name})
  cuguard_compile_together(cuguard_${name})
endfunction()

# Puts a target's file in `folder`, whatever the generator.
function(cuguard_set_output target name folder)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY $<1:${folder}> LIBRARY_OUTPUT_DIRECTORY $<1:${folder}>)
endfunction()

# Makes a text available as `#include "embedded/NAME.inc"`, a string literal.
function(cuguard_embed name text)
  cuguard_write_if_changed(${CUGUARD_GENERATED_DIR}/embedded/${name}.inc "R\"embedded(${text})embedded\"\n")
endfunction()

function(cuguard_write_if_changed file text)
  file(WRITE ${file}.new "${text}")
  file(COPY_FILE ${file}.new ${file} ONLY_IF_DIFFERENT)
  file(REMOVE ${file}.new)
endfunction()
