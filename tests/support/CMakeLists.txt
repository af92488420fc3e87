add_library(test_support STATIC api.cpp fixtures.cpp gang_load.cpp manifests.cpp scenarios.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC muster_sandbox GTest::gtest)
target_compile_definitions(test_support PUBLIC
  MUSTER_BINARY="${PROJECT_BINARY_DIR}/muster" MUSTER_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(test_support muster)
