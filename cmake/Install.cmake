# The installed tree, and its packages. The parts find each other by relative paths, so the
# layout is fixed and the tree can be moved.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/cuguardConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/cuguard.pc.in cuguard.pc @ONLY)
add_custom_command(OUTPUT cuguard.1 DEPENDS cuguard_launcher COMMAND cuguard_launcher internal manual > cuguard.1)
add_custom_target(cuguard_manual ALL DEPENDS cuguard.1)

install(TARGETS cuguard_launcher DESTINATION bin)
install(TARGETS cuguard_preload DESTINATION lib)
install(TARGETS cuguard_malloc DESTINATION lib/cuguard/heap)
install(TARGETS cuguard_sim DESTINATION lib/cuguard/sim)
install(TARGETS cuguard_link_stub DESTINATION lib/cuguard/link)
install(FILES ${CUGUARD_PRIVATE_LIBRARIES} DESTINATION lib/cuguard)
install(DIRECTORY include/cuguard DESTINATION include)
install(FILES cmake/cuguardConfig.cmake cmake/cuguardLink.cmake ${PROJECT_BINARY_DIR}/cuguardConfigVersion.cmake
  DESTINATION lib/cmake/cuguard)
install(FILES ${PROJECT_BINARY_DIR}/cuguard.pc DESTINATION lib/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/cuguard.1 DESTINATION share/man/man1)
install(DIRECTORY python DESTINATION share/cuguard PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/cuguard)
include(Licences)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The cuguard maintainers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  # The glibc that it is compiled for, which need not be this machine's. The rest is in lib/cuguard.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include features.h -xc /dev/null OUTPUT_VARIABLE macros)
  string(REGEX MATCH "__GLIBC_MINOR__ ([0-9]+)" ignored "${macros}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.${CMAKE_MATCH_1})")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
  include(CPack)
endif()
