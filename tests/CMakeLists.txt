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

add_subdirectory(layers)
add_subdirectory(support)
add_subdirectory(faults)

muster_tests(model LIBRARIES muster_model)
muster_tests(engine LIBRARIES muster_engine)
set_source_files_properties(engine/oracle.cpp PROPERTIES COMPILE_OPTIONS -O1)
muster_tests(objects LIBRARIES muster_objects)
muster_tests(cel LIBRARIES muster_cel)
muster_tests(dialects LIBRARIES muster_engine test_support)
muster_tests(control LIBRARIES muster_sim test_support)
muster_tests(sim LIBRARIES muster_inspect muster_sim test_support)
muster_tests(kube LIBRARIES muster_kube)
muster_tests(net LIBRARIES test_support)
muster_tests(sources LIBRARIES muster_sandbox muster_server muster_sources)
muster_tests(server LIBRARIES muster_sandbox muster_server)
muster_tests(discovery LIBRARIES muster_discovery)
muster_tests(live LIBRARIES muster_live muster_sandbox)
muster_tests(sandbox LIBRARIES muster_sandbox)
muster_tests(cli LIBRARIES test_support)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
muster_tests(e2e LIBRARIES muster_live muster_sim test_support PkgConfig::grpc PkgConfig::httplib)

# Needs Spark and Java, which `./dev spark` installs.
add_executable(spark_tests EXCLUDE_FROM_ALL spark/spark_submit_test.cpp)
target_link_libraries(spark_tests PRIVATE test_support GTest::gmock_main)

add_library(fuzz_targets STATIC
  fuzz/targets/clients.cpp fuzz/targets/mutation.cpp fuzz/targets/servers.cpp fuzz/targets/targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC muster_cli)
target_compile_definitions(fuzz_targets PRIVATE MUSTER_SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PRIVATE -O0)
muster_tests(fuzz LIBRARIES fuzz_targets)

# Needs Clang's libFuzzer, which `./dev fuzz` installs.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
