# For tests that run the program, alone or on a real control plane.
muster_test_library(test_harness
  api.cpp fixtures.cpp gang_load.cpp inventory.cpp shared_control_plane.cpp)
target_link_libraries(test_harness PUBLIC test_support)
target_compile_definitions(test_harness PUBLIC MUSTER_BINARY="${PROJECT_BINARY_DIR}/muster")
