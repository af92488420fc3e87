#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dialects/kueue/workload.h"
#include "dialects/muster/history.h"
#include "dialects/queue_placement.h"
#include "model/workload.h"
#include "scheduler/cache/failed_write.h"
#include "scheduler/cache/gangs/child_workload.h"
#include "scheduler/cache/gangs/gang_state.h"
#include "scheduler/cache/owners/workload_owner.h"
#include "scheduler/cache/pod_record.h"
#include "scheduler/cache/workload_key.h"

namespace muster::cache {

// How far one run of a workload has come.
struct RunState {
  std::string uid = {};
  Time created = {};
  std::optional<dialects::RunOutcome> outcome = {};
  bool has_started = false;  // from then on its dependencies are met, even after an eviction
  Time last_start = kNever;
};

// A Job's pods that succeeded and were deleted. The Job's status may not count them yet.
struct CollectedPods {
  std::string job_uid = {};
  dialects::IndexSet indexes = {};
  int64_t pods = 0;
};

// The objects that make up one workload, as far as they have arrived, and what the cache derives
// from them.
struct WorkloadEntry {
  const WorkloadKey* key = nullptr;
  WorkloadId id = WorkloadId::None;

  // The owner, which is never null. A child workload that is a gang shares its parent's.
  std::shared_ptr<const WorkloadOwner> owner = no_owner();
  std::string owner_uid_in_engine = {};  // of the owner that the engine's workload was built from
  OwnerChain owner_chain = {};
  Time orphaned_at = kNever;  // since when an owner above this one has been missing
  bool had_owner = false;
  bool is_part = false;            // of another workload, which has the pods
  bool awaits_owner = false;       // the missing owner may still come
  bool is_left_suspended = false;  // a part that is suspended, though its parent has been resumed
  std::string owners_queue = {};   // for a gated cleanup Job, which names no queue itself

  // The pods.
  std::map<PodId, PodRecord*> pods = {};
  std::map<PodId, PodRecord*> child_pods = {};  // the owner's pods that are in child workloads
  int waiting_pods = 0;
  // Muster schedules the workload. Other Jobs have entries too, since a webhook may still hand
  // their pods to Muster.
  bool is_ours = false;
  std::unique_ptr<GangState> gang_state = {};    // set if the owner's pods are split
  std::unique_ptr<ChildWorkload> as_child = {};  // set if the entry is the result of a split
  // A group's deleted pods that have no replacement. No other object says how they ended.
  std::vector<PodRecord> deleted_pods = {};
  CopyOnWrite<CollectedPods> collected = {};
  std::vector<std::string> avoided_nodes = {};  // nodes that rejected one of the pods
  ProfileRef placeholder = {};                  // the profile of a Job's missing pods
  bool is_dirty = false;
  PodId stuck_pod = PodId::None;  // a pod that cannot end, and is not replaced until it has
  bool is_stuck = false;          // the workload cannot run without that pod's replacement

  // The queue and the admission.
  std::string queue = {};             // the LocalQueue
  bool needs_queue = false;           // a queue is required, and the workload names none
  bool is_dispatched = false;         // the workload is for another cluster, and gets no pods here
  bool is_dispatchable = false;       // it is dispatched, and no controller here would start it
  bool is_draft = false;              // the entry only serves a what-if question
  bool skips_kueue_workload = false;  // an increment that has quota without a Kueue Workload
  CopyOnWrite<dialects::QueuePlacement> queue_placement = {};  // in a Volcano or YuniKorn queue
  // When a part of a YuniKorn application first had capacity. Its timeout counts from then.
  Time could_start_at = kNever;
  std::vector<dialects::KueueWorkload> kueue_workloads = {};
  const dialects::KueueWorkload* kueue_workload = nullptr;  // the valid one; the rest are stale
  std::unique_ptr<PodRecord> template_pod = {};             // only for a queued Job
  std::vector<std::string> injected_resources = {};  // what admission webhooks add to the pods
  bool awaits_dry_run = false;                       // until then no admission may be recorded
  CopyOnWrite<FailedWrite> failed_write = {};
  RunState run_state = {};

  // Remembers a Job's pod that is being deleted, if it succeeded.
  void record_collected(const dialects::Pod& pod);
  void avoid_node(const std::string& node);

  bool is_single_pod_child() const { return as_child && key->kind == WorkloadKey::Kind::Pod; }
  bool is_increment() const { return as_child && as_child->increment; }
  bool adds_to_gang() const { return is_increment() && as_child->increment->has_gang; }
  bool is_application() const { return key->type == dialects::kApplicationType; }
  // Whether the workload lasts only as long as its pods do.
  bool is_group() const {
    return owner->traits().is_pod_group || key->kind == WorkloadKey::Kind::PodGroup ||
           is_application();
  }
  // The kind that users see.
  std::string kind_name() const;

  const dialects::Pod& first_pod() const { return pods.begin()->second->pod; }
  // The shape of a typical pod. The entry must have a pod, or be a Job.
  const PodShape& pod_shape() const;
  bool has_live_pods() const;
  bool has_running_pods() const;
  // Whether the owner will create more pods from its templates in this cluster.
  bool has_templates_in_use() const;

  // Whether the workload's quota, if it has any, is recorded in a Kueue Workload.
  bool uses_kueue_workload() const { return !queue_placement && !skips_kueue_workload; }
  bool has_failed(FailedWrite::Kind write) const {
    return failed_write && failed_write->kind == write;
  }
  // Whether such a write has failed, and is not yet due to be tried again.
  bool is_backing_off(FailedWrite::Kind write, Time now) const {
    return has_failed(write) && now < failed_write->retry_at;
  }

  // Each of these is null if there is no such thing.
  const dialects::OwnerObject* owner_object() const { return owner->object(); }
  const dialects::OwnerObject* suspendable() const;  // the owner's object, if it can be suspended
  const dialects::PodTemplate* sample_pod() const;   // the oldest pod, or else a template
  const dialects::ObjectMeta* metadata() const;      // the owner's, or else the first pod's
  const dialects::QueueRequest* queue_request() const;
  const Admission* recorded_admission() const;  // in the Kueue Workload, for the present step
  const std::string* user() const;

  // Those of the owner. If it has neither templates nor options, those of the first pod with any.
  const dialects::TimingOptions& timing_options() const;
};

}  // namespace muster::cache
