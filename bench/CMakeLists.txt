find_package(benchmark REQUIRED)

add_executable(muster_bench EXCLUDE_FROM_ALL
  crowds.cpp dispatch.cpp engine.cpp kinds.cpp mixes.cpp queues.cpp replay.cpp scaling.cpp size.cpp
  telemetry.cpp views.cpp live.cpp soak.cpp)
target_link_libraries(muster_bench PRIVATE test_harness muster_service_views muster_sim benchmark::benchmark_main)
set_target_properties(muster_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(MUSTER_MIMALLOC)
  # As the program has.
  find_package(mimalloc REQUIRED)
  target_link_libraries(muster_bench PRIVATE mimalloc)
endif()
