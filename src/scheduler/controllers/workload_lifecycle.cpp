#include "scheduler/controllers/workload_lifecycle.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/timing.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/controllers/workload_draft.h"
#include "scheduler/status/messages.h"

namespace muster::controllers {
namespace {

using cache::FailedWrite;
using cache::WorkloadEntry;
using dialects::AdmissionCheckState;
using dialects::Phase;
using dialects::StopPolicy;

struct EvictionReason {
  std::string reason;
  std::string message;
  // It is the work's own doing, or the engine has asked the brake already.
  bool is_exempt = false;
};

EvictionReason exempt(EvictionReason eviction_reason) {
  eviction_reason.is_exempt = true;
  return eviction_reason;
}

bool has_just_failed(const WorkloadEntry& entry, FailedWrite::Kind write, Time now) {
  return entry.has_failed(write) && now < entry.failed_write->retry_at;
}

const char* preemption_reason(Eviction::Cause cause) {
  switch (cause) {
    case Eviction::Cause::Reclaim:
      return "InCohortReclamation";
    case Eviction::Cause::ReclaimWhileBorrowing:
      return "InCohortReclaimWhileBorrowing";
    case Eviction::Cause::Fairness:
      return "InCohortFairSharing";
    case Eviction::Cause::WithinQueue:
      return "InClusterQueue";
    case Eviction::Cause::Backfill:
      return "Backfill";
    case Eviction::Cause::Defragmentation:
      return "Defragmentation";
    case Eviction::Cause::UnhealthyNode:
      return "NodeFailures";
    default:
      return "Priority";
  }
}

class WorkloadLifecycle {
 public:
  WorkloadLifecycle(const WorkloadEntry& entry, const engine::Engine& engine,
                    const dialects::KueueQueues& book, const Settings& settings, Time now)
      : entry_(entry),
        record_(*entry.kueue_workload),
        job_(entry.job.get()),
        suspendable_(entry.suspendable()),
        engine_(engine),
        workload_(engine.workload(entry.id)),
        book_(book),
        route_(book.route(entry.key->ns, entry.queue)),
        settings_(settings),
        now_(now),
        change_{record_.metadata, record_.status} {}

  NextAction next(bool has_paid) {
    has_paid_ = has_paid;
    std::optional<dialects::AnyWrite> any_write = choose();
    if (!any_write && change_.status != record_.status) any_write = std::move(change_);
    return {std::move(any_write), next_deadline_, toll_, is_reprieved_};
  }

 private:
  // Each step returns a write of its own, or edits the status.
  std::optional<dialects::AnyWrite> choose() {
    if (record_.finished()) return std::nullopt;
    const Phase phase = cache::phase_of(entry_);
    // A group may get new pods in place of those that failed.
    if (phase == Phase::Succeeded || (phase == Phase::Failed && !cache::is_retriable(entry_))) {
      const bool succeeded = phase == Phase::Succeeded;
      set("Finished", true, succeeded ? "Succeeded" : "Failed",
          succeeded ? "has succeeded" : "has failed");
      return std::nullopt;
    }
    if (is_stuck_on_record()) return dialects::DeleteWorkload{record_.metadata};
    if (was_resumed_too_late()) return undo_resumption();
    if (!record_.status.admission) return engine_.admission(entry_.id) ? reserve() : wait();
    if (record_.evicted()) return wind_down();
    if (!entry_.recorded_admission()) return give_back_quota(now_, "has finished a step");
    if (is_scaled_to_nothing()) return dialects::DeleteWorkload{record_.metadata};
    if (const std::optional<EvictionReason> eviction_reason = grounds_for_eviction();
        eviction_reason && passes_brake(*eviction_reason))
      return evict(*eviction_reason);
    if (!record_.admitted()) return admit();
    if (entry_.is_dispatched) return follow_copy();
    if (suspendable_ && suspendable_->suspended) return job_ ? resume_job() : resume_framework();
    follow_pods();
    return std::nullopt;
  }

  // It has quota that it cannot use, and its status cannot be written to give that back.
  bool is_stuck_on_record() const {
    return entry_.has_failed(FailedWrite::Kind::KueueWorkload) && record_.status.admission &&
           (engine_.eviction(entry_.id) || !record_.admitted());
  }

  // The write may land after the eviction, and would leave its flavor's labels for good. A user
  // can edit only a template that is suspended and has no start time.
  bool was_resumed_too_late() const {
    return job_ && !record_.status.admission && record_.evicted() &&
           (!job_->suspended || job_->has_start_time) &&
           !dialects::same_scheduling_directives(job_->pods, record_.pod_sets.at(0).pods) &&
           !(entry_.failed_write->is_of_eviction() && now_ < entry_.failed_write->retry_at);
  }

  std::optional<dialects::AnyWrite> undo_resumption() const {
    if (!job_->suspended)
      return dialects::SetSuspended{job_->metadata, true, false, job_->endpoint};
    return edit_job(job_->parallelism);
  }

  std::optional<dialects::AnyWrite> wait() {
    dialects::WorkloadStatus& status = change_.status;
    if (record_.spec.active && record_.status.conditions.reason("Requeued") == "Deactivated") {
      set("Requeued", true, "Reactivated", "was reactivated");
      status.retries = 0;
      status.past_run_time = {};
    }
    if (status.requeue_at && is_due(*status.requeue_at)) {
      status.requeue_at.reset();
      set("Requeued", true, "BackoffFinished", "has waited out its backoff");
    }
    if (!workload_ || !entry_.queue_request()) return std::nullopt;
    const dialects::KueueWorkload draft = draft_kueue_workload(entry_, *workload_, book_);
    if (!workload_->blocker && !is_described(draft))
      return dialects::DeleteWorkload{record_.metadata};
    const dialects::KueueWorkload::EditableSpec editable_spec{draft.spec.queue, draft.spec.priority,
                                                              record_.spec.active};
    return editable_spec == record_.spec
               ? std::nullopt
               : std::optional<dialects::AnyWrite>(
                     dialects::PatchWorkloadSpec{record_.metadata, editable_spec});
  }

  bool is_described(const dialects::KueueWorkload& draft) const {
    return describes(record_, draft) && !cache::outgrows_kueue_workload(entry_, *workload_);
  }

  std::optional<dialects::AnyWrite> reserve() {
    if (!workload_ || entry_.awaits_dry_run) return std::nullopt;
    // An admission is recorded only against the pods that it is for.
    if (!is_described(draft_kueue_workload(entry_, *workload_, book_)))
      return dialects::DeleteWorkload{record_.metadata};
    Admission& admission = *(change_.status.admission = *engine_.admission(entry_.id));
    // Kueue's schema wants every pod set listed, those of other steps too.
    for (const dialects::PodSetSpec& set : record_.pod_sets) {
      if (!admission.find(set.name)) admission.pod_sets.push_back({set.name});
    }
    change_.sets_admission = true;
    change_.topology_assignments = spreads_of(entry_.id, engine_);
    set("QuotaReserved", true, "QuotaReserved", "has quota in the ClusterQueue " + admission.queue);
    for (const char* type : {"Evicted", "Preempted"}) {
      if (holds(type)) set(type, false, "QuotaReserved", "has quota again");
    }
    change_.status.checks.clear();
    for (const dialects::AdmissionCheckRule& rule : route_.checks) {
      if (applies(rule, admission))
        change_.status.checks.push_back({.name = rule.check, .since = now_});
    }
    change_.sets_checks = change_.status.checks != record_.status.checks;
    return admit();
  }

  std::optional<dialects::AnyWrite> admit() {
    // Its nodes came before its quota, so a check for capacity has nothing left to wait for.
    for (AdmissionCheckState& check : change_.status.checks) {
      if (check.state != AdmissionCheckState::State::Pending ||
          !book_.provisioning_config_of(check.name))
        continue;
      check = {check.name, AdmissionCheckState::State::Ready, "has its nodes", now_};
      change_.sets_checks = true;
    }
    const auto& checks = change_.status.checks;
    const auto open = std::ranges::find_if(checks, [](const AdmissionCheckState& one) {
      return one.state != AdmissionCheckState::State::Ready;
    });
    if (open != checks.end()) {
      set("Admitted", false, "UnsatisfiedAdmissionChecks",
          "waits for the admission check " + open->name);
    } else {
      set("Admitted", true, "Admitted", "is admitted");
      set("PodsReady", false, "WaitForStart", "waits for its pods to become ready");
    }
    return std::nullopt;
  }

  // It is admitted once its copy has started, and it is the worker that minds its pods.
  std::optional<dialects::AnyWrite> follow_copy() {
    if (suspendable_ && suspendable_->suspended)
      return dialects::SetSuspended{.object = suspendable_->metadata,
                                    .endpoint = suspendable_->endpoint};
    set("PodsReady", true, "Started", "has its pods in another cluster");
    return std::nullopt;
  }

  dialects::AnyWrite resume_framework() const {
    dialects::SetSuspended change{.object = suspendable_->metadata,
                                  .endpoint = suspendable_->endpoint};
    for (const dialects::Role& role : entry_.framework->roles) {
      if (!settings_.is_own_scheduler_name(role.pods.common->scheduler) &&
          !role.pods.common->has_admission_gate && role.takes_gate())
        change.gated.push_back(role);
    }
    return change;
  }

  dialects::AnyWrite resume_job() const {
    const PodSetAssignment& pod_set_assignment = record_.status.admission->pod_sets.at(0);
    dialects::EditJob edit =
        edit_job(job_->min_parallelism ? pod_set_assignment.pods : job_->parallelism);
    edit.edits = edits_for(record_, pod_set_assignment.pod_set, book_);
    edit.gates = !settings_.is_own_scheduler_name(job_->pods.common->scheduler);
    edit.resumes = true;
    return edit;
  }

  dialects::EditJob edit_job(int parallelism) const {
    const bool follows = job_->completions_equal_parallelism && parallelism != job_->parallelism;
    return {.object = job_->metadata,
            .has_start_time = job_->has_start_time,
            .current = job_->pods,
            .original = record_.pod_sets.at(0).pods,
            .parallelism = parallelism,
            .completions = follows ? parallelism : job_->completions};
  }

  void follow_pods() {
    if (!workload_ && !entry_.gang_state) return;
    for (const PodSetAssignment& pod_set_assignment : record_.status.admission->pod_sets) {
      const int64_t left = workload_ ? workload_->root.size_of(pod_set_assignment.pod_set)
                                           .value_or(pod_set_assignment.pods)
                                     : 0;
      if (left < pod_set_assignment.pods)
        change_.status.reclaimable[pod_set_assignment.pod_set] =
            static_cast<int>(pod_set_assignment.pods - left);
    }
    // Once the minimum has succeeded, the pods that are left cannot hold anything up.
    if (!workload_ && entry_.child_pods.empty()) return;
    bool ready = true;
    const auto heed = [&](const Member& member) {
      ready &= member.pod == PodId::None ? member.late : entry_.pods.at(member.pod)->pod.ready;
    };
    if (workload_) workload_->root.for_each_member(heed);
    const bool has_started = record_.has_started();
    if (ready && !holds("PodsReady"))
      set("PodsReady", true, has_started ? "Recovered" : "Started", "has all its pods ready");
    if (!ready && has_started)
      set("PodsReady", false, "WaitForRecovery", "has pods that are not ready");
  }

  bool passes_brake(const EvictionReason& eviction_reason) {
    const bool runs = entry_.is_dispatched ? record_.admitted() : entry_.has_live_pods();
    if (eviction_reason.is_exempt || !runs) return true;
    const Amount eviction_cost = engine_.eviction_cost(entry_.id);
    is_reprieved_ = !engine_.brake().allows_eviction(has_paid_ ? 0 : eviction_cost);
    if (is_reprieved_) change_.status = record_.status;
    toll_ = is_reprieved_ ? 0 : eviction_cost;
    return !is_reprieved_;
  }

  std::optional<EvictionReason> grounds_for_eviction() {
    if (!record_.spec.active) return exempt({"Deactivated", "was deactivated"});
    if (entry_.is_dispatched && holds("PodsReady") && suspendable_ && suspendable_->suspended)
      return exempt({"Deactivated", kSuspendedByHand});
    if (const std::optional<Duration> limit = cache::time_limit_of(entry_);
        limit && has_run_for(*limit)) {
      return exempt(
          {"Deactivated", "ran for its maximum execution time of " + format_duration(*limit)});
    }
    if (const Eviction* eviction = engine_.eviction(entry_.id)) return exempt(follow(*eviction));
    if (cannot_start()) return exempt(back_off(entry_.failed_write->message, "FailedToStart"));
    const auto stops = [&](StopPolicy stop) {
      return stop == StopPolicy::HoldAndDrain || (stop == StopPolicy::Hold && !record_.admitted());
    };
    if (stops(route_.cluster_stop))
      return EvictionReason{"ClusterQueueStopped", "was in a ClusterQueue that was stopped"};
    if (stops(route_.local_stop))
      return EvictionReason{"LocalQueueStopped", "was in a LocalQueue that was stopped"};
    if (std::optional<EvictionReason> eviction_reason = grounds_in_checks()) return eviction_reason;
    if (is_resized()) return EvictionReason{"OutOfSync", "was given another number of pods"};
    if (workload_ && cache::outgrows_kueue_workload(entry_, *workload_))
      return EvictionReason{"OutOfSync", "has pods that its quota was not given for"};
    if (cache::has_lost_all_pods(entry_)) return exempt({"NodeFailures", "lost all its pods"});
    return record_.admitted() ? grounds_in_time() : std::nullopt;
  }

  // A gang of which some pods run is left to the timeout for broken gangs.
  bool cannot_start() const {
    const auto runs = [](const auto& entry) { return entry.second->running(); };
    if (has_just_failed(entry_, FailedWrite::Kind::Start, now_))
      return std::ranges::none_of(entry_.pods, runs);
    return has_just_failed(entry_, FailedWrite::Kind::Resume, now_) && suspendable_ &&
           suspendable_->suspended;
  }

  EvictionReason follow(const Eviction& eviction) {
    std::string message = status::describe(eviction);
    if (eviction.cause == Eviction::Cause::PartialGangTimeout) return breakage(std::move(message));
    if (eviction.cause == Eviction::Cause::CannotStart) return back_off(std::move(message));
    if (eviction.is_release()) return {"NodeFailures", std::move(message)};
    set("Preempted", true, preemption_reason(eviction.cause), message);
    return {"Preempted", std::move(message)};
  }

  std::optional<EvictionReason> grounds_in_checks() {
    for (const AdmissionCheckState& check : record_.status.checks) {
      const std::string cause =
          fmt::format("by the admission check {}: {}", check.name, check.message);
      if (check.state == AdmissionCheckState::State::Rejected)
        return EvictionReason{"Deactivated", "was rejected " + cause};
      if (check.state != AdmissionCheckState::State::Retry) continue;
      if (check.requeue_after > Duration::zero())
        change_.status.requeue_at = now_ + check.requeue_after;
      return EvictionReason{"AdmissionCheck", "was sent back " + cause, entry_.is_dispatched};
    }
    if (entry_.is_dispatched && record_.status.cluster.empty() && !book_.dispatch_check(record_))
      return EvictionReason{"AdmissionCheck", "has no admission check that would dispatch it"};
    return std::nullopt;
  }

  bool has_run_for(Duration time) {
    const dialects::WorkloadStatus& status = record_.status;
    return record_.admitted() &&
           is_due(status.conditions.find("Admitted")->since + time - status.past_run_time);
  }

  bool is_scaled_to_nothing() const {
    const dialects::FrameworkJob* framework = entry_.framework.get();
    return framework && framework->error.empty() &&
           (framework->gang == dialects::GangMode::None ||
            std::ranges::none_of(framework->roles, &dialects::Role::minimum));
  }

  bool is_resized() const {
    if (const dialects::FrameworkJob* framework = entry_.framework.get();
        framework && !framework->resizes) {
      return std::ranges::any_of(framework->roles, [&](const dialects::Role& role) {
        const auto set =
            std::ranges::find(record_.pod_sets, role.name, &dialects::PodSetSpec::name);
        return set != record_.pod_sets.end() && set->count != role.minimum;
      });
    }
    if (!job_ || job_->queue_request.elastic || record_.pod_sets.size() != 1 ||
        record_.status.admission->pod_sets.size() != 1)
      return false;
    const int64_t pods = job_->pods_when_running(0);
    return pods != record_.pod_sets[0].count && pods != record_.status.admission->pod_sets[0].pods;
  }

  std::optional<EvictionReason> grounds_in_time() {
    const dialects::Conditions& conditions = record_.status.conditions;
    const Time admitted = conditions.find("Admitted")->since;
    for (const auto& [id, member] : entry_.pods) {
      const dialects::Pod& pod = member->pod;
      if (member->waiting() && !pod.handed_node.empty() &&
          is_due(std::max(admitted, pod.metadata.created) + settings_.gang_timeout)) {
        return breakage(fmt::format("had a pod that {} did not bind to {}",
                                    pod.spec.common->scheduler, pod.handed_node));
      }
    }
    const dialects::Condition* ready = conditions.find("PodsReady");
    if (!ready || ready->is_true) return std::nullopt;
    const bool recovers = ready->reason == "WaitForRecovery";
    if (recovers && job_ && job_->has_independent_pods() && cache::is_running_sweep(entry_))
      return std::nullopt;
    const std::optional<Duration> timeout =
        recovers ? settings_.readiness.recovery_timeout : settings_.readiness.timeout;
    if (!timeout || !is_due((recovers ? ready->since : admitted) + *timeout)) return std::nullopt;
    return back_off("did not have all its pods ready within " + format_duration(*timeout));
  }

  // A gang that has run is tried again at once, and one that has not may well fail again.
  EvictionReason breakage(std::string message) {
    if (record_.status.conditions.reason("PodsReady") == "WaitForStart")
      return back_off(std::move(message));
    return {"NodeFailures", std::move(message)};
  }

  EvictionReason back_off(std::string message, const char* reason = "PodsReadyTimeout") {
    const ReadinessSettings& readiness = settings_.readiness;
    const int retries = change_.status.retries++;
    if (readiness.max_retries && retries >= readiness.max_retries) {
      return {"Deactivated", std::move(message) + ", and has no retries left"};
    }
    change_.status.requeue_at =
        now_ + std::min(readiness.base_backoff * (int64_t{1} << std::min(retries, 20)),
                        readiness.max_backoff);
    return {reason, std::move(message)};
  }

  std::optional<dialects::AnyWrite> evict(const EvictionReason& eviction_reason) {
    set("Evicted", true, eviction_reason.reason, eviction_reason.message);
    ++change_.status.evictions[eviction_reason.reason];
    // The record of the intent, so that a restart still deactivates it.
    const bool is_ours = eviction_reason.reason == "Deactivated" && record_.spec.active;
    set("Requeued", false, is_ours ? "DeactivationTarget" : eviction_reason.reason,
        eviction_reason.message);
    return std::nullopt;
  }

  // The releaser stops the pods. The quota is given back when none is left.
  std::optional<dialects::AnyWrite> wind_down() {
    const dialects::Conditions& conditions = record_.status.conditions;
    if (conditions.reason("Requeued") == "DeactivationTarget" && record_.spec.active) {
      return set_active(record_, false);
    }
    const auto runs_with_it = [](const auto& entry) {
      return entry.second->running() && entry.second->entry->adds_to_gang();
    };
    const bool is_users = conditions.find("Evicted")->message == kSuspendedByHand;
    // Otherwise its controller makes new pods, which wait.
    const bool is_stopped = suspendable_ && !entry_.failed_write->is_of_eviction();
    if ((is_stopped && !suspendable_->suspended && !is_users) ||
        (entry_.is_dispatched && !record_.status.cluster.empty()) ||
        std::ranges::any_of(entry_.child_pods, runs_with_it) ||
        std::ranges::any_of(entry_.pods, [&](const auto& entry) {
          return entry.second->pod.live() && (is_stopped || engine_.is_placed(entry.first));
        })) {
      return std::nullopt;
    }
    if (job_ && (is_stopped || job_->suspended) && !entry_.has_failed(FailedWrite::Kind::Restore)) {
      const int granted = record_.status.admission->pod_sets.at(0).pods;
      const bool was_cut = job_->min_parallelism && job_->parallelism == granted;
      dialects::EditJob edit = edit_job(was_cut ? record_.pod_sets.at(0).count : job_->parallelism);
      if (edit.parallelism != job_->parallelism ||
          !dialects::same_scheduling_directives(edit.current, edit.original))
        return edit;
    }

    const dialects::Condition& evicted = *conditions.find("Evicted");
    give_back_quota(evicted.since, evicted.message);
    set("Requeued", !change_.status.requeue_at && evicted.reason != "Deactivated", evicted.reason,
        evicted.message);
    return std::nullopt;
  }

  std::optional<dialects::AnyWrite> give_back_quota(Time end_of_run, const std::string& cause) {
    dialects::WorkloadStatus& status = change_.status;
    if (record_.admitted()) {
      status.past_run_time +=
          std::max(Duration::zero(), end_of_run - status.conditions.find("Admitted")->since);
    }
    status.admission.reset();
    status.reclaimable.clear();
    change_.sets_admission = true;
    change_.sets_checks = !status.checks.empty();
    for (AdmissionCheckState& check : status.checks) check = {.name = check.name, .since = now_};
    set("QuotaReserved", false, "PendingEvaluation", cause);
    set("Admitted", false, "NoReservation", "has no quota");
    set("PodsReady", false, "WaitForStart", "has no pods");
    return std::nullopt;
  }

  bool holds(std::string_view type) const { return record_.status.conditions.is_true(type); }

  void set(std::string type, bool holds, std::string reason, std::string message) {
    if (holds && !change_.status.conditions.is_true(type))
      change_.conditions_made_true.push_back(type);
    change_.status.conditions.set(
        {std::move(type), holds, std::move(reason), std::move(message), now_});
  }

  bool is_due(Time time) {
    if (time > now_) next_deadline_ = std::min(next_deadline_, time);
    return time <= now_;
  }

  const WorkloadEntry& entry_;
  const dialects::KueueWorkload& record_;
  const dialects::Job* job_;
  const dialects::OwnerObject* suspendable_;
  const engine::Engine& engine_;
  const Workload* workload_;
  const dialects::KueueQueues& book_;
  const dialects::QueueRoute route_;
  const Settings& settings_;
  Time now_;
  dialects::SetWorkloadStatus change_;
  Time next_deadline_ = kNever;
  Amount toll_ = 0;
  bool has_paid_ = false;
  bool is_reprieved_ = false;
};

bool names_another_scheduler(const WorkloadEntry& entry, const Settings& settings) {
  if (entry.job) return !settings.is_own_scheduler_name(entry.job->pods.common->scheduler);
  return std::ranges::any_of(entry.framework->roles, [&](const dialects::Role& role) {
    return !settings.is_own_scheduler_name(role.pods.common->scheduler);
  });
}

// Work that has no quota must be suspended, unless Muster itself would bind its pods. With no
// webhook another scheduler would start it, and dispatched work would seem to run.
std::optional<dialects::AnyWrite> hold_back(const WorkloadEntry& entry, const Settings& settings) {
  const dialects::OwnerObject* owner = entry.suspendable();
  if (!owner || owner->suspended) return std::nullopt;
  if (const dialects::Condition* cause = cache::deactivation_of(entry);
      cause && cause->message == kSuspendedByHand) {
    return set_active(*entry.kueue_workload, true);
  }
  if (!entry.is_dispatched && !names_another_scheduler(entry, settings)) return std::nullopt;
  return dialects::SetSuspended{owner->metadata, true, false, owner->endpoint};
}

bool lacks_pods(const WorkloadEntry& entry) {
  if (entry.job || entry.framework) return false;
  if (entry.is_increment()) return entry.as_child->blocker.has_value();
  if (!entry.gang_state) {
    const dialects::PodGroupMembership& terms = *entry.first_pod().membership;
    return !terms.is_admitted_fast && std::ssize(entry.pods) < terms.total;
  }
  const std::optional<Blocker>& blocker = entry.gang_state->gang.blocker;
  return blocker && blocker->kind == Blocker::Kind::Incomplete;
}

}  // namespace

NextAction next_action(const WorkloadEntry& entry, const engine::Engine& engine,
                       const dialects::KueueQueues& book, const Settings& settings, Time now,
                       bool has_paid) {
  if (const dialects::OwnerObject* part = entry.owner_object(); entry.is_left_suspended)
    return {dialects::SetSuspended{.object = part->metadata, .endpoint = part->endpoint}};
  if (cache::has_unknown_owner(entry) || (entry.awaits_owner && !entry.kueue_workload)) return {};
  for (const dialects::KueueWorkload& workload : entry.kueue_workloads) {
    if (&workload != entry.kueue_workload && !workload.metadata.deleting)
      return {dialects::DeleteWorkload{workload.metadata}};
  }
  const Workload* workload = engine.workload(entry.id);
  if (!entry.uses_kueue_workload()) return {};
  if (workload && workload->queue_binding && !engine.admission(entry.id) &&
      !has_just_failed(entry, FailedWrite::Kind::Suspend, now)) {
    if (std::optional<dialects::AnyWrite> any_write = hold_back(entry, settings))
      return {std::move(any_write)};
  }
  if (entry.kueue_workload) {
    const dialects::KueueWorkload& record = *entry.kueue_workload;
    const bool is_whole = record.error.empty() && !record.pod_sets.empty() &&
                          (!record.status.admission || !record.status.admission->pod_sets.empty());
    return is_whole ? WorkloadLifecycle(entry, engine, book, settings, now).next(has_paid)
                    : NextAction{};
  }
  if (!workload || !workload->queue_binding) return {};
  dialects::KueueWorkload draft = draft_kueue_workload(entry, *workload, book);
  const auto has_template = [](const dialects::PodSetSpec& set) {
    return set.pods.source != nullptr;
  };
  if ((lacks_pods(entry) && !engine.admission(entry.id)) || draft.pod_sets.empty() ||
      draft.owners.empty() || !std::ranges::all_of(draft.pod_sets, has_template)) {
    return {};
  }
  return {dialects::CreateWorkload{draft.metadata, std::move(draft)}};
}

}  // namespace muster::controllers
