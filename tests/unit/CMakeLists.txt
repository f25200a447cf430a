find_package(rapidcheck REQUIRED)

# One source in each of the forms in which device code reaches a driver.
set(device_code_dir ${CMAKE_CURRENT_BINARY_DIR}/device_code)
file(MAKE_DIRECTORY ${device_code_dir})
function(add_device_code name)
  set(source ${PROJECT_SOURCE_DIR}/tests/programs/layouts.cu)
  add_custom_command(OUTPUT ${device_code_dir}/${name} DEPENDS ${source}
    COMMAND ${CUGUARD_NVCC} ${ARGN} ${source} -o ${device_code_dir}/${name})
  target_sources(unit_tests PRIVATE ${device_code_dir}/${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE cuguard_options cuguard_track cuguard_stack cuguard_report cuguard_fat_binary rapidcheck GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE CUGUARD_DEVICE_CODE_DIR="${device_code_dir}")
target_compile_options(unit_tests PRIVATE -O0)
cuguard_set_warnings(unit_tests)
add_device_code(cubin -cubin -arch=sm_90)
add_device_code(ptx -ptx -arch=compute_90)
add_device_code(fat -fatbin -arch=sm_90)
add_device_code(fat_zstd -fatbin -gencode arch=compute_90,code=sm_90 -Xfatbin -compress-all)
add_device_code(fat_lz4_ptx -fatbin -gencode arch=compute_90,code=compute_90 --compress-mode=speed)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
