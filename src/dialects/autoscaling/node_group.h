#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/object_meta.h"
#include "model/node_group.h"

// What every provider says of its node groups, and is asked to do with them.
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
  bool is_fixed = false;  // the provider cannot remove this very one
  bool operator==(const Instance&) const = default;
};

struct NodeGroupObject {
  // Where a group differs from the settings.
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
  bool is_scaled = true;  // false for an object that is no node group, or is paused
  int min_size = 0;
  int max_size = 0;
  int target = 0;
  Node machine = {};            // it offers nothing if only a real node can tell
  std::string dra_driver = {};  // that publishes the machine's `dra_gpus`
  int dra_gpus = 0;
  std::optional<double> price = {};
  Options options = {};
  std::vector<Instance> instances = {};
  std::optional<int> stock = {};  // the most nodes that a simulated cloud has for it
  std::string error = {};

  // As people call it.
  std::string title() const { return metadata.ns == "default" ? metadata.name : metadata.key(); }
  std::string key() const { return kind + '/' + metadata.key(); }
  bool operator==(const NodeGroupObject&) const = default;
};

// It holds only while the group's target is `from`, so it is never carried out twice.
struct NodeGroupResize {
  std::string api_version;
  std::string kind;
  int from = 0;
  int to = 0;
  std::vector<Instance> leaving = {};  // any others that go were not yet created
};

// By the labels of the clouds.
CapacityType capacity_type_of(const Labels& labels);

// Whether it comes and goes with the state of one node, and says nothing of the next.
bool is_transient(const Taint& taint);
bool means_unready(const Taint& taint);

}  // namespace muster::dialects
