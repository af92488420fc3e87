// A leader and its workers in sub-groups, as LeaderWorkerSet's webhook numbers them.
#include <span>

#include <fmt/format.h>

#include "dialects/frameworks/builders.h"

namespace muster::dialects {
namespace {

void number_sub_groups(std::span<Role> roles, int pods, int size, const std::string& level) {
  for (Role& role : roles) {
    role.exclusive_topology.sub_group_size = size;
    role.exclusive_topology.has_extra_leader = pods % size != 0;
    role.exclusive_topology.sub_group_level = level;
  }
}

// The node label whose single domain holds all the role's pods because they ask for a TPU slice.
std::string tpu_pool_of(const Role& role) {
  const TopologyRequest& topology = role.pods.common->network.topology;
  return topology.any_label ? topology.level : "";
}

// The workers in the leader's sub-group become a separate role, since only whole roles can share a
// domain.
void keep_with_leader(std::vector<Role>& roles, int workers, const std::string& label,
                      const std::string& level) {
  Role first = roles[1];
  first.name += "-0";
  first.minimum = first.replicas = workers;
  roles[1].minimum = roles[1].replicas -= workers;
  roles[1].first_replica += workers;
  for (Role* role : {roles.data(), &first}) {
    role->labels.set(label, "0");
    role->pods.common.edit().network = {one_domain_of(level), "sub-group-0"};
  }
  roles.insert(roles.begin() + 1, std::move(first));
}

}  // namespace

void divide_into_sub_groups(const SubGroupRule& rule, const PathContext& context,
                            std::vector<Role>& roles) {
  const std::optional<int> size = rule.size.read(context);
  if (roles.size() != 2) return;
  const std::string level = first_text(rule.topology, context);
  if (!size && !level.empty())
    roles[1].error = "has a topology for sub-groups, but no size for them";
  if (!size) return;
  const int workers = roles[1].count();
  const bool excludes_leader = any_holds(rule.leader_excluded_if, context);
  const bool counts_leader = *size > 0 && (workers + 1) % *size == 0 && !excludes_leader;
  if (*size == 0 || *size > workers + 1 || (!counts_leader && workers % *size != 0)) {
    roles[1].error =
        fmt::format("its size, {}, cannot be divided into sub-groups of {}", workers + 1, *size);
    return;
  }
  const bool is_exclusive =
      roles[0].exclusive_topology.owner == ExclusiveTopology::OwnerKind::LeaderWorkerSet;
  if (is_exclusive)
    number_sub_groups(std::span(roles).subspan(excludes_leader ? 1 : 0), workers + 1, *size, level);
  // With several sub-groups, each is one TPU slice. A leader without TPUs is in none.
  const std::string pool = workers > *size && !rule.label.empty() ? tpu_pool_of(roles[1]) : "";
  if (!pool.empty()) roles[1].pods.common.edit().network.topology = {};
  if (level.empty() && pool.empty()) {
    roles[1].step_size = counts_leader ? 1 : *size;
    return;
  }
  const SliceRequest slice{level.empty() ? pool : level, *size, is_exclusive && !level.empty()};
  if (counts_leader || (!excludes_leader && !level.empty()))
    keep_with_leader(roles, counts_leader ? *size - 1 : *size, rule.label, slice.level);
  TopologyRequest& topology = roles.back().pods.common.edit().network.topology;
  topology.slices = {slice};
  topology.any_label = true;
}

}  // namespace muster::dialects
