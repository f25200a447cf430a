# What the product is built from. It needs CUDA's headers only, and links to none of its libraries.

function(cuguard_require variable what)
  if(NOT ${variable})
    message(FATAL_ERROR "cuguard needs ${what}. scripts/setup installs it; if it is in a folder of its own, "
      "add that to CMAKE_PREFIX_PATH")
  endif()
endfunction()

find_program(CUGUARD_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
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

foreach(need "boost/unordered/unordered_flat_map.hpp;Boost 1.81" "CLI/CLI.hpp;CLI11"
    "elfutils/libdwfl.h;libdw" "capstone/capstone.h;Capstone" "zstd.h;zstd" "lz4.h;LZ4")
  list(GET need 0 header)
  list(GET need 1 what)
  string(MAKE_C_IDENTIFIER "CUGUARD_HEADERS_${what}" variable)
  find_path(${variable} ${header})
  cuguard_require(${variable} "the headers of ${what}")
  include_directories(SYSTEM ${${variable}})
endforeach()

# As Debian, npm and conda-forge lay it out. Only the last has the first name.
find_file(CUGUARD_DYGRAPHS NAMES dygraph-combined.js dygraph.min.js PATHS ${CMAKE_SYSTEM_PREFIX_PATH}
  PATH_SUFFIXES share/javascript/dygraphs lib/node_modules/dygraphs/dist lib/R/library/dygraphs/htmlwidgets/lib/dygraphs)
cuguard_require(CUGUARD_DYGRAPHS dygraphs)

# These are linked into the library, where they must use its own memory.
foreach(name zstd lz4 capstone)
  find_library(CUGUARD_ARCHIVE_${name} lib${name}.a)
  cuguard_require(CUGUARD_ARCHIVE_${name} lib${name}.a)
endforeach()

# Copies a library into the tree, with all that it needs but glibc.
function(cuguard_carry library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" ignored "${dynamic}")
  set(copy ${CUGUARD_PRIVATE_DIR}/${CMAKE_MATCH_1})
  file(REAL_PATH ${library} source)
  file(COPY_FILE ${source} ${copy} ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CUGUARD_PRIVATE_LIBRARIES ${copy})

  cmake_path(GET source PARENT_PATH folder)
  string(REGEX MATCHALL "NEEDED +[^\n]+" needs "${dynamic}")
  list(TRANSFORM needs REPLACE "NEEDED +" "")
  list(FILTER needs EXCLUDE REGEX "^(ld-linux|lib(c|m|dl|rt|pthread)\\.so)")
  foreach(need IN LISTS needs)
    find_library(CUGUARD_LIBRARY_${need} ${need} HINTS ${folder} REQUIRED)
    cuguard_carry(${CUGUARD_LIBRARY_${need}})
  endforeach()
endfunction()

file(MAKE_DIRECTORY ${CUGUARD_PRIVATE_DIR})
foreach(name dw elf unwind zstd)
  find_library(CUGUARD_LIBRARY_${name} ${name})
  cuguard_require(CUGUARD_LIBRARY_${name} lib${name})
  cuguard_carry(${CUGUARD_LIBRARY_${name}})
endforeach()
get_directory_property(CUGUARD_PRIVATE_LIBRARIES CUGUARD_PRIVATE_LIBRARIES)
list(REMOVE_DUPLICATES CUGUARD_PRIVATE_LIBRARIES)
