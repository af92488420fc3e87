#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/object_meta.h"
#include "model/node_group.h"

// Node groups and their resizing, in the form that all providers share.
namespace muster::dialects {

inline constexpr int kMaxGroupSize = 100'000;

// A machine, which is or will be a node.
struct Instance {
  enum class State { Alive, Leaving, Failed };

  std::string id;
  std::string provider_id = {};
  std::string node = {};  // if the provider knows it
  State state = State::Alive;
  std::string error = {};
  bool is_fixed = false;  // the provider cannot remove it by name
  bool operator==(const Instance&) const = default;
};

struct NodeGroupObject {
  // The group's overrides of the autoscaling settings.
  struct Options {
    std::optional<double> utilization_threshold = {};
    std::optional<double> gpu_utilization_threshold = {};
    std::optional<Duration> idle_time = {};
    std::optional<Duration> provision_time = {};
    std::optional<Duration> boot_time = {};
    bool operator==(const Options&) const = default;
  };

  ObjectMeta metadata;
  std::string api_version = {};
  std::string kind = {};
  bool is_scaled = true;  // false if paused, or not a node group
  int min_size = 0;
  int max_size = 0;
  int target = 0;
  Node machine = {};            // has no capacity if only a real node can tell
  std::string dra_driver = {};  // publishes the machine's `dra_gpus`
  int dra_gpus = 0;
  std::optional<double> price = {};
  Options options = {};
  std::vector<Instance> instances = {};
  std::optional<int> stock = {};  // the most nodes that a simulated cloud has for it
  std::string error = {};

  // The name that users see.
  std::string title() const { return metadata.ns == "default" ? metadata.name : metadata.key(); }
  std::string key() const { return kind + '/' + metadata.key(); }
  bool operator==(const NodeGroupObject&) const = default;
};

// A resize applies only while the group's target is `from`, so it is never carried out twice.
struct NodeGroupResize {
  std::string api_version;
  std::string kind;
  int from = 0;
  int to = 0;
  std::vector<Instance> leaving = {};  // any further reduction is of nodes not yet created
};

// Reads a node's capacity type from the labels that clouds set.
CapacityType capacity_type_of(const Labels& labels);

// Whether a taint reflects the current state of one node, and so says nothing about a new node.
bool is_transient(const Taint& taint);
bool means_unready(const Taint& taint);

}  // namespace muster::dialects
