#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/cache/owners/workload_owner.h"

namespace muster::cache {

// Stands in for the owner of a single pod, or of pods grouped by Kueue's label. There is no object
// and no template, so every answer comes from the pods that exist.
class BarePodsOwner : public WorkloadOwner {
 public:
  explicit BarePodsOwner(const OwnerTraits& traits = {}) : WorkloadOwner(traits) {}

  const dialects::OwnerObject* object() const override { return nullptr; }

  dialects::Pod new_pod(const dialects::Role& role) const override;
  std::vector<const dialects::PodTemplate*> templates_of(const dialects::Pod& pod) const override;

  std::vector<PodsOfShape> declared_pods(const WorkloadEntry& entry) const override;
  std::string describe_size(const WorkloadEntry& entry) const override;
  std::optional<Duration> deadline(const WorkloadEntry& entry) const override;

  bool needs_split(const WorkloadEntry& /*entry*/) const override { return false; }
  GangSplit split(WorkloadEntry& entry, const PodRecords& pods,
                  const SplitContext& context) const override;
  std::optional<PositionRange> positions_of(const WorkloadEntry& entry,
                                            const dialects::Pod& pod) const override;
  bool keeps_quorum(const dialects::Object& /*next*/) const override { return false; }

  std::vector<dialects::PodSetSpec> pod_sets(const WorkloadEntry& entry,
                                             const Workload& workload) const override;

 protected:
  TypedObject typed_object() const override { return {}; }
};

}  // namespace muster::cache
