# What the product is built from. It needs CUDA's headers only, and links to none of its libraries.

function(cuguard_require variable package)
  if(NOT ${variable})
    message(FATAL_ERROR "cuguard needs ${package}; scripts/setup installs it")
  endif()
endfunction()

find_program(CUGUARD_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda PATH_SUFFIXES bin)
cuguard_require(CUGUARD_NVCC "the CUDA Toolkit")
file(REAL_PATH ${CUGUARD_NVCC} nvcc)
cmake_path(GET nvcc PARENT_PATH toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
set(CUGUARD_TOOLKIT_HINTS ${toolkit} ${toolkit}/targets/x86_64-linux ${CUDNN_ROOT} $ENV{CUDNN_ROOT})

find_path(CUGUARD_CUDA_INCLUDE_DIR cuda.h HINTS ${CUGUARD_TOOLKIT_HINTS} PATH_SUFFIXES include)
find_path(CUGUARD_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUGUARD_TOOLKIT_HINTS} PATH_SUFFIXES include)
cuguard_require(CUGUARD_CUDA_INCLUDE_DIR "the CUDA Toolkit")
cuguard_require(CUGUARD_CUDNN_INCLUDE_DIR "cuDNN")
add_library(cuguard_cuda_headers INTERFACE)
target_include_directories(cuguard_cuda_headers SYSTEM INTERFACE
  ${CUGUARD_CUDA_INCLUDE_DIR} ${CUGUARD_CUDNN_INCLUDE_DIR} ${CUGUARD_GENERATED_DIR})

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

foreach(need "boost/unordered/unordered_flat_map.hpp;libboost1.81-dev" "CLI/CLI.hpp;libcli11-dev"
    "elfutils/libdwfl.h;libdw-dev" "capstone/capstone.h;libcapstone-dev")
  list(GET need 0 header)
  list(GET need 1 package)
  string(MAKE_C_IDENTIFIER "CUGUARD_${package}" variable)
  find_path(${variable} ${header})
  cuguard_require(${variable} ${package})
  include_directories(SYSTEM ${${variable}})
endforeach()

find_file(CUGUARD_DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs)
cuguard_require(CUGUARD_DYGRAPHS libjs-dygraphs)

foreach(need "dw;libdw-dev" "elf;libelf-dev" "unwind;libunwind-dev" "zstd;libzstd-dev")
  list(GET need 0 name)
  list(GET need 1 package)
  find_library(CUGUARD_LIBRARY_${name} ${name})
  cuguard_require(CUGUARD_LIBRARY_${name} ${package})
endforeach()

# These are linked into the library, where they must use its own memory.
foreach(name zstd lz4 capstone)
  find_library(CUGUARD_ARCHIVE_${name} lib${name}.a)
  cuguard_require(CUGUARD_ARCHIVE_${name} lib${name}-dev)
endforeach()

function(cuguard_read_soname file variable)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE dynamic)
  string(REGEX MATCH "SONAME +([^\n]+)" ignored "${dynamic}")
  set(${variable} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

# Private copies, so that the tree works at full speed on a machine without these libraries.
find_library(CUGUARD_LIBRARY_bz2 NAMES bz2 libbz2.so.1.0)
set(CUGUARD_PRIVATE_LIBRARIES "")
file(MAKE_DIRECTORY ${CUGUARD_PRIVATE_DIR})
foreach(name dw elf bz2 unwind zstd)
  if(CUGUARD_LIBRARY_${name})
    cuguard_read_soname(${CUGUARD_LIBRARY_${name}} soname)
    file(REAL_PATH ${CUGUARD_LIBRARY_${name}} source)
    file(COPY_FILE ${source} ${CUGUARD_PRIVATE_DIR}/${soname} ONLY_IF_DIFFERENT)
    list(APPEND CUGUARD_PRIVATE_LIBRARIES ${CUGUARD_PRIVATE_DIR}/${soname})
  endif()
endforeach()
