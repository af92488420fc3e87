#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/volcano/objects.h"
#include "engine/engine.h"

namespace muster::cache {

// Volcano's explicit tree as one more Topology: each node gains a label for each tier.
class HyperNodes {
 public:
  explicit HyperNodes(engine::Engine& engine) : engine_(engine) {}

  void set(const dialects::volcano::HyperNode& hyper_node);
  void remove(const std::string& name);
  void label(Node& node) const;
  // Tells the engine. Returns whether the tiers have changed.
  bool recompute();
  // Turns each tier that the workload names into a level.
  void resolve(Workload& workload) const;

 private:
  using HyperNode = dialects::volcano::HyperNode;

  void index();
  const HyperNode* parent_of(const std::string& name, const Labels* labels, int tier) const;
  void resolve(Group& group, bool may_prefer, Workload& workload) const;
  // The highest tier that a hard wish allows; nothing if it allows the whole cluster.
  std::optional<int> limit_of(const std::string& level, Workload& workload) const;

  engine::Engine& engine_;
  std::map<std::string, HyperNode> all_;
  bool is_dirty_ = false;
  // These follow from `all_`. The pointers do not hold while that is unsettled.
  struct Tiers {
    std::set<int> numbers = {};
    std::map<std::string, int> by_name = {};
    int64_t of_cluster = 1;  // Volcano puts the whole cluster one above the top
    bool operator==(const Tiers&) const = default;
  } tiers_;
  std::map<std::pair<bool, std::string>, const HyperNode*> by_exact_member_;
  std::vector<const HyperNode*> with_selectors_;
  std::map<std::string, const HyperNode*> parents_;
};

}  // namespace muster::cache
