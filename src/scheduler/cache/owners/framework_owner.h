#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dialects/frameworks/framework_job.h"
#include "scheduler/cache/owners/workload_owner.h"

namespace muster::cache {

// An object with one pod template for each role: a JobSet, a RayJob, a Deployment or any other kind
// that has a description. A Spark driver pod and a YuniKorn application are presented as one too.
class FrameworkOwner final : public WorkloadOwner {
 public:
  explicit FrameworkOwner(dialects::FrameworkJob framework);

  const dialects::OwnerObject* object() const override { return &framework_; }
  const std::string* status_message() const override;
  bool is_run_by_us(const Settings& settings) const override;

  std::span<const dialects::Role> roles() const override { return framework_.roles; }
  dialects::Pod new_pod(const dialects::Role& role) const override;
  void add_name_label(dialects::Pod& pod) const override;
  Labels pod_labels() const override;
  std::vector<const dialects::PodTemplate*> templates_of(const dialects::Pod& pod) const override;
  bool is_helper(const Labels& pod_labels) const override;
  bool names_scheduler(const Settings& settings) const override;
  bool defers_to_pod_group() const override;

  std::vector<PodsOfShape> declared_pods(const WorkloadEntry& entry) const override;
  std::string describe_size(const WorkloadEntry& entry) const override;
  std::optional<Duration> deadline(const WorkloadEntry& entry) const override;

  bool needs_split(const WorkloadEntry& /*entry*/) const override { return true; }
  GangSplit split(WorkloadEntry& entry, const PodRecords& pods,
                  const SplitContext& context) const override;
  std::optional<PositionRange> positions_of(const WorkloadEntry& entry,
                                            const dialects::Pod& pod) const override;
  bool keeps_quorum(const dialects::Object& next) const override;

  bool may_get_default_queue(const Settings& settings) const override;
  std::vector<std::string> waived_resources(const WorkloadEntry& entry) const override;
  std::vector<dialects::PodSetSpec> pod_sets(const WorkloadEntry& entry,
                                             const Workload& workload) const override;
  bool is_resized(const dialects::KueueWorkload& admitted) const override;

  dialects::AnyWrite resume(const dialects::KueueWorkload& admitted,
                            std::span<const dialects::PodEdits> edits,
                            const Settings& settings) const override;

  Drain drain_safety(const WorkloadEntry& entry) const override;

 protected:
  TypedObject typed_object() const override { return &framework_; }

 private:
  dialects::FrameworkJob framework_;
};

}  // namespace muster::cache
