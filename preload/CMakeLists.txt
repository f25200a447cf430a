cuguard_list_rows(hook_names "[a-z]+" "CUGUARD_HOOK_NAME(\\4)")
file(GLOB sources CONFIGURE_DEPENDS *.cpp frameworks/*.cpp hooks/*.cpp intercept/*.cpp)

# entry.S exports dlsym, which it could not from an archive.
add_library(cuguard_preload SHARED ${sources} ../src/arch/entry.S)
cuguard_set_output(cuguard_preload cuguard ${CUGUARD_LIB_DIR})
cuguard_set_warnings(cuguard_preload)
cuguard_compile_together(cuguard_preload)
# The table's file is mostly assembly, and libc.cpp says why it must stand alone.
set_source_files_properties(hooks/functions.cpp hooks/libc.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cuguard_preload PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(cuguard_preload PRIVATE $<$<COMPILE_LANGUAGE:CXX>:
  -fvisibility=hidden -ftls-model=initial-exec -fno-plt -Wno-deprecated-declarations>)
target_link_libraries(cuguard_preload PRIVATE cuguard_runtime cuguard_api cuguard_cuda_headers)

# The C++ library and its unwinder are linked in and hidden: the program may need newer ones than
# this machine's.
target_link_options(cuguard_preload PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--exclude-libs,ALL,--gc-sections,--no-undefined,-Bsymbolic,-z,now,-z,nodelete
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=aligned_alloc,--wrap=posix_memalign
  LINKER:--wrap=_ZdlPv,--wrap=_ZdaPv,--wrap=_ZdlPvm,--wrap=_ZdaPvm
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cuguard_preload PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# What programs are linked against: the library's soname and none of its symbols. A linker that
# saw cudaMalloc here would drop libcudart.
file(CONFIGURE OUTPUT ${CUGUARD_GENERATED_DIR}/link_stub.c CONTENT "typedef int nothing;\n")
add_library(cuguard_link_stub SHARED ${CUGUARD_GENERATED_DIR}/link_stub.c)
cuguard_set_output(cuguard_link_stub cuguard ${CUGUARD_PRIVATE_DIR}/link)

add_subdirectory(malloc)
add_dependencies(cuguard_preload cuguard_malloc)
