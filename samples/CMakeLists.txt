file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  cuguard_add_cuda_program(${name} SOURCES ${source})
endforeach()
target_link_libraries(shared_cudnn_handle PRIVATE ${CUGUARD_LIBRARY_cudnn} Threads::Threads)

cuguard_add_cuda_program(cudnn_pipeline SOURCES pipeline/main.cu LIBRARIES ${CUGUARD_LIBRARY_cudnn})
