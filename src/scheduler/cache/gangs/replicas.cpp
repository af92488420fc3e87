#include "scheduler/cache/gangs/replicas.h"

#include <map>
#include <utility>

namespace muster::cache {
namespace {

// Collects pods into gangs that are named after their owner, in order of name.
class ReplicaGangs {
 public:
  explicit ReplicaGangs(const WorkloadKey& owner) : owner_(owner) {}

  void add(PodRecord& record, const std::string& suffix, const std::string& pod_set = {}) {
    const auto [item, added] = by_suffix_.try_emplace(suffix);
    GangSplit::Child& gang = item->second;
    if (added) {
      gang.key = {owner_.ns, owner_.name + '-' + suffix, WorkloadKey::Kind::PodGroup};
      gang.spec.pod_set = pod_set;
    }
    gang.pods.push_back(&record);
  }

  void move_into(GangSplit& split) {
    for (auto& [suffix, gang] : by_suffix_) split.children.push_back(std::move(gang));
  }

 private:
  const WorkloadKey& owner_;
  std::map<std::string, GangSplit::Child> by_suffix_;
};

}  // namespace

GangSplit split_by_replica_label(const WorkloadKey& owner, const PodRecords& pods,
                                 const std::string& label) {
  GangSplit split{.has_gang = false};
  ReplicaGangs gangs(owner);
  for (PodRecord* record : pods) {
    if (const std::string* number = record->pod.spec.labels.find(label)) {
      gangs.add(*record, *number);
    } else if (record->pod.live()) {
      split.add_single_pod(*record, {.blocker = Blocker{.message = "has no label " + label}});
    }
  }
  gangs.move_into(split);
  return split;
}

GangSplit split_by_listed_group(const WorkloadKey& owner, const PodRecords& pods) {
  GangSplit split{.has_gang = false};
  ReplicaGangs gangs(owner);
  for (PodRecord* record : pods) {
    const dialects::GroupLink& link = *record->pod.spec.common->link;
    gangs.add(*record, link.copy.empty() ? link.entry : link.entry + '-' + link.copy, link.entry);
  }
  gangs.move_into(split);
  return split;
}

}  // namespace muster::cache
