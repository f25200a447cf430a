# A project that uses cuguard. The system tests copy it out of the checkout and build it there.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX CUDA)
include(CTest)
find_package(GTest REQUIRED)

if(CUGUARD_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(cuguard GIT_REPOSITORY ${CUGUARD_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(cuguard)
  if(CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD OR CMAKE_CXX_FLAGS)
    message(FATAL_ERROR "cuguard changed this project's settings")
  endif()
else()
  find_package(cuguard 0.1 REQUIRED)
endif()

add_library(tests OBJECT tests.cu)
target_compile_options(tests PRIVATE -g)
target_link_libraries(tests PRIVATE GTest::gtest)
add_link_options($<HOST_LINK:LINKER:--as-needed>)

add_executable(listed_first $<TARGET_OBJECTS:tests>)
target_link_libraries(listed_first cuguard::gtest GTest::gtest_main)

add_executable(listed_last $<TARGET_OBJECTS:tests>)
set_target_properties(listed_last PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_libraries(listed_last GTest::gtest_main cudart cuguard::gtest)

# For ctest -T memcheck, which needs nothing linked.
add_executable(unlinked $<TARGET_OBJECTS:tests>)
target_link_libraries(unlinked GTest::gtest_main)
add_test(clean unlinked --gtest_filter=*.Clean)
add_test(leaking unlinked --gtest_filter=*.Leaks)
add_test(double_free unlinked --gtest_filter=*.FreesTwice)
