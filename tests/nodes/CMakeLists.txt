# The program that is one node: its namespaces, containerd, kubelet and GPU drivers.
add_executable(test_node
  machine/cgroups.cpp machine/device_plugin.cpp machine/dra_driver.cpp machine/grpc_socket.cpp
  machine/host.cpp machine/main.cpp machine/mounts.cpp machine/services.cpp machine/vgpu_plugin.cpp)
muster_test_code(test_node)
target_link_libraries(test_node PRIVATE test_harness PkgConfig::grpc)

# What starts such nodes, with a control plane, for a test.
muster_test_library(test_real_cluster
  cluster/image.cpp cluster/network.cpp cluster/real_cluster.cpp cluster/real_node.cpp
  cluster/shared_cluster.cpp machine/cgroups.cpp)
target_link_libraries(test_real_cluster PUBLIC test_harness)
target_compile_definitions(test_real_cluster PUBLIC MUSTER_TEST_NODE="${PROJECT_BINARY_DIR}/test_node")
add_dependencies(test_real_cluster test_node)
