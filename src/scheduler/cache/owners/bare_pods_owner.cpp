#include "scheduler/cache/owners/bare_pods_owner.h"

#include <algorithm>

#include "scheduler/cache/gangs/gang_split.h"
#include "scheduler/cache/timing.h"

namespace muster::cache {

dialects::Pod BarePodsOwner::new_pod(const dialects::Role& role) const {
  return {.metadata = {}, .spec = role.pods};
}

std::vector<const dialects::PodTemplate*> BarePodsOwner::templates_of(
    const dialects::Pod& /*pod*/) const {
  return {};
}

std::vector<PodsOfShape> BarePodsOwner::declared_pods(const WorkloadEntry& entry) const {
  std::vector<PodsOfShape> pods;
  pods.reserve(entry.pods.size());
  for (const auto& [id, record] : entry.pods) pods.push_back({&record->shape(), 1});
  return pods;
}

std::string BarePodsOwner::describe_size(const WorkloadEntry& entry) const {
  if (entry.key->kind == WorkloadKey::Kind::PodGroup)
    return std::to_string(entry.first_pod().membership->total);
  return describe_equal_pods(1, entry.pod_shape());
}

// The pods' own deadlines limit the workload only if every pod has one.
std::optional<Duration> BarePodsOwner::deadline(const WorkloadEntry& entry) const {
  std::optional<Duration> longest;
  for (const auto& [id, record] : entry.pods) {
    const std::optional<Duration>& own = record->pod.spec.common->deadline;
    if (!own) return std::nullopt;
    longest = std::max(longest.value_or(Duration::zero()), *own);
  }
  return longest;
}

GangSplit BarePodsOwner::split(WorkloadEntry& /*entry*/, const PodRecords& pods,
                               const SplitContext& /*context*/) const {
  return split_into_pods(pods);
}

std::optional<PositionRange> BarePodsOwner::positions_of(const WorkloadEntry& /*entry*/,
                                                         const dialects::Pod& /*pod*/) const {
  return std::nullopt;
}

// Each pod set takes the first of its pods whose JSON was kept as its template.
std::vector<dialects::PodSetSpec> BarePodsOwner::pod_sets(const WorkloadEntry& entry,
                                                          const Workload& workload) const {
  std::vector<dialects::PodSetSpec> specs;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    specs.push_back({pod_set.name, static_cast<int>(pod_set.members.size())});
    for (const Member& member : pod_set.members) {
      if (member.pod != PodId::None && !specs.back().pods.source)
        specs.back().pods = entry.pods.at(member.pod)->pod.spec;
    }
  });
  return specs;
}

}  // namespace muster::cache
