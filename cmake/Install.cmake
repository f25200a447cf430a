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

# The licences of what the tree carries.
foreach(package libdw1 libelf1 libbz2-1.0 libunwind8 libcapstone-dev libzstd1 liblz4-dev libjs-dygraphs
    libcli11-dev libfmt-dev nlohmann-json3-dev libboost-dev libboost1.81-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} DESTINATION share/doc/cuguard/licences RENAME ${package}.txt)
  endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The cuguard maintainers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  # The rest of what it needs is in lib/cuguard.
  execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc)
  string(REGEX MATCH "[0-9.]+" libc "${libc}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), libgcc-s1, zlib1g, liblzma5")
  include(CPack)
endif()
