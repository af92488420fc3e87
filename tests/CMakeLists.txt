find_package(GTest REQUIRED)
include(GoogleTest)

# muster_tests(FOLDER [LIBRARIES target...]) makes FOLDER_tests from tests/FOLDER.
function(muster_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE ${tests_LIBRARIES} GTest::gmock_main)
  # Tests are many and short: compiling them takes longer than running them.
  target_compile_options(${folder}_tests PRIVATE -O0)
  set_target_properties(${folder}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS ${folder} TIMEOUT 300)
endfunction()

muster_tests(objects LIBRARIES muster_objects)
muster_tests(kube LIBRARIES muster_kube)
muster_tests(sandbox LIBRARIES muster_sandbox)

add_subdirectory(layers)
add_subdirectory(support)
muster_tests(e2e LIBRARIES test_support)
