# Lists the functions of each CUDA API from its installed headers, for the hooks and the simulated
# device to expand:
#
#   api/NAME.inc         CUGUARD_FUNCTION(symbol, type), for all that return the API's status
#   api/NAME_handle.inc  CUGUARD_HANDLE_FUNCTION(symbol, type), for those that start with a handle
#   api/NAME_twins.inc   CUGUARD_TWIN(symbol, original), for the per-thread-stream variants

function(cuguard_preprocess headers flags variable)
  list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
  string(JOIN "" source ${headers})
  file(WRITE ${CUGUARD_GENERATED_DIR}/api/headers.cpp "${source}")
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} -E -P -w ${flags} -I${CUGUARD_CUDA_INCLUDE_DIR}
      -I${CUGUARD_CUDNN_INCLUDE_DIR} ${CUGUARD_GENERATED_DIR}/api/headers.cpp
    OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  # Semicolons and brackets mean something in CMake's lists.
  string(REPLACE ";" "@" text "${text}")
  string(REPLACE "[" "<:" text "${text}")
  string(REPLACE "]" ":>" text "${text}")
  string(REPLACE "\n" " " text "${text}")
  string(REGEX REPLACE "__attribute__ *\\(\\(visibility *\\(\"default\"\\)\\)\\)" "" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

set(CUGUARD_LIBRARY_APIS "")

function(cuguard_list_api name)
  cmake_parse_arguments(PARSE_ARGV 1 api "PER_THREAD;OPTIONAL" "STATUS;HANDLE;EXCEPT" "HEADERS")
  if(api_OPTIONAL)
    list(GET api_HEADERS 0 header)
    if(NOT EXISTS ${CUGUARD_CUDA_INCLUDE_DIR}/${header})
      message(STATUS "cuguard: no ${header}, so the handles of ${name} will not be tracked")
      cuguard_write_if_changed(${CUGUARD_GENERATED_DIR}/api/${name}_handle.inc "")
      return()
    endif()
    set(CUGUARD_LIBRARY_APIS ${CUGUARD_LIBRARY_APIS} ${name} PARENT_SCOPE)
  endif()
  cuguard_preprocess("${api_HEADERS}" "" text)
  if(api_PER_THREAD)
    cuguard_preprocess("${api_HEADERS}" -DCUDA_API_PER_THREAD_DEFAULT_STREAM twins)
    string(APPEND text "${twins}")
  endif()

  set(pattern "${api_STATUS} +(cu[A-Za-z0-9_]+) *\\(([^@{}]*)\\) *@")
  string(REGEX MATCHALL "${pattern}" declarations "${text}")
  set(all "")
  set(with_handle "")
  set(twin_list "")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "${pattern}" ignored "${declaration}")
    set(symbol ${CMAKE_MATCH_1})
    string(REGEX REPLACE " *= *[^,]*" "" parameters "${CMAKE_MATCH_2}")
    if(DEFINED seen_${symbol} OR (api_EXCEPT AND symbol MATCHES "^(${api_EXCEPT})$"))
      continue()
    endif()
    set(seen_${symbol} ON)
    string(REGEX REPLACE "  +" " " line "(${symbol}, ${api_STATUS}(${parameters}))\n")
    string(APPEND all "CUGUARD_FUNCTION${line}")
    if(symbol MATCHES "^(.*)_pt(ds|sz)$")
      string(APPEND twin_list "CUGUARD_TWIN(${symbol}, ${CMAKE_MATCH_1})\n")
    endif()
    if(api_HANDLE AND parameters MATCHES "^ *(const +)?(${api_HANDLE})[ *]")
      string(APPEND with_handle "CUGUARD_HANDLE_FUNCTION${line}")
    endif()
  endforeach()
  cuguard_write_if_changed(${CUGUARD_GENERATED_DIR}/api/${name}.inc "${all}")
  cuguard_write_if_changed(${CUGUARD_GENERATED_DIR}/api/${name}_handle.inc "${with_handle}")
  cuguard_write_if_changed(${CUGUARD_GENERATED_DIR}/api/${name}_twins.inc "${twin_list}")
endfunction()

cuguard_list_api(driver HEADERS cuda.h STATUS CUresult PER_THREAD)
# Frameworks call these thousands of times a step, and they have nothing to check.
cuguard_list_api(runtime HEADERS cuda_runtime_api.h STATUS cudaError_t PER_THREAD
  EXCEPT "cudaGetLastError|cudaPeekAtLastError|cudaGetDevice|cudaGetDeviceCount")
cuguard_list_api(cudnn HEADERS cudnn.h STATUS cudnnStatus_t HANDLE cudnnHandle_t)
cuguard_list_api(cublas OPTIONAL HEADERS cublas_v2.h cublasLt.h STATUS cublasStatus_t
  HANDLE "cublasHandle_t|cublasLtHandle_t")
cuguard_list_api(cufft OPTIONAL HEADERS cufftXt.h STATUS cufftResult HANDLE cufftHandle)
cuguard_list_api(curand OPTIONAL HEADERS curand.h STATUS curandStatus_t HANDLE curandGenerator_t)
cuguard_list_api(cusparse OPTIONAL HEADERS cusparse.h STATUS cusparseStatus_t HANDLE cusparseHandle_t)
cuguard_list_api(cusolver OPTIONAL HEADERS cusolverDn.h cusolverSp.h cusolverRf.h
  STATUS cusolverStatus_t HANDLE "cusolver(Dn|Sp|Rf)Handle_t")
