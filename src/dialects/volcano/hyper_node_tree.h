#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "dialects/topology_source.h"
#include "dialects/volcano/objects.h"

namespace muster::dialects::volcano {

// Volcano's network of HyperNodes as one more Topology. Each tier becomes a level, and each node
// gets a label for each tier.
class HyperNodeTree final : public TopologySource {
 public:
  void set(const Object& object, bool exists) override;
  Change recompute() override;
  Topology topology() const override;
  void label(Node& node) const override;
  void unlabel(Node& node) const override;
  std::optional<Blocker> resolve(Workload& workload) const override;

 private:
  struct Tiers {
    std::set<int> numbers = {};
    std::map<std::string, int> by_name = {};
    int64_t of_cluster = 1;  // Volcano puts the whole cluster one above the top tier
    bool operator==(const Tiers&) const = default;
  };

  void index();
  const HyperNode* parent_of(const std::string& name, const Labels* labels, int tier) const;
  void resolve_group(Group& group, bool may_prefer, std::optional<Blocker>& blocker) const;
  // The highest existing tier that a hard request allows. Nothing if it allows the whole cluster,
  // or if it allows no tier, in which case `blocker` is set.
  std::optional<int> limit_of(const std::string& level, std::optional<Blocker>& blocker) const;

  std::map<std::string, HyperNode> all_;
  bool is_dirty_ = false;
  // These are derived from `all_`. Their pointers are invalid while `is_dirty_` is set.
  Tiers tiers_;
  std::map<std::pair<bool, std::string>, const HyperNode*> by_exact_member_;  // is a node, and name
  std::vector<const HyperNode*> with_selectors_;
  std::map<std::string, const HyperNode*> parents_;
};

}  // namespace muster::dialects::volcano
