# How the samples, the test programs and the benchmarks are built: as users build theirs.

set(CMAKE_CUDA_COMPILER ${CUGUARD_NVCC} CACHE FILEPATH "The CUDA compiler")
# PTX alone builds quickly, runs on any GPU from Turing on, and is what checks in kernels need.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "CUDA architectures")
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "")

foreach(name cudart cudnn cublas cublasLt cufft curand cusparse cusolver)
  find_library(CUGUARD_LIBRARY_${name} ${name} HINTS ${CUGUARD_TOOLKIT_HINTS} PATH_SUFFIXES lib64 lib)
endforeach()
find_library(CUGUARD_LIBRARY_cuda cuda HINTS ${CUGUARD_TOOLKIT_HINTS} PATH_SUFFIXES lib64/stubs lib/stubs)
cuguard_require(CUGUARD_LIBRARY_cudnn cuDNN)

# With lines, and without optimization unless OPTIMIZED, whatever the build type. NO_KERNEL_LINES
# leaves out -lineinfo, which puts a copy of the PTX into each cubin.
function(cuguard_add_cuda_program target)
  cmake_parse_arguments(PARSE_ARGV 1 program "OPTIMIZED;NO_KERNEL_LINES;MODULE;OBJECT" "" "SOURCES;LIBRARIES")
  if(program_MODULE)
    add_library(${target} MODULE ${program_SOURCES})
  elseif(program_OBJECT)
    add_library(${target} OBJECT ${program_SOURCES})
  else()
    add_executable(${target} ${program_SOURCES})
  endif()
  target_link_libraries(${target} PRIVATE cuguard::headers cuguard_cuda_headers ${program_LIBRARIES})
  set(errors $<$<BOOL:${CUGUARD_WARNINGS_AS_ERRORS}>:--Werror=all-warnings -Xcompiler=-Werror>)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:
    -g $<$<NOT:$<BOOL:${program_NO_KERNEL_LINES}>>:-lineinfo>
    -Xcompiler=-Wall,-Wextra,-Wno-deprecated-declarations,$<IF:$<BOOL:${program_OPTIMIZED}>,-O2,-O0> ${errors}>)
endfunction()
