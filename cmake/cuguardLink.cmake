# Defines cuguard::cuguard and cuguard::gtest for a tree: an installed one, or cuguard's build tree.

function(cuguard_define_link_targets library_dir include_dir)
  # Link options come before every library, wherever the user lists the target, and these keep the
  # library in spite of --as-needed. The linker is shown the stub, which has no CUDA name.
  add_library(cuguard_link INTERFACE IMPORTED GLOBAL)
  target_include_directories(cuguard_link INTERFACE ${include_dir})
  target_link_libraries(cuguard_link INTERFACE ${CMAKE_DL_LIBS})
  string(JOIN " " options --push-state --no-as-needed "'${library_dir}/cuguard/link/libcuguard.so'"
    --pop-state -rpath "'${library_dir}'")
  target_link_options(cuguard_link INTERFACE "$<HOST_LINK:LINKER:SHELL:${options}>")
  add_library(cuguard::cuguard ALIAS cuguard_link)

  # The user links GoogleTest too, whichever copy that is.
  add_library(cuguard_gtest INTERFACE IMPORTED GLOBAL)
  target_link_libraries(cuguard_gtest INTERFACE cuguard_link)
  target_sources(cuguard_gtest INTERFACE ${include_dir}/cuguard/gtest_listener.cpp)
  add_library(cuguard::gtest ALIAS cuguard_gtest)

  # The C API alone, for code that is also run without the library.
  add_library(cuguard_headers INTERFACE IMPORTED GLOBAL)
  target_include_directories(cuguard_headers INTERFACE ${include_dir})
  target_link_libraries(cuguard_headers INTERFACE ${CMAKE_DL_LIBS})
  add_library(cuguard::headers ALIAS cuguard_headers)
endfunction()
