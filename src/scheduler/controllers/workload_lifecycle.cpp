#include "scheduler/controllers/workload_lifecycle.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "dialects/kueue/recorded_eviction.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/controllers/eviction_rules.h"
#include "scheduler/controllers/workload_draft.h"
#include "scheduler/controllers/workload_status_editor.h"

namespace muster::controllers {
namespace {

using cache::FailedWrite;
using cache::WorkloadEntry;

// Picks the next transition of an existing Kueue Workload. A step either returns a write to another
// object or to the Workload's spec, or edits the status.
class WorkloadLifecycle {
 public:
  WorkloadLifecycle(const WorkloadEntry& entry, const engine::Engine& engine,
                    const dialects::KueueQueues& queues, const Settings& settings, Time now,
                    bool is_eviction_counted)
      : entry_(entry),
        owner_(*entry.owner),
        stored_(*entry.kueue_workload),
        engine_(engine),
        workload_(engine.workload(entry.id)),
        queues_(queues),
        settings_(settings),
        now_(now),
        is_eviction_counted_(is_eviction_counted),
        status_(stored_, now) {}

  NextAction next() {
    next_.action = step();
    if (!next_.action) next_.action = status_.take_write();
    return std::move(next_);
  }

 private:
  using OptionalWrite = std::optional<dialects::AnyWrite>;

  OptionalWrite step() {
    if (stored_.finished() || finish_if_ended()) return std::nullopt;
    if (is_stuck_with_quota()) return delete_workload();
    if (!stored_.status.admission) {
      if (OptionalWrite write = undo_late_resume()) return write;
      return engine_.admission(entry_.id) ? reserve_quota() : while_pending();
    }
    if (stored_.evicted()) return while_evicted();
    if (!entry_.recorded_admission()) {
      status_.release_quota(now_, "has finished a step");
      return std::nullopt;
    }
    if (owner_.traits().is_scaled_to_zero) return delete_workload();
    if (evict_if_due()) return std::nullopt;
    if (stored_.admitted()) return while_admitted();
    status_.admit_if_checked(queues_);
    return std::nullopt;
  }

  bool finish_if_ended() {
    const dialects::Phase phase = cache::phase_of(entry_);
    const bool succeeded = phase == dialects::Phase::Succeeded;
    // A group may get other pods in place of those that failed.
    const bool failed = phase == dialects::Phase::Failed && !cache::is_retriable(entry_);
    if (succeeded || failed) status_.finish(succeeded);
    return succeeded || failed;
  }

  // The workload has quota that it cannot use, and writes to its status fail. Only deleting the
  // Workload releases that quota.
  bool is_stuck_with_quota() const {
    return entry_.has_failed(FailedWrite::Kind::KueueWorkload) && stored_.status.admission &&
           (engine_.eviction(entry_.id) || !stored_.admitted());
  }

  OptionalWrite delete_workload() const { return dialects::DeleteWorkload{stored_.metadata}; }

  OptionalWrite undo_late_resume() const {
    const bool must_wait =
        entry_.failed_write->is_of_eviction() && now_ < entry_.failed_write->retry_at;
    return stored_.evicted() && !must_wait ? owner_.undo_late_resume(stored_) : std::nullopt;
  }

  // Keeps a pending Workload in step with its owner. Pod sets cannot be edited, so a Workload with
  // other pod sets is deleted and created again.
  OptionalWrite while_pending() {
    if (stored_.spec.active && stored_.status.conditions.reason("Requeued") == "Deactivated")
      status_.reactivate();
    if (const std::optional<Time> requeue_at = stored_.status.requeue_at; requeue_at > now_) {
      next_.next_deadline = *requeue_at;
    } else if (requeue_at) {
      status_.end_backoff();
    }
    if (!workload_ || !entry_.queue_request()) return std::nullopt;
    const dialects::KueueWorkload draft = draft_kueue_workload(entry_, *workload_, queues_);
    if (!workload_->blocker && !matches(draft)) return delete_workload();
    const dialects::KueueWorkload::EditableSpec spec{draft.spec.queue, draft.spec.priority,
                                                     stored_.spec.active};
    if (spec == stored_.spec) return std::nullopt;
    return dialects::PatchWorkloadSpec{stored_.metadata, spec};
  }

  bool matches(const dialects::KueueWorkload& draft) const {
    return describes(stored_, draft) && !cache::outgrows_kueue_workload(entry_, *workload_);
  }

  OptionalWrite reserve_quota() {
    if (!workload_ || entry_.awaits_dry_run) return std::nullopt;
    // An admission is recorded only in a Workload that describes the admitted pods.
    if (!matches(draft_kueue_workload(entry_, *workload_, queues_))) return delete_workload();
    status_.reserve_quota(*engine_.admission(entry_.id),
                          topology_assignments_of(entry_.id, engine_),
                          queues_.route(entry_.key->ns, entry_.queue).checks);
    status_.admit_if_checked(queues_);
    return std::nullopt;
  }

  // Returns whether an eviction has begun. The brake may defer the eviction of work that runs.
  bool evict_if_due() {
    EvictionRules rules(entry_, engine_, queues_, settings_.readiness, settings_.gang_timeout,
                        now_);
    const std::optional<EvictionReason> eviction = rules.find();
    next_.next_deadline = rules.next_deadline();
    if (!eviction) return false;
    const bool runs = entry_.is_dispatched ? stored_.admitted() : entry_.has_live_pods();
    if (runs && !eviction->is_exempt) {
      const Amount cost = engine_.eviction_cost(entry_.id);
      next_.is_eviction_deferred =
          !engine_.brake().allows_eviction(is_eviction_counted_ ? 0 : cost);
      if (next_.is_eviction_deferred) return false;
      next_.eviction_cost = cost;
    }
    status_.evict(*eviction);
    return true;
  }

  // A dispatched workload is admitted once its copy has started, and the worker watches its pods.
  OptionalWrite while_admitted() {
    if (owner_.is_suspended()) return entry_.is_dispatched ? owner_.set_suspended(false) : resume();
    if (entry_.is_dispatched) {
      status_.set_started_in_worker();
    } else if (workload_ || entry_.gang_state) {
      report_reclaimable_pods();
      report_readiness();
    }
    return std::nullopt;
  }

  dialects::AnyWrite resume() const {
    std::vector<dialects::PodEdits> edits;
    for (const PodSetAssignment& assignment : stored_.status.admission->pod_sets)
      edits.push_back(edits_for(stored_, assignment.pod_set, queues_));
    return owner_.resume(stored_, edits, settings_);
  }

  void report_reclaimable_pods() {
    for (const PodSetAssignment& assignment : stored_.status.admission->pod_sets) {
      const int64_t left =
          workload_ ? workload_->root.size_of(assignment.pod_set).value_or(assignment.pods) : 0;
      if (left < assignment.pods)
        status_.set_reclaimable(assignment.pod_set, static_cast<int>(assignment.pods - left));
    }
  }

  // Once the minimum has succeeded, the workload counts as ready for as long as increments run.
  void report_readiness() {
    if (!workload_ && entry_.child_pods.empty()) return;
    bool are_ready = true;
    const auto check = [&](const Member& member) {
      are_ready &= member.pod == PodId::None ? member.late : entry_.pods.at(member.pod)->pod.ready;
    };
    if (workload_) workload_->root.for_each_member(check);
    status_.set_pods_ready(are_ready);
  }

  // The Evictor stops the pods. Then the owner's template is restored, and the quota is released.
  OptionalWrite while_evicted() {
    if (stored_.status.conditions.reason("Requeued") == "DeactivationTarget" && stored_.spec.active)
      return set_active(stored_, false);
    // An owner that cannot be suspended creates more pods, which wait for the next admission.
    const bool gets_suspended = owner_.is_suspendable() && !entry_.failed_write->is_of_eviction();
    if (!has_stopped(gets_suspended)) return std::nullopt;
    if ((gets_suspended || owner_.is_suspended()) &&
        !entry_.has_failed(FailedWrite::Kind::Restore)) {
      if (OptionalWrite write = owner_.restore(stored_)) return write;
    }
    status_.finish_eviction();
    return std::nullopt;
  }

  bool has_stopped(bool gets_suspended) const {
    if (gets_suspended && !owner_.is_suspended() && !dialects::was_suspended_by_user(stored_))
      return false;
    if (entry_.is_dispatched && !stored_.status.cluster.empty()) return false;
    const auto is_running_increment = [](const auto& item) {
      return item.second->running() && item.second->entry->adds_to_gang();
    };
    const auto must_go = [&](const auto& item) {
      return item.second->pod.live() && (gets_suspended || engine_.is_placed(item.first));
    };
    return std::ranges::none_of(entry_.child_pods, is_running_increment) &&
           std::ranges::none_of(entry_.pods, must_go);
  }

  const WorkloadEntry& entry_;
  const cache::WorkloadOwner& owner_;
  const dialects::KueueWorkload& stored_;
  const engine::Engine& engine_;
  const Workload* workload_;  // the engine's; null if it has none
  const dialects::KueueQueues& queues_;
  const Settings& settings_;
  Time now_;
  bool is_eviction_counted_;
  WorkloadStatusEditor status_;
  NextAction next_;
};

// An owner without quota must be suspended, unless Muster itself would bind its pods. Otherwise
// another scheduler would start it if no webhook is installed, and dispatched work would seem to
// run.
std::optional<dialects::AnyWrite> hold_back(const WorkloadEntry& entry, const Settings& settings) {
  const cache::WorkloadOwner& owner = *entry.owner;
  if (!owner.is_suspendable() || owner.is_suspended()) return std::nullopt;
  // The user who suspended dispatched work has resumed it.
  if (cache::deactivation_of(entry) && dialects::was_suspended_by_user(*entry.kueue_workload))
    return set_active(*entry.kueue_workload, true);
  if (!entry.is_dispatched && !owner.names_another_scheduler(settings)) return std::nullopt;
  return owner.set_suspended(true);
}

// Whether pods are missing that a Workload would have to describe, for lack of templates.
bool lacks_pods(const WorkloadEntry& entry) {
  if (entry.owner->traits().has_templates) return false;
  if (entry.is_increment()) return entry.as_child->blocker.has_value();
  if (!entry.gang_state) {
    const dialects::PodGroupMembership& membership = *entry.first_pod().membership;
    return !membership.is_admitted_fast && std::ssize(entry.pods) < membership.total;
  }
  const std::optional<Blocker>& blocker = entry.gang_state->gang.blocker;
  return blocker && blocker->kind == Blocker::Kind::Incomplete;
}

std::optional<dialects::AnyWrite> create_workload(const WorkloadEntry& entry,
                                                  const Workload& workload,
                                                  const dialects::KueueQueues& queues) {
  dialects::KueueWorkload draft = draft_kueue_workload(entry, workload, queues);
  const auto has_template = [](const dialects::PodSetSpec& set) {
    return set.pods.source != nullptr;
  };
  if (draft.pod_sets.empty() || draft.owners.empty() ||
      !std::ranges::all_of(draft.pod_sets, has_template))
    return std::nullopt;
  return dialects::CreateWorkload{draft.metadata, std::move(draft)};
}

bool is_usable(const dialects::KueueWorkload& workload) {
  const std::optional<Admission>& admission = workload.status.admission;
  return workload.error.empty() && !workload.pod_sets.empty() &&
         (!admission || !admission->pod_sets.empty());
}

}  // namespace

NextAction next_action(const WorkloadEntry& entry, const engine::Engine& engine,
                       const dialects::KueueQueues& queues, const Settings& settings, Time now,
                       bool is_eviction_counted) {
  if (entry.is_left_suspended) return {entry.owner->set_suspended(false)};
  if (cache::has_unknown_owner(entry) || (entry.awaits_owner && !entry.kueue_workload)) return {};
  for (const dialects::KueueWorkload& other : entry.kueue_workloads) {
    if (&other != entry.kueue_workload && !other.metadata.deleting)
      return {dialects::DeleteWorkload{other.metadata}};
  }
  if (!entry.uses_kueue_workload()) return {};

  const Workload* workload = engine.workload(entry.id);
  const bool is_queued = workload && workload->queue_binding;
  const bool has_quota = engine.admission(entry.id) != nullptr;
  if (is_queued && !has_quota && !entry.is_backing_off(FailedWrite::Kind::Suspend, now)) {
    if (std::optional<dialects::AnyWrite> write = hold_back(entry, settings))
      return {std::move(write)};
  }
  if (entry.kueue_workload) {
    if (!is_usable(*entry.kueue_workload)) return {};
    return WorkloadLifecycle(entry, engine, queues, settings, now, is_eviction_counted).next();
  }
  if (!is_queued || (!has_quota && lacks_pods(entry))) return {};
  return {create_workload(entry, *workload, queues)};
}

}  // namespace muster::controllers
