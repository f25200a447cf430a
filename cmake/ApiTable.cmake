# Lists that are taken from src/api/functions.inc when the build is configured.

set(CUGUARD_API_TABLE ${PROJECT_SOURCE_DIR}/src/api/functions.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CUGUARD_API_TABLE})

# Writes api/NAME.inc, with `line` for each row of `api` that has a `first` parameter like that and,
# given a HEADER, is declared in the installed one; the others go to api/NAME_undeclared.inc. In `line`,
# \\1 is the symbol, \\2 what it is the twin of, \\3 the effect and \\4 the hook.
function(cuguard_list_rows name api line)
  cmake_parse_arguments(PARSE_ARGV 3 list "" "HEADER;FIRST" "")
  if(list_HEADER)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -E -P -w -xc++ -include ${list_HEADER} /dev/null
      -I${CUGUARD_CUDA_INCLUDE_DIR} -I${CUGUARD_CUDNN_INCLUDE_DIR}
      OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "cu[A-Za-z0-9_]+" words "${text}")
    foreach(word IN LISTS words)
      set(has_${word} ON)
    endforeach()
  endif()
  set(cell "([^,]+)")
  set(pattern "^CUGUARD_FUNCTION\\([a-z]+, ${cell}, [^,]+, ${cell}, [0-9]+, ${cell}, ${cell}, \\(${list_FIRST}.*")
  file(STRINGS ${CUGUARD_API_TABLE} rows REGEX "^CUGUARD_FUNCTION\\(${api}, ")
  set(${name} "")
  set(${name}_undeclared "")
  foreach(row IN LISTS rows)
    if(row MATCHES "${pattern}")
      set(file ${name}_undeclared)
      if(NOT list_HEADER OR has_${CMAKE_MATCH_1} OR has_${CMAKE_MATCH_2})
        set(file ${name})
      endif()
      string(REGEX REPLACE "${pattern}" "${line}\n" row "${row}")
      list(APPEND ${file} "${row}")
    endif()
  endforeach()
  foreach(file ${name} ${name}_undeclared)
    list(REMOVE_DUPLICATES ${file})
    string(JOIN "" text ${${file}})
    cuguard_write_if_changed(${CUGUARD_GENERATED_DIR}/api/${file}.inc "${text}")
  endforeach()
endfunction()
