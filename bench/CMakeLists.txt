find_package(benchmark REQUIRED)

cuguard_add_cuda_program(gpu_costs OPTIMIZED SOURCES gpu_costs.cu LIBRARIES Threads::Threads)
cuguard_add_cuda_program(kernel_costs OPTIMIZED SOURCES kernel_costs.cu typical_kernels.cu)
cuguard_add_cuda_program(pipeline_cost OPTIMIZED SOURCES pipeline_cost.cu LIBRARIES ${CUGUARD_LIBRARY_cudnn})
cuguard_add_cuda_program(hold_blocks OPTIMIZED SOURCES hold_blocks.cu)
cuguard_add_cuda_program(many_streams OPTIMIZED SOURCES many_streams.cu)

# The tests' stand-ins for the two libraries of PyTorch's pool.
foreach(name c10 c10_cuda)
  add_library(${name} SHARED ../tests/programs/torch_pool.cpp)
  target_compile_definitions(${name} PRIVATE SIZE=size_t ALLOCATOR=allocator)
  target_link_libraries(${name} PRIVATE ${CUGUARD_LIBRARY_cudart} cuguard_cuda_headers)
endforeach()
target_compile_definitions(c10 PRIVATE PROFILER)
target_link_libraries(c10_cuda PRIVATE c10)
find_path(CUGUARD_VALGRIND_INCLUDE_DIR valgrind/callgrind.h REQUIRED)
cuguard_add_cuda_program(call_counts OPTIMIZED SOURCES call_counts.cu LIBRARIES c10_cuda ${CUGUARD_LIBRARY_cudnn})
target_include_directories(call_counts SYSTEM PRIVATE ${CUGUARD_VALGRIND_INCLUDE_DIR})

# So that they also run on the simulated device without cuguard.
set_target_properties(hold_blocks many_streams call_counts PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

add_executable(host_costs host_costs.cpp)
target_link_libraries(host_costs PRIVATE cuguard_runtime cuguard_report benchmark::benchmark_main)
cuguard_set_warnings(host_costs)

add_executable(many many.cpp)
target_link_libraries(many PRIVATE cuguard::headers cuguard_cuda_headers ${CUGUARD_LIBRARY_cudart} Threads::Threads)
target_compile_options(many PRIVATE -g -O0)
cuguard_set_warnings(many)

add_executable(heap_costs heap_costs.cpp)
target_link_libraries(heap_costs PRIVATE cuguard::headers cuguard_cuda_headers ${CUGUARD_LIBRARY_cudart} Threads::Threads)
cuguard_set_warnings(heap_costs)

set(emulated_kernels ${CMAKE_CURRENT_BINARY_DIR}/typical_kernels.ptx)
add_custom_command(OUTPUT ${emulated_kernels} DEPENDS typical_kernels.cu typical_kernels.hpp
  COMMAND ${CUGUARD_NVCC} -ptx ${CMAKE_CURRENT_SOURCE_DIR}/typical_kernels.cu -o ${emulated_kernels})
add_executable(emulator_speed emulator_speed.cpp ${emulated_kernels})
target_compile_definitions(emulator_speed PRIVATE CUGUARD_KERNELS="${emulated_kernels}")
target_include_directories(emulator_speed PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(emulator_speed PRIVATE cuguard_emulate benchmark::benchmark_main)
cuguard_set_warnings(emulator_speed)
