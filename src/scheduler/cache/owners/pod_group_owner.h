#pragma once

#include <optional>
#include <string>

#include "dialects/core/pod_group.h"
#include "scheduler/cache/owners/bare_pods_owner.h"

namespace muster::cache {

// A PodGroup of any API: Kubernetes', the coscheduling plugin's, Volcano's or Grove's. It adds a
// minimum and a structure to pods that others create, and is otherwise like bare pods.
class PodGroupOwner final : public BarePodsOwner {
 public:
  explicit PodGroupOwner(dialects::PodGroup group);

  const dialects::OwnerObject* object() const override { return &group_; }

  std::string describe_size(const WorkloadEntry& entry) const override;

  bool needs_split(const WorkloadEntry& /*entry*/) const override { return true; }
  GangSplit split(WorkloadEntry& entry, const PodRecords& pods,
                  const SplitContext& context) const override;
  std::optional<PositionRange> positions_of(const WorkloadEntry& entry,
                                            const dialects::Pod& pod) const override;
  bool keeps_quorum(const dialects::Object& next) const override;

 protected:
  TypedObject typed_object() const override { return &group_; }

 private:
  // Why the group cannot be split: it is invalid, or its chain of parents is broken.
  std::optional<Blocker> find_blocker(const WorkloadEntry& entry,
                                      const SplitContext& context) const;

  dialects::PodGroup group_;
};

}  // namespace muster::cache
