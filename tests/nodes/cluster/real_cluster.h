#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/api.h"
#include "harness/inventory.h"
#include "nodes/cluster/network.h"
#include "nodes/cluster/real_node.h"
#include "tools/sandbox/control_plane.h"

namespace muster::test {

// Holds the built program, under the name that the chart gives it with this repository and tag.
inline constexpr const char* kMusterRepository = "localhost/muster";
inline constexpr const char* kMusterTag = "built";

struct RealClusterOptions {
  std::vector<std::string> nodes = {"b0-r0-n0", "b0-r0-n1", "b0-r0-n2"};
  Timings timings = Timings::Default;
  bool muster_image = false;
  bool operator==(const RealClusterOptions&) const = default;
};

// A control plane with every controller and no scheduler, and real nodes. Like the sandbox it has
// Muster's CRDs, the Topology `network` and the flavor `gpu`. The DeviceClass `gpu.example.com`
// selects the DRA driver's GPUs.
//
// Only the thread that made it, and what that thread starts, can reach it or end it. Throws
// std::runtime_error.
class RealCluster {
 public:
  // Returns once every node can take pods.
  explicit RealCluster(RealClusterOptions options);

  // Deletes what has been created since, and repairs the nodes. No scheduler may be running.
  void restore();

  // All that a container has printed. A name is as for Api.
  std::string log_of(const std::string& pod, const std::string& container = {});

  const RealClusterOptions& options() const { return options_; }
  sandbox::ControlPlane& control_plane() { return plane_; }
  Api& api() { return api_; }
  RealNode& node(const std::string& name);
  std::list<RealNode>& nodes() { return nodes_; }

 private:
  void start_nodes();
  void restore_node_object(const Object& original);
  void wait_for_nodes();
  std::string why_unusable(const std::string& node);

  RealClusterOptions options_;
  ClusterNetwork network_;
  sandbox::ControlPlane plane_;
  Api api_;
  std::list<RealNode> nodes_;
  std::vector<Object> original_nodes_;
  std::optional<Inventory> original_objects_;
};

}  // namespace muster::test
