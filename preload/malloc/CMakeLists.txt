file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# A few files of src/os, and not its archive, which needs the C++ library.
foreach(name leak_sanitizer loader readable)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/src/os/${name}.cpp)
endforeach()
add_library(cuguard_malloc SHARED ${sources})
# In a folder of its own, since that may have to be put on the program's LD_LIBRARY_PATH.
cuguard_set_output(cuguard_malloc cuguard_heap ${CUGUARD_PRIVATE_DIR}/heap)
cuguard_set_warnings(cuguard_malloc)
cuguard_compile_together(cuguard_malloc)
target_include_directories(cuguard_malloc PRIVATE ..)
# AddressSanitizer follows frame pointers through the hooks, and Allocator::must_see needs tail calls.
target_compile_options(cuguard_malloc PRIVATE -O2
  -fvisibility=hidden -ftls-model=initial-exec -fno-plt -fno-exceptions -fno-rtti -fno-omit-frame-pointer)
target_link_libraries(cuguard_malloc PRIVATE cuguard_heap Threads::Threads ${CMAKE_DL_LIBS})
# An unwinder of its own knows no frames that the program has registered, and so takes no lock and
# calls no malloc.
target_link_options(cuguard_malloc PRIVATE -static-libgcc
  LINKER:--exclude-libs,ALL,--gc-sections,--as-needed,--no-undefined,-z,now,-z,nodelete)
