find_package(benchmark REQUIRED)

cuguard_add_cuda_program(gpu_costs OPTIMIZED SOURCES gpu_costs.cu LIBRARIES Threads::Threads)
cuguard_add_cuda_program(kernel_costs OPTIMIZED SOURCES kernel_costs.cu)
cuguard_add_cuda_program(pipeline_cost OPTIMIZED SOURCES pipeline_cost.cu LIBRARIES ${CUGUARD_LIBRARY_cudnn})
cuguard_add_cuda_program(hold_blocks OPTIMIZED SOURCES hold_blocks.cu)
# So that it also runs on the simulated device without cuguard.
set_target_properties(hold_blocks PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

add_executable(host_costs host_costs.cpp)
target_link_libraries(host_costs PRIVATE cuguard_runtime cuguard_report benchmark::benchmark_main)
cuguard_set_warnings(host_costs)

add_executable(many many.cpp)
target_link_libraries(many PRIVATE cuguard::headers cuguard_cuda_headers ${CUGUARD_LIBRARY_cudart} Threads::Threads)
target_compile_options(many PRIVATE -g -O0)
cuguard_set_warnings(many)
