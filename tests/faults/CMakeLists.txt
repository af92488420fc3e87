# The linker keeps the first copy of each template, so unoptimised code here would slow the engine.
add_compile_options($<$<CONFIG:Release>:-O1>)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(faults_test|main)\\.cpp$")
add_library(trials STATIC ${sources})
target_include_directories(trials PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(trials PUBLIC muster_sim)
muster_use_precompiled_headers(trials library_headers)

add_executable(faults_tests faults_test.cpp)
target_link_libraries(faults_tests PRIVATE trials GTest::gtest_main)
gtest_discover_tests(faults_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS faults TIMEOUT 600)

add_executable(run_trials EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(run_trials PRIVATE trials CLI11::CLI11)
