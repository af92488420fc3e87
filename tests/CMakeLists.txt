find_package(GTest REQUIRED)
include(GoogleTest)

muster_precompile_headers(test_headers ${MUSTER_LIBRARY_HEADERS} <gmock/gmock.h>)
if(MUSTER_PRECOMPILE)
  target_compile_options(test_headers PRIVATE -O0)
  target_link_libraries(test_headers PRIVATE GTest::gmock)
endif()

function(muster_test_code target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PUBLIC GTest::gmock)
  # Tests are many and short: compiling them takes longer than running them.
  target_compile_options(${target} PRIVATE -O0)
  muster_use_precompiled_headers(${target} test_headers)
endfunction()

# muster_test_library(NAME SOURCE...)
function(muster_test_library name)
  add_library(${name} STATIC ${ARGN})
  muster_test_code(${name})
endfunction()

# muster_tests(FOLDER [BY_SUITE] [FLAT] [LIBRARIES target...]) makes FOLDER_tests from tests/FOLDER.
# Unless it is FLAT, that takes in the subfolders. CTest runs each test in a process of its own, or
# with BY_SUITE each suite.
function(muster_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 tests "BY_SUITE;FLAT" "" "LIBRARIES")
  set(glob GLOB_RECURSE)
  if(tests_FLAT)
    set(glob GLOB)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  muster_test_code(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE ${tests_LIBRARIES} GTest::gmock_main)
  if(test_harness IN_LIST tests_LIBRARIES)
    add_dependencies(${folder}_tests muster)
  endif()
  set_target_properties(${folder}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(tests_BY_SUITE)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${folder}_suites.cmake)
    file(GENERATE OUTPUT ${script} CONTENT "include(\"${PROJECT_SOURCE_DIR}/cmake/suites.cmake\")
muster_add_suites(\"$<TARGET_FILE:${folder}_tests>\" ${folder})\n")
    set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
  else()
    gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST
      PROPERTIES LABELS ${folder} TIMEOUT 300)
  endif()
endfunction()

add_subdirectory(layers)
add_subdirectory(scripts)
add_subdirectory(support)
add_subdirectory(harness)
add_subdirectory(faults)

muster_tests(model LIBRARIES muster_model)
muster_tests(engine LIBRARIES muster_engine)
set_source_files_properties(engine/oracle.cpp PROPERTIES
  COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
muster_tests(formats LIBRARIES muster_formats muster_formats_cel)
muster_tests(dialects LIBRARIES muster_engine test_support)
muster_tests(scheduler LIBRARIES muster_sim test_support)
muster_tests(sim LIBRARIES muster_cli_text muster_service_views muster_sim test_support)
# CTest lists a program's tests again only when it is linked again, and each scenario is a test.
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.yaml)
set_target_properties(sim_tests PROPERTIES LINK_DEPENDS "${scenarios}")
muster_tests(clients LIBRARIES muster_clients_node_groups muster_service_http test_support)
muster_tests(service LIBRARIES muster_service muster_service_http muster_tools_sandbox)
muster_tests(tools LIBRARIES muster_tools_discovery muster_tools_sandbox)
muster_tests(cli LIBRARIES test_harness)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
muster_tests(e2e BY_SUITE
  LIBRARIES muster_service muster_sim test_harness PkgConfig::grpc PkgConfig::httplib)

# A sanitized program could not run in the nodes' images, and would only make these tests slower.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_subdirectory(nodes)
  muster_tests(nodes BY_SUITE FLAT LIBRARIES muster_service muster_sim test_harness test_real_cluster)
endif()

# Needs Spark and Java, which `./dev spark` installs.
add_executable(spark_tests EXCLUDE_FROM_ALL spark/spark_submit_test.cpp)
muster_test_code(spark_tests)
target_link_libraries(spark_tests PRIVATE test_harness GTest::gmock_main)

muster_test_library(fuzz_targets
  fuzz/targets/clients.cpp fuzz/targets/mutation.cpp fuzz/targets/servers.cpp fuzz/targets/targets.cpp)
target_link_libraries(fuzz_targets PUBLIC muster_cli)
target_compile_definitions(fuzz_targets PRIVATE MUSTER_SOURCE="${PROJECT_SOURCE_DIR}")
muster_tests(fuzz FLAT LIBRARIES fuzz_targets)

# Needs Clang's libFuzzer, which `./dev fuzz` installs.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
