find_package(GTest REQUIRED)
include(GoogleTest)
set(CUGUARD_TEST_TIMEOUT 900 CACHE STRING "Seconds that one test may take")

add_subdirectory(unit)

# A sanitizer build is for the unit tests and the fuzzer: a hook on free cannot run under one.
if(CUGUARD_SANITIZERS)
  if(CUGUARD_SANITIZERS MATCHES fuzzer)
    add_executable(fuzz_parsers fuzz/parsers.cpp)
    target_link_libraries(fuzz_parsers PRIVATE cuguard_options cuguard_report cuguard_emulate)
    target_include_directories(fuzz_parsers PRIVATE .)
    target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
    cuguard_set_warnings(fuzz_parsers)
  endif()
  return()
endif()

# Here it is only compiled, so that it is linted with the rest.
add_library(fuzz_parsers OBJECT EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE cuguard_options cuguard_report)
target_include_directories(fuzz_parsers PRIVATE .)

# The programs that the system tests run.

set(scenarios main memory copies kernels objects cudnn edges streams heap)
list(TRANSFORM scenarios REPLACE ".+" "scenarios/\\0.cu")
set(scenario_libraries ${CUGUARD_LIBRARY_cudnn} ${CUGUARD_LIBRARY_cuda} Threads::Threads)
foreach(build static per_thread)
  cuguard_add_cuda_program(scenarios_${build} SOURCES ${scenarios} LIBRARIES ${scenario_libraries})
endforeach()
cuguard_add_cuda_program(scenarios_shared SOURCES $<TARGET_OBJECTS:scenarios_static> LIBRARIES ${scenario_libraries})
set_target_properties(scenarios_shared PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_compile_options(scenarios_per_thread PRIVATE --default-stream=per-thread)
target_link_options(scenarios_per_thread PRIVATE -no-pie)

cuguard_add_cuda_program(scenarios_inside LIBRARIES ${CUGUARD_LIBRARY_cuda} Threads::Threads
  SOURCES scenarios/main.cu scenarios/accesses.cu scenarios/instructions.cu scenarios/launches.cu)
set_source_files_properties(scenarios/instructions.cu PROPERTIES
  COMPILE_OPTIONS "-gencode=arch=compute_90,code=[sm_90,compute_90]")
cuguard_add_cuda_program(scenarios_results LIBRARIES ${CUGUARD_LIBRARY_cuda}
  SOURCES scenarios/main.cu scenarios/results.cu scenarios/algorithms.cu scenarios/answers.cu)
set_source_files_properties(scenarios/algorithms.cu PROPERTIES COMPILE_OPTIONS "-gencode=arch=compute_90,code=compute_90")
cuguard_add_cuda_program(emulated SOURCES programs/emulated.cu)
cuguard_add_cuda_program(emulated_linked SOURCES programs/emulated.cu)
set_target_properties(emulated_linked PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 75-virtual)
cuguard_add_cuda_program(scenarios_linked SOURCES scenarios/main.cu scenarios/linked.cu scenarios/linked_kernel.cu)
set_target_properties(scenarios_linked PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "75;80;90")
cuguard_add_cuda_program(scenarios_cubins NO_KERNEL_LINES SOURCES scenarios/main.cu scenarios/without_ptx.cu)
set_target_properties(scenarios_cubins PROPERTIES CUDA_ARCHITECTURES "75-real;80-real;90-real")

if(CUGUARD_LIBRARY_cublas AND CUGUARD_LIBRARY_cufft AND CUGUARD_LIBRARY_curand AND CUGUARD_LIBRARY_cusparse
    AND CUGUARD_LIBRARY_cusolver)
  cuguard_add_cuda_program(scenarios_libraries SOURCES scenarios/main.cu scenarios/libraries.cu
    LIBRARIES ${CUGUARD_LIBRARY_cublas} ${CUGUARD_LIBRARY_cublasLt} ${CUGUARD_LIBRARY_cufft}
      ${CUGUARD_LIBRARY_curand} ${CUGUARD_LIBRARY_cusparse} ${CUGUARD_LIBRARY_cusolver})
endif()

cuguard_add_cuda_program(actor_code OBJECT SOURCES programs/actor.cu)
foreach(actor actor actor_asan actor_static_asan actor_linked actor_linked_last)
  cuguard_add_cuda_program(${actor} LIBRARIES actor_code Threads::Threads)
endforeach()
target_link_options(actor_asan PRIVATE -fsanitize=address)
target_link_options(actor_static_asan PRIVATE -fsanitize=address -static-libasan)
set_target_properties(actor_linked actor_linked_last PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_libraries(actor_linked PRIVATE cuguard::cuguard)
# As by hand, after the runtime whose calls it is to see.
target_link_libraries(actor_linked_last PRIVATE ${CUGUARD_LIBRARY_cudart} -Wl,--no-as-needed cuguard_preload)

foreach(runtime static shared)
  cuguard_add_cuda_program(plugin_${runtime} MODULE SOURCES programs/plugin.cu)
  set_target_properties(plugin_${runtime} PROPERTIES CUDA_RUNTIME_LIBRARY ${runtime})
endforeach()

cuguard_add_cuda_program(faults SOURCES programs/faults.cu LIBRARIES ${CUGUARD_LIBRARY_cuda})
set_target_properties(faults PROPERTIES CUDA_ARCHITECTURES "75-real;80-real;90-real")
target_compile_options(faults PRIVATE -UNDEBUG)

cuguard_add_cuda_program(extension MODULE SOURCES programs/extension.cu)
set_target_properties(extension PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

# Stand-ins for the two libraries of PyTorch's pool, in a folder for each version.
function(add_torch_pool version)
  foreach(name c10 c10_cuda)
    add_library(${name}_${version} SHARED programs/torch_pool.cpp)
    set_target_properties(${name}_${version} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY site-packages/torch_${version})
    target_compile_definitions(${name}_${version} PRIVATE ${ARGN})
    target_link_libraries(${name}_${version} PRIVATE ${CUGUARD_LIBRARY_cudart} cuguard_cuda_headers)
  endforeach()
  target_compile_definitions(c10_${version} PRIVATE PROFILER)
  target_link_libraries(c10_cuda_${version} PRIVATE c10_${version})
endfunction()
add_torch_pool(known SIZE=size_t ALLOCATOR=allocator)
add_torch_pool(renamed SIZE=size_t ALLOCATOR=renamed)
add_torch_pool(unknown SIZE=int ALLOCATOR=allocator)

add_executable(plain_c programs/plain_c.c)
target_link_libraries(plain_c PRIVATE cuguard::headers)
target_compile_options(plain_c PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror)

add_executable(own_allocator programs/own_allocator.c)
target_link_libraries(own_allocator PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(own_allocator PRIVATE -fno-builtin -Wall -Wextra -Werror)

add_executable(lives programs/lives.cpp)
target_link_libraries(lives PRIVATE ${CUGUARD_LIBRARY_cudart} cuguard_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(lives PRIVATE -g -O0)
target_link_options(lives PRIVATE LINKER:-z,now)
cuguard_set_warnings(lives)

add_library(heap_user_code OBJECT programs/heap_user.cpp)
target_link_libraries(heap_user_code PUBLIC cuguard::headers ${CUGUARD_LIBRARY_cudart} cuguard_cuda_headers Threads::Threads)
target_compile_options(heap_user_code PRIVATE -g -O1 -fomit-frame-pointer)
cuguard_set_warnings(heap_user_code)
foreach(program heap_user heap_user_asan heap_user_tsan)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE heap_user_code)
endforeach()
target_link_options(heap_user_asan PRIVATE -fsanitize=address)
target_link_options(heap_user_tsan PRIVATE -fsanitize=thread)

add_executable(hidden_owner programs/hidden_owner.c)
target_link_libraries(hidden_owner PRIVATE ${CUGUARD_LIBRARY_cudart} cuguard_cuda_headers)

add_library(wrapper SHARED programs/wrapper.c)
# Through a copy of the variable in the program, and through its address.
foreach(build pic copy)
  add_executable(wrapped_${build} programs/wrapped.c)
  target_link_libraries(wrapped_${build} PRIVATE wrapper)
endforeach()
target_compile_options(wrapped_pic PRIVATE -fPIC)
set_target_properties(wrapped_pic PROPERTIES POSITION_INDEPENDENT_CODE OFF)

foreach(build 12_8 unknown)
  add_library(old_runtime_${build} SHARED programs/old_runtime.c)
  add_executable(old_program_${build} programs/old_program.c)
  target_link_libraries(old_program_${build} PRIVATE old_runtime_${build})
endforeach()
target_compile_definitions(old_runtime_12_8 PRIVATE RELEASE=12080)

add_library(cancelled_wait_runtime SHARED programs/cancelled_wait.c)
target_compile_definitions(cancelled_wait_runtime PRIVATE LIBRARY)
add_executable(cancelled_wait programs/cancelled_wait.c)
target_link_libraries(cancelled_wait_runtime PUBLIC Threads::Threads)
target_link_libraries(cancelled_wait PRIVATE cancelled_wait_runtime)

# Each library has the name of the one that it stands for, in a folder of its own.
function(add_older_library target release name version)
  add_library(${target} SHARED programs/older_release.c)
  target_compile_definitions(${target} PRIVATE LIBRARY RELEASE=${release})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY older/${target})
endfunction()
add_older_library(cudnn_8 12 cudnn 8)
foreach(release 11 12)
  add_older_library(cudart_${release} ${release} cudart ${release})
  add_executable(older_release_${release} programs/older_release.c)
  target_compile_definitions(older_release_${release} PRIVATE RELEASE=${release})
  target_link_libraries(older_release_${release} PRIVATE -Wl,--no-as-needed cudart_${release} cudnn_8)
endforeach()

add_executable(checked_suite programs/checked_suite.cpp)
target_link_libraries(checked_suite PRIVATE GTest::gtest_main ${CUGUARD_LIBRARY_cudart} cuguard::gtest cuguard_cuda_headers)
target_include_directories(checked_suite PRIVATE programs)
target_compile_options(checked_suite PRIVATE -g -O0)
cuguard_set_warnings(checked_suite)

# The tests.

file(GLOB sources CONFIGURE_DEPENDS system/*.cpp)
if(NOT CUGUARD_BUILD_SAMPLES)
  list(FILTER sources EXCLUDE REGEX samples_test)
endif()
add_executable(system_tests ${sources})
target_link_libraries(system_tests PRIVATE cuguard_ledger cuguard_device_code cuguard_cuda_headers nlohmann_json::nlohmann_json GTest::gtest_main)
# That of scripts/setup's packages: a version manager's may come first on the PATH.
find_program(CUGUARD_PYTHON python3 HINTS /usr/bin)
target_compile_definitions(system_tests PRIVATE CUGUARD_PYTHON="${CUGUARD_PYTHON}" CUGUARD_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  CUGUARD_BINARY_DIR="${PROJECT_BINARY_DIR}" CUGUARD_NVCC="${CUGUARD_NVCC}")
target_compile_options(system_tests PRIVATE -O0)
cuguard_set_warnings(system_tests)
cuguard_compile_together(system_tests)
gtest_discover_tests(system_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -*Packages*
  PROPERTIES TIMEOUT ${CUGUARD_TEST_TIMEOUT})

# These try what is in dist/. Without conda it cannot be made, and they are skipped.
gtest_discover_tests(system_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER *Packages*
  PROPERTIES TIMEOUT ${CUGUARD_TEST_TIMEOUT} FIXTURES_REQUIRED packages)
find_program(CUGUARD_CONDA NAMES micromamba mamba conda)
if(CUGUARD_CONDA)
  add_test(NAME Packages.AreBuilt COMMAND ${PROJECT_SOURCE_DIR}/scripts/package)
  set_tests_properties(Packages.AreBuilt PROPERTIES FIXTURES_SETUP packages PROCESSORS 2)
endif()

file(GLOB sources CONFIGURE_DEPENDS arithmetic/*.cpp)
add_executable(arithmetic_tests ${sources})
target_link_libraries(arithmetic_tests PRIVATE cuguard_emulate cuguard_cuda_headers GTest::gtest_main)
target_include_directories(arithmetic_tests PRIVATE .)
target_compile_definitions(arithmetic_tests PRIVATE CUGUARD_DIGESTS="${CMAKE_CURRENT_SOURCE_DIR}/arithmetic/digests.txt")
target_compile_options(arithmetic_tests PRIVATE -O1)
cuguard_set_warnings(arithmetic_tests)
cuguard_compile_together(arithmetic_tests)
gtest_discover_tests(arithmetic_tests DISCOVERY_MODE PRE_TEST)
