#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dialects/core/job.h"
#include "scheduler/cache/owners/workload_owner.h"

namespace muster::cache {

// A batch/v1 Job, presented as an owner with one role.
class BatchJobOwner final : public WorkloadOwner {
 public:
  explicit BatchJobOwner(dialects::Job job);

  const dialects::OwnerObject* object() const override { return &job_; }
  const std::string* status_message() const override;

  std::span<const dialects::Role> roles() const override { return {&role_, 1}; }
  dialects::Pod new_pod(const dialects::Role& role) const override;
  Labels pod_labels() const override { return job_.pods.labels; }
  std::vector<const dialects::PodTemplate*> templates_of(const dialects::Pod& pod) const override;

  std::vector<PodsOfShape> declared_pods(const WorkloadEntry& entry) const override;
  std::string describe_size(const WorkloadEntry& entry) const override;
  std::optional<Duration> deadline(const WorkloadEntry& entry) const override;

  bool starts_whole(const WorkloadEntry& entry) const override;
  bool needs_split(const WorkloadEntry& entry) const override;
  GangSplit split(WorkloadEntry& entry, const PodRecords& pods,
                  const SplitContext& context) const override;
  std::optional<PositionRange> positions_of(const WorkloadEntry& entry,
                                            const dialects::Pod& pod) const override;
  bool keeps_quorum(const dialects::Object& next) const override;

  bool may_get_default_queue(const Settings& settings) const override;
  std::vector<dialects::PodSetSpec> pod_sets(const WorkloadEntry& entry,
                                             const Workload& workload) const override;
  bool is_resized(const dialects::KueueWorkload& admitted) const override;

  dialects::AnyWrite resume(const dialects::KueueWorkload& admitted,
                            std::span<const dialects::PodEdits> edits,
                            const Settings& settings) const override;
  std::optional<dialects::AnyWrite> restore(const dialects::KueueWorkload& evicted) const override;
  std::optional<dialects::AnyWrite> undo_late_resume(
      const dialects::KueueWorkload& pending) const override;

  bool survives_evictions(size_t pods) const override;
  Drain drain_safety(const WorkloadEntry& entry) const override;

 protected:
  TypedObject typed_object() const override { return &job_; }

 private:
  // The write that gives the Job the template in its Workload, and this parallelism.
  dialects::EditJob reset_template(const dialects::KueueWorkload& workload, int parallelism) const;

  dialects::Job job_;
  dialects::Role role_;
};

}  // namespace muster::cache
