# It stands for the driver and the runtime of every supported release, and for every library call that takes a handle.
set(row "CUGUARD_ROW(\\1, \\2, \\3)")
cuguard_list_rows(sim_driver driver "${row}")
cuguard_list_rows(sim_runtime runtime "${row}")
cuguard_list_rows(sim_cudnn cudnn "${row}" HEADER cudnn.h FIRST "(In|Out)<k_cudnnHandle_t>")
foreach(library cublas cufft curand cusparse cusolver)
  cuguard_list_rows(sim_${library} ${library} "${row}" FIRST "(In|Out)<k_${library}[A-Za-z]*(Handle|Generator)")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuguard_sim SHARED ${sources})
cuguard_set_output(cuguard_sim cuguard_sim ${CUGUARD_PRIVATE_DIR}/sim)
cuguard_set_warnings(cuguard_sim)
cuguard_compile_together(cuguard_sim)
# These define what others leave out, or declare functions in their own way.
set_source_files_properties(cudnn.cpp library_calls.cpp library_handles.cpp older_releases.cpp unmodelled.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(cuguard_sim PRIVATE -O1 -Wno-deprecated-declarations)
target_link_libraries(cuguard_sim PRIVATE cuguard_emulate cuguard_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

# With the driver's soname it is, once preloaded, what every request for libcuda.so.1 gets.
set_target_properties(cuguard_sim PROPERTIES NO_SONAME ON BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
target_link_options(cuguard_sim PRIVATE -static-libstdc++ -static-libgcc
  LINKER:-soname,libcuda.so.1,--exclude-libs,ALL,--no-undefined,--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/hooked.list)
