#include "control/lifecycle.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/timing.h"
#include "assembly/workloads.h"
#include "control/records.h"
#include "views/reason.h"

namespace muster::control {
namespace {

using assembly::Assembly;
using assembly::FailedWrite;
using dialects::CheckState;
using dialects::Phase;
using dialects::Stop;

struct Grounds {
  std::string reason;
  std::string message;
  // It is the work's own doing, or the engine has asked the brake already.
  bool is_exempt = false;
};

Grounds exempt(Grounds grounds) {
  grounds.is_exempt = true;
  return grounds;
}

bool has_just_failed(const Assembly& assembly, FailedWrite::Kind write, Time now) {
  return assembly.has_failed(write) && now < assembly.failed_write->retry_at;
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
    case Eviction::Cause::SickNode:
      return "NodeFailures";
    default:
      return "Priority";
  }
}

class Lifecycle {
 public:
  Lifecycle(const Assembly& assembly, const engine::Engine& engine, const assembly::QueueBook& book,
            const Settings& settings, Time now)
      : assembly_(assembly),
        record_(*assembly.record),
        job_(assembly.job.get()),
        suspendable_(assembly.suspendable()),
        engine_(engine),
        workload_(engine.workload(assembly.id)),
        book_(book),
        route_(book.route(assembly.identity->space, assembly.queue)),
        settings_(settings),
        now_(now),
        change_{record_.metadata, record_.status} {}

  Move next(bool has_paid) {
    has_paid_ = has_paid;
    std::optional<Action> action = choose();
    if (!action && change_.status != record_.status) action = std::move(change_);
    return {std::move(action), wake_, toll_, is_reprieved_};
  }

 private:
  // Each step returns a write of its own, or edits the status.
  std::optional<Action> choose() {
    if (record_.finished()) return std::nullopt;
    const Phase phase = assembly::phase_of(assembly_);
    // A group may get new pods in place of those that failed.
    if (phase == Phase::Succeeded ||
        (phase == Phase::Failed && !assembly::is_retriable(assembly_))) {
      const bool succeeded = phase == Phase::Succeeded;
      set("Finished", true, succeeded ? "Succeeded" : "Failed",
          succeeded ? "has succeeded" : "has failed");
      return std::nullopt;
    }
    if (is_stuck_on_record()) return DeleteWorkload{record_.metadata};
    if (was_resumed_too_late()) return undo_resumption();
    if (!record_.status.admission) return engine_.admission(assembly_.id) ? reserve() : wait();
    if (record_.evicted()) return wind_down();
    if (!assembly_.recorded_admission()) return give_back_quota(now_, "has finished a step");
    if (is_scaled_to_nothing()) return DeleteWorkload{record_.metadata};
    if (const std::optional<Grounds> grounds = grounds_for_eviction();
        grounds && passes_brake(*grounds))
      return evict(*grounds);
    if (!record_.admitted()) return admit();
    if (assembly_.is_dispatched) return follow_copy();
    if (suspendable_ && suspendable_->suspended) return job_ ? resume_job() : resume_framework();
    follow_pods();
    return std::nullopt;
  }

  // It has quota that it cannot use, and its status cannot be written to give that back.
  bool is_stuck_on_record() const {
    return assembly_.has_failed(FailedWrite::Kind::Record) && record_.status.admission &&
           (engine_.eviction(assembly_.id) || !record_.admitted());
  }

  // The write may land after the eviction, and would leave its flavor's labels for good. A user
  // can edit only a template that is suspended and has no start time.
  bool was_resumed_too_late() const {
    return job_ && !record_.status.admission && record_.evicted() &&
           (!job_->suspended || job_->has_start_time) &&
           !dialects::same_placing(job_->pods, record_.pod_sets.at(0).pods) &&
           !(assembly_.failed_write->is_of_eviction() && now_ < assembly_.failed_write->retry_at);
  }

  std::optional<Action> undo_resumption() const {
    if (!job_->suspended) return SetSuspended{job_->metadata, true, false, job_->endpoint};
    return edit_job(job_->parallelism);
  }

  std::optional<Action> wait() {
    dialects::WorkloadStatus& status = change_.status;
    if (record_.terms.active && record_.status.conditions.reason("Requeued") == "Deactivated") {
      set("Requeued", true, "Reactivated", "was reactivated");
      status.retries = 0;
      status.past_run_time = {};
    }
    if (status.requeue_at && is_due(*status.requeue_at)) {
      status.requeue_at.reset();
      set("Requeued", true, "BackoffFinished", "has waited out its backoff");
    }
    if (!workload_ || !assembly_.queueing()) return std::nullopt;
    const dialects::WorkloadObject draft = draft_record(assembly_, *workload_, book_);
    if (!workload_->blocker && !is_described(draft)) return DeleteWorkload{record_.metadata};
    const dialects::WorkloadObject::Terms terms{draft.terms.queue, draft.terms.priority,
                                                record_.terms.active};
    return terms == record_.terms ? std::nullopt
                                  : std::optional<Action>(SetTerms{record_.metadata, terms});
  }

  bool is_described(const dialects::WorkloadObject& draft) const {
    return describes(record_, draft) && !assembly::outgrows_record(assembly_, *workload_);
  }

  std::optional<Action> reserve() {
    if (!workload_ || assembly_.awaits_dry_run) return std::nullopt;
    // An admission is recorded only against the pods that it is for.
    if (!is_described(draft_record(assembly_, *workload_, book_)))
      return DeleteWorkload{record_.metadata};
    Admission& admission = *(change_.status.admission = *engine_.admission(assembly_.id));
    // Kueue's schema wants every pod set listed, those of other steps too.
    for (const dialects::PodSetSpec& set : record_.pod_sets) {
      if (!admission.find(set.name)) admission.pod_sets.push_back({set.name});
    }
    change_.sets_admission = true;
    change_.spreads = spreads_of(assembly_.id, engine_);
    set("QuotaReserved", true, "QuotaReserved", "has quota in the ClusterQueue " + admission.queue);
    for (const char* type : {"Evicted", "Preempted"}) {
      if (holds(type)) set(type, false, "QuotaReserved", "has quota again");
    }
    change_.status.checks.clear();
    for (const dialects::CheckRule& rule : route_.checks) {
      if (applies(rule, admission))
        change_.status.checks.push_back({.name = rule.check, .since = now_});
    }
    change_.sets_checks = change_.status.checks != record_.status.checks;
    return admit();
  }

  std::optional<Action> admit() {
    // Its nodes came before its quota, so a check for capacity has nothing left to wait for.
    for (CheckState& check : change_.status.checks) {
      if (check.state != CheckState::State::Pending || !book_.provisioning_of(check.name)) continue;
      check = {check.name, CheckState::State::Ready, "has its nodes", now_};
      change_.sets_checks = true;
    }
    const auto& checks = change_.status.checks;
    const auto open = std::ranges::find_if(
        checks, [](const CheckState& one) { return one.state != CheckState::State::Ready; });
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
  std::optional<Action> follow_copy() {
    if (suspendable_ && suspendable_->suspended)
      return SetSuspended{.object = suspendable_->metadata, .endpoint = suspendable_->endpoint};
    set("PodsReady", true, "Started", "has its pods in another cluster");
    return std::nullopt;
  }

  Action resume_framework() const {
    SetSuspended change{.object = suspendable_->metadata, .endpoint = suspendable_->endpoint};
    for (const dialects::Role& role : assembly_.framework->roles) {
      if (!settings_.answers_to(role.pods.common->scheduler) && !role.pods.common->awaits_release &&
          role.takes_gate())
        change.gated.push_back(role);
    }
    return change;
  }

  Action resume_job() const {
    const Allotment& allotment = record_.status.admission->pod_sets.at(0);
    EditJob edit = edit_job(job_->min_parallelism ? allotment.pods : job_->parallelism);
    edit.edits = edits_for(record_, allotment.pod_set, book_);
    edit.gates = !settings_.answers_to(job_->pods.common->scheduler);
    edit.resumes = true;
    return edit;
  }

  EditJob edit_job(int parallelism) const {
    const bool follows = job_->completions_follow && parallelism != job_->parallelism;
    return {.object = job_->metadata,
            .has_start_time = job_->has_start_time,
            .current = job_->pods,
            .pristine = record_.pod_sets.at(0).pods,
            .parallelism = parallelism,
            .completions = follows ? parallelism : job_->completions};
  }

  void follow_pods() {
    if (!workload_ && !assembly_.casting) return;
    for (const Allotment& allotment : record_.status.admission->pod_sets) {
      const int64_t left =
          workload_ ? workload_->root.size_of(allotment.pod_set).value_or(allotment.pods) : 0;
      if (left < allotment.pods)
        change_.status.reclaimable[allotment.pod_set] = static_cast<int>(allotment.pods - left);
    }
    // Once the minimum has succeeded, the pods that are left cannot hold anything up.
    if (!workload_ && assembly_.extras.empty()) return;
    bool ready = true;
    const auto heed = [&](const Member& member) {
      ready &= member.pod == PodId::None ? member.late : assembly_.pods.at(member.pod)->pod.ready;
    };
    if (workload_) workload_->root.for_each_member(heed);
    const bool has_started = record_.has_started();
    if (ready && !holds("PodsReady"))
      set("PodsReady", true, has_started ? "Recovered" : "Started", "has all its pods ready");
    if (!ready && has_started)
      set("PodsReady", false, "WaitForRecovery", "has pods that are not ready");
  }

  bool passes_brake(const Grounds& grounds) {
    const bool runs = assembly_.is_dispatched ? record_.admitted() : assembly_.has_live_pods();
    if (grounds.is_exempt || !runs) return true;
    const Amount toll = engine_.thousandths_of(assembly_.id);
    is_reprieved_ = !engine_.brake().lets_evict(has_paid_ ? 0 : toll);
    if (is_reprieved_) change_.status = record_.status;
    toll_ = is_reprieved_ ? 0 : toll;
    return !is_reprieved_;
  }

  std::optional<Grounds> grounds_for_eviction() {
    if (!record_.terms.active) return exempt({"Deactivated", "was deactivated"});
    if (assembly_.is_dispatched && holds("PodsReady") && suspendable_ && suspendable_->suspended)
      return exempt({"Deactivated", kSuspendedByHand});
    if (const std::optional<Duration> limit = assembly::time_limit_of(assembly_);
        limit && has_run_for(*limit)) {
      return exempt(
          {"Deactivated", "ran for its maximum execution time of " + format_duration(*limit)});
    }
    if (const Eviction* eviction = engine_.eviction(assembly_.id)) return exempt(follow(*eviction));
    if (cannot_start()) return exempt(back_off(assembly_.failed_write->message, "FailedToStart"));
    const auto stops = [&](Stop stop) {
      return stop == Stop::Drain || (stop == Stop::Hold && !record_.admitted());
    };
    if (stops(route_.cluster_stop))
      return Grounds{"ClusterQueueStopped", "was in a ClusterQueue that was stopped"};
    if (stops(route_.local_stop))
      return Grounds{"LocalQueueStopped", "was in a LocalQueue that was stopped"};
    if (std::optional<Grounds> grounds = grounds_in_checks()) return grounds;
    if (is_resized()) return Grounds{"OutOfSync", "was given another number of pods"};
    if (workload_ && assembly::outgrows_record(assembly_, *workload_))
      return Grounds{"OutOfSync", "has pods that its quota was not given for"};
    if (assembly::has_lost_all_pods(assembly_))
      return exempt({"NodeFailures", "lost all its pods"});
    return record_.admitted() ? grounds_in_time() : std::nullopt;
  }

  // A gang of which some pods run is left to the timeout for broken gangs.
  bool cannot_start() const {
    const auto runs = [](const auto& entry) { return entry.second->running(); };
    if (has_just_failed(assembly_, FailedWrite::Kind::Start, now_))
      return std::ranges::none_of(assembly_.pods, runs);
    return has_just_failed(assembly_, FailedWrite::Kind::Resume, now_) && suspendable_ &&
           suspendable_->suspended;
  }

  Grounds follow(const Eviction& eviction) {
    std::string message = views::describe(eviction);
    if (eviction.cause == Eviction::Cause::Broken) return breakage(std::move(message));
    if (eviction.cause == Eviction::Cause::CannotStart) return back_off(std::move(message));
    if (eviction.is_release()) return {"NodeFailures", std::move(message)};
    set("Preempted", true, preemption_reason(eviction.cause), message);
    return {"Preempted", std::move(message)};
  }

  std::optional<Grounds> grounds_in_checks() {
    for (const CheckState& check : record_.status.checks) {
      const std::string cause =
          fmt::format("by the admission check {}: {}", check.name, check.message);
      if (check.state == CheckState::State::Rejected)
        return Grounds{"Deactivated", "was rejected " + cause};
      if (check.state != CheckState::State::Retry) continue;
      if (check.requeue_after > Duration::zero())
        change_.status.requeue_at = now_ + check.requeue_after;
      return Grounds{"AdmissionCheck", "was sent back " + cause, assembly_.is_dispatched};
    }
    if (assembly_.is_dispatched && record_.status.cluster.empty() && !book_.dispatch_check(record_))
      return Grounds{"AdmissionCheck", "has no admission check that would dispatch it"};
    return std::nullopt;
  }

  bool has_run_for(Duration time) {
    const dialects::WorkloadStatus& status = record_.status;
    return record_.admitted() &&
           is_due(status.conditions.find("Admitted")->since + time - status.past_run_time);
  }

  bool is_scaled_to_nothing() const {
    const dialects::Framework* framework = assembly_.framework.get();
    return framework && framework->problem.empty() &&
           (framework->gang == dialects::Gang::None ||
            std::ranges::none_of(framework->roles, &dialects::Role::minimum));
  }

  bool is_resized() const {
    if (const dialects::Framework* framework = assembly_.framework.get();
        framework && !framework->resizes) {
      return std::ranges::any_of(framework->roles, [&](const dialects::Role& role) {
        const auto set =
            std::ranges::find(record_.pod_sets, role.name, &dialects::PodSetSpec::name);
        return set != record_.pod_sets.end() && set->count != role.minimum;
      });
    }
    if (!job_ || job_->queueing.elastic || record_.pod_sets.size() != 1 ||
        record_.status.admission->pod_sets.size() != 1)
      return false;
    const int64_t pods = job_->pods_when_running(0);
    return pods != record_.pod_sets[0].count && pods != record_.status.admission->pod_sets[0].pods;
  }

  std::optional<Grounds> grounds_in_time() {
    const dialects::Conditions& conditions = record_.status.conditions;
    const Time admitted = conditions.find("Admitted")->since;
    for (const auto& [id, member] : assembly_.pods) {
      const dialects::Pod& pod = member->pod;
      if (member->waiting() && !pod.handed_node.empty() &&
          is_due(std::max(admitted, pod.metadata.created) + settings_.gang_timeout)) {
        return breakage(fmt::format("had a pod that {} did not bind to {}",
                                    pod.spec.common->scheduler, pod.handed_node));
      }
    }
    const dialects::Condition* ready = conditions.find("PodsReady");
    if (!ready || ready->holds) return std::nullopt;
    const bool recovers = ready->reason == "WaitForRecovery";
    if (recovers && job_ && job_->has_independent_pods() && assembly::is_running_sweep(assembly_))
      return std::nullopt;
    const std::optional<Duration> timeout =
        recovers ? settings_.readiness.recovery_timeout : settings_.readiness.timeout;
    if (!timeout || !is_due((recovers ? ready->since : admitted) + *timeout)) return std::nullopt;
    return back_off("did not have all its pods ready within " + format_duration(*timeout));
  }

  // A gang that has run is tried again at once, and one that has not may well fail again.
  Grounds breakage(std::string message) {
    if (record_.status.conditions.reason("PodsReady") == "WaitForStart")
      return back_off(std::move(message));
    return {"NodeFailures", std::move(message)};
  }

  Grounds back_off(std::string message, const char* reason = "PodsReadyTimeout") {
    const Readiness& readiness = settings_.readiness;
    const int retries = change_.status.retries++;
    if (readiness.most_retries && retries >= readiness.most_retries) {
      return {"Deactivated", std::move(message) + ", and has no retries left"};
    }
    change_.status.requeue_at =
        now_ + std::min(readiness.first_backoff * (int64_t{1} << std::min(retries, 20)),
                        readiness.longest_backoff);
    return {reason, std::move(message)};
  }

  std::optional<Action> evict(const Grounds& grounds) {
    set("Evicted", true, grounds.reason, grounds.message);
    ++change_.status.evictions[grounds.reason];
    // The record of the intent, so that a restart still deactivates it.
    const bool is_ours = grounds.reason == "Deactivated" && record_.terms.active;
    set("Requeued", false, is_ours ? "DeactivationTarget" : grounds.reason, grounds.message);
    return std::nullopt;
  }

  // The releaser stops the pods. The quota is given back when none is left.
  std::optional<Action> wind_down() {
    const dialects::Conditions& conditions = record_.status.conditions;
    if (conditions.reason("Requeued") == "DeactivationTarget" && record_.terms.active) {
      return set_active(record_, false);
    }
    const auto runs_with_it = [](const auto& entry) {
      return entry.second->running() && entry.second->assembly->adds_to_gang();
    };
    const bool is_users = conditions.find("Evicted")->message == kSuspendedByHand;
    // Otherwise its controller makes new pods, which wait.
    const bool is_stopped = suspendable_ && !assembly_.failed_write->is_of_eviction();
    if ((is_stopped && !suspendable_->suspended && !is_users) ||
        (assembly_.is_dispatched && !record_.status.cluster.empty()) ||
        std::ranges::any_of(assembly_.extras, runs_with_it) ||
        std::ranges::any_of(assembly_.pods, [&](const auto& entry) {
          return entry.second->pod.live() && (is_stopped || engine_.placed(entry.first));
        })) {
      return std::nullopt;
    }
    if (job_ && (is_stopped || job_->suspended) &&
        !assembly_.has_failed(FailedWrite::Kind::Restore)) {
      const int granted = record_.status.admission->pod_sets.at(0).pods;
      const bool was_cut = job_->min_parallelism && job_->parallelism == granted;
      EditJob edit = edit_job(was_cut ? record_.pod_sets.at(0).count : job_->parallelism);
      if (edit.parallelism != job_->parallelism ||
          !dialects::same_placing(edit.current, edit.pristine))
        return edit;
    }

    const dialects::Condition& evicted = *conditions.find("Evicted");
    give_back_quota(evicted.since, evicted.message);
    set("Requeued", !change_.status.requeue_at && evicted.reason != "Deactivated", evicted.reason,
        evicted.message);
    return std::nullopt;
  }

  std::optional<Action> give_back_quota(Time end_of_run, const std::string& cause) {
    dialects::WorkloadStatus& status = change_.status;
    if (record_.admitted()) {
      status.past_run_time +=
          std::max(Duration::zero(), end_of_run - status.conditions.find("Admitted")->since);
    }
    status.admission.reset();
    status.reclaimable.clear();
    change_.sets_admission = true;
    change_.sets_checks = !status.checks.empty();
    for (CheckState& check : status.checks) check = {.name = check.name, .since = now_};
    set("QuotaReserved", false, "PendingEvaluation", cause);
    set("Admitted", false, "NoReservation", "has no quota");
    set("PodsReady", false, "WaitForStart", "has no pods");
    return std::nullopt;
  }

  bool holds(std::string_view type) const { return record_.status.conditions.holds(type); }

  void set(std::string type, bool holds, std::string reason, std::string message) {
    if (holds && !change_.status.conditions.holds(type)) change_.attained.push_back(type);
    change_.status.conditions.set(
        {std::move(type), holds, std::move(reason), std::move(message), now_});
  }

  bool is_due(Time time) {
    if (time > now_) wake_ = std::min(wake_, time);
    return time <= now_;
  }

  const Assembly& assembly_;
  const dialects::WorkloadObject& record_;
  const dialects::Job* job_;
  const dialects::Submission* suspendable_;
  const engine::Engine& engine_;
  const Workload* workload_;
  const assembly::QueueBook& book_;
  const assembly::Route route_;
  const Settings& settings_;
  Time now_;
  SetWorkloadStatus change_;
  Time wake_ = kNever;
  Amount toll_ = 0;
  bool has_paid_ = false;
  bool is_reprieved_ = false;
};

bool names_another_scheduler(const Assembly& assembly, const Settings& settings) {
  if (assembly.job) return !settings.answers_to(assembly.job->pods.common->scheduler);
  return std::ranges::any_of(assembly.framework->roles, [&](const dialects::Role& role) {
    return !settings.answers_to(role.pods.common->scheduler);
  });
}

// Work that has no quota must be suspended, unless Muster itself would bind its pods. With no
// webhook another scheduler would start it, and dispatched work would seem to run.
std::optional<Action> hold_back(const Assembly& assembly, const Settings& settings) {
  const dialects::Submission* owner = assembly.suspendable();
  if (!owner || owner->suspended) return std::nullopt;
  if (const dialects::Condition* cause = assembly::deactivation_of(assembly);
      cause && cause->message == kSuspendedByHand) {
    return set_active(*assembly.record, true);
  }
  if (!assembly.is_dispatched && !names_another_scheduler(assembly, settings)) return std::nullopt;
  return SetSuspended{owner->metadata, true, false, owner->endpoint};
}

bool lacks_pods(const Assembly& assembly) {
  if (assembly.job || assembly.framework) return false;
  if (assembly.is_increment()) return assembly.annex->blocker.has_value();
  if (!assembly.casting) {
    const dialects::Membership& terms = *assembly.first_pod().membership;
    return !terms.is_admitted_fast && std::ssize(assembly.pods) < terms.total;
  }
  const std::optional<Blocker>& blocker = assembly.casting->gang.blocker;
  return blocker && blocker->kind == Blocker::Kind::Incomplete;
}

}  // namespace

Move next_move(const Assembly& assembly, const engine::Engine& engine,
               const assembly::QueueBook& book, const Settings& settings, Time now, bool has_paid) {
  if (const dialects::Submission* part = assembly.submission(); assembly.is_left_suspended)
    return {SetSuspended{.object = part->metadata, .endpoint = part->endpoint}};
  if (assembly::is_foreign(assembly) || (assembly.awaits_owner && !assembly.record)) return {};
  for (const dialects::WorkloadObject& workload : assembly.workloads) {
    if (&workload != assembly.record && !workload.metadata.deleting)
      return {DeleteWorkload{workload.metadata}};
  }
  const Workload* workload = engine.workload(assembly.id);
  if (!assembly.keeps_record()) return {};
  if (workload && workload->enrolment && !engine.admission(assembly.id) &&
      !has_just_failed(assembly, FailedWrite::Kind::Suspend, now)) {
    if (std::optional<Action> action = hold_back(assembly, settings)) return {std::move(action)};
  }
  if (assembly.record) {
    const dialects::WorkloadObject& record = *assembly.record;
    const bool is_whole = record.problem.empty() && !record.pod_sets.empty() &&
                          (!record.status.admission || !record.status.admission->pod_sets.empty());
    return is_whole ? Lifecycle(assembly, engine, book, settings, now).next(has_paid) : Move{};
  }
  if (!workload || !workload->enrolment) return {};
  dialects::WorkloadObject draft = draft_record(assembly, *workload, book);
  const auto has_template = [](const dialects::PodSetSpec& set) {
    return set.pods.source != nullptr;
  };
  if ((lacks_pods(assembly) && !engine.admission(assembly.id)) || draft.pod_sets.empty() ||
      draft.owners.empty() || !std::ranges::all_of(draft.pod_sets, has_template)) {
    return {};
  }
  return {CreateWorkload{draft.metadata, std::move(draft)}};
}

}  // namespace muster::control
