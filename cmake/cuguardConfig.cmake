# find_package(cuguard) gives cuguard::cuguard, cuguard::gtest, cuguard::headers and cuguard::launcher.

if(NOT TARGET cuguard::cuguard)
  get_filename_component(cuguard_PREFIX "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
  get_filename_component(cuguard_PREFIX "${cuguard_PREFIX}/../../../.." ABSOLUTE)
  include("${CMAKE_CURRENT_LIST_DIR}/cuguardLink.cmake")
  cuguard_define_link_targets("${cuguard_PREFIX}/lib" "${cuguard_PREFIX}/include")
  add_executable(cuguard::launcher IMPORTED GLOBAL)
  set_target_properties(cuguard::launcher PROPERTIES IMPORTED_LOCATION "${cuguard_PREFIX}/bin/cuguard")
endif()
