# What any test may use. It needs neither the program nor a server.
muster_test_library(test_support manifests.cpp object.cpp object_matchers.cpp scenarios.cpp)
target_link_libraries(test_support PUBLIC muster_tools_sandbox)
target_compile_definitions(test_support PUBLIC MUSTER_SOURCE="${PROJECT_SOURCE_DIR}")
