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

# muster_tests(FOLDER [BY_SUITE] [LIBRARIES target...]) makes FOLDER_tests from tests/FOLDER.
# CTest runs each test in a process of its own, or with BY_SUITE each suite.
function(muster_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 tests "BY_SUITE" "" "LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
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
muster_tests(objects LIBRARIES muster_objects)
muster_tests(cel LIBRARIES muster_cel)
muster_tests(dialects LIBRARIES muster_engine test_support)
muster_tests(control LIBRARIES muster_sim test_support)
muster_tests(sim LIBRARIES muster_inspect muster_sim test_support)
# CTest lists a program's tests again only when it is linked again, and each scenario is a test.
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.yaml)
set_target_properties(sim_tests PROPERTIES LINK_DEPENDS "${scenarios}")
muster_tests(kube LIBRARIES muster_kube)
muster_tests(net LIBRARIES test_support)
muster_tests(sources LIBRARIES muster_sandbox muster_server muster_sources)
muster_tests(server LIBRARIES muster_sandbox muster_server)
muster_tests(discovery LIBRARIES muster_discovery)
muster_tests(live LIBRARIES muster_live muster_sandbox)
muster_tests(sandbox LIBRARIES muster_sandbox)
muster_tests(cli LIBRARIES test_harness)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
muster_tests(e2e BY_SUITE
  LIBRARIES muster_live muster_sim test_harness PkgConfig::grpc PkgConfig::httplib)

# A sanitized program could not run in the nodes' images, and would only make these tests slower.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_subdirectory(nodes)
  muster_tests(nodes BY_SUITE LIBRARIES muster_live muster_sim test_harness test_real_cluster)
endif()

# Needs Spark and Java, which `./dev spark` installs.
add_executable(spark_tests EXCLUDE_FROM_ALL spark/spark_submit_test.cpp)
muster_test_code(spark_tests)
target_link_libraries(spark_tests PRIVATE test_harness GTest::gmock_main)

muster_test_library(fuzz_targets
  fuzz/targets/clients.cpp fuzz/targets/mutation.cpp fuzz/targets/servers.cpp fuzz/targets/targets.cpp)
target_link_libraries(fuzz_targets PUBLIC muster_cli)
target_compile_definitions(fuzz_targets PRIVATE MUSTER_SOURCE="${PROJECT_SOURCE_DIR}")
muster_tests(fuzz LIBRARIES fuzz_targets)

# Needs Clang's libFuzzer, which `./dev fuzz` installs.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
