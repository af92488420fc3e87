#include "scheduler/controllers/workload_controller.h"

#include <utility>

#include "dialects/kueue/stored_pod_sets.h"
#include "model/backoff.h"
#include "scheduler/controllers/failed_writes.h"
#include "scheduler/controllers/tenant.h"
#include "scheduler/controllers/workload_lifecycle.h"

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;

constexpr ExponentialBackoff kWorkloadWriteBackoff{1s, 1min};
// A write that succeeded is sent again if the cache still shows no effect after this long.
constexpr Duration kWorkloadExpectationTimeout = 1min;
// An operator that takes longer than this to create a pod is not waiting for the API server.
constexpr Duration kTimeToFirstPod = 5s;
// The scheduling cycle must not wait behind a long run of syncs that write nothing.
constexpr int kMaxWorkloadSyncsPerCall = 256;
// A write has failed for good at its second refusal. More attempts are allowed after an unknown
// outcome, which may land for a minute, and when a Workload exists that the cache does not show
// yet.
constexpr int kRefusalsToFail = 2;
constexpr int kDoubtfulTriesToFail = 7;

using cache::FailedWrite;

FailedWrite::Kind purpose_of(const dialects::AnyWrite& action) {
  using enum FailedWrite::Kind;
  if (const auto* change = std::get_if<dialects::SetSuspended>(&action))
    return change->suspended ? Suspend : Resume;
  if (const auto* edit = std::get_if<dialects::EditJob>(&action))
    return edit->resumes ? Resume : Restore;
  return KueueWorkload;
}

}  // namespace

void WorkloadController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const cache::WorkloadEntry* entry = cache_.workload(id);
    if (entry &&
        (!entry->queue.empty() || !entry->kueue_workloads.empty() || entry->is_left_suspended)) {
      queue_.add(id, now);
    } else {
      queue_.remove(id);
      due_.erase(id);
      waiting_.erase(id);
      forget_last_write(id);
    }
    if (!entry || !entry->pods.empty()) awaiting_pods_.erase(id);
  }
}

void WorkloadController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (decisions.brake_changed) {
    for (const WorkloadId id : std::exchange(deferred_evictions_, {})) {
      if (engine_.admission(id)) queue_.add(id, now);
    }
  }
  for (const auto* ids : {&decisions.admissions, &decisions.evictions}) {
    for (const WorkloadId id : *ids) {
      if (engine_.admission(id) && cache_.workload(id)->uses_kueue_workload()) queue_.add(id, now);
    }
  }
  while (awaiting_pods_.take_due(now)) {
  }
  for (const WorkloadId id : decisions.admissions) {
    const cache::WorkloadEntry* entry = cache_.workload(id);
    if (entry && entry->pods.empty() && !entry->is_dispatched)
      awaiting_pods_.set(id, now + kTimeToFirstPod);
    feedback_.dry_runs().expedite(id);
  }
}

std::optional<Write> WorkloadController::next_write(Time now) {
  while (const std::optional<WorkloadId> id = queue_.pop(now))
    due_.push(tenant_of(*cache_.workload(*id), engine_), *id);
  return sync_from(due_, now);
}

std::optional<Write> WorkloadController::sync_from(RoundRobinQueue<WorkloadId>& turns, Time now) {
  for (int syncs = 0; syncs < kMaxWorkloadSyncsPerCall; ++syncs) {
    const std::optional<WorkloadId> id = turns.pop();
    if (!id) break;
    // The outcome of the write queues the workload again.
    if (queue_.is_writing(*id)) continue;
    if (std::optional<Write> write = reconcile(*id, &turns == &due_, now)) return write;
  }
  return std::nullopt;
}

std::optional<Write> WorkloadController::reconcile(WorkloadId id, bool may_wait, Time now) {
  const cache::WorkloadEntry& entry = *cache_.workload(id);
  const bool has_quota = engine_.admission(id) != nullptr;
  if (has_quota && entry.awaits_dry_run) feedback_.dry_runs().expedite(id);
  const auto known = last_writes_.find(id);
  const LastWrite* previous = known == last_writes_.end() ? nullptr : &known->second;
  const bool is_eviction_counted = previous && previous->evicts;
  NextAction next =
      next_action(entry, engine_, cache_.queues(), settings_, now, is_eviction_counted);
  queue_.add(id, next.next_deadline);
  if (next.is_eviction_deferred) deferred_evictions_.insert(id);
  if (!next.action) {
    queue_.reset_backoff(id, now);
    forget_last_write(id);
    return std::nullopt;
  }

  if (may_wait && !has_quota && std::holds_alternative<dialects::CreateWorkload>(*next.action)) {
    waiting_.push(tenant_of(entry, engine_), id);
    return std::nullopt;
  }
  // Only a repeat of the last write waits, for the cache or for the backoff. Any other goes at
  // once.
  const std::string& version = dialects::object_of(*next.action).resource_version;
  const bool has_same_type = previous && previous->type == next.action->index();
  if (has_same_type && expectations_.is_pending(id, now, version)) {
    queue_.add(id, expectations_.deadline(id));
    return std::nullopt;
  }

  if (!is_eviction_counted) engine_.count_eviction(next.eviction_cost, now);
  LastWrite& last = last_writes_[id];
  if (!has_same_type) last = {next.action->index()};
  last.evicts = next.eviction_cost > 0;
  expectations_.expect(id, now, version);
  queue_.start_write(id);
  // The refusal may have been for too many pod sets, whose limit depends on the installed CRD.
  if (auto* create = std::get_if<dialects::CreateWorkload>(&*next.action);
      create && last.failures > 0)
    create->max_pod_sets = dialects::kPodSetsOfAnyKueue;
  return Write{std::move(*next.action), id};
}

void WorkloadController::forget_last_write(WorkloadId id) {
  if (!last_writes_.empty() && last_writes_.erase(id) > 0) expectations_.erase(id);
}

void WorkloadController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const WorkloadId id = write.workload;
  const auto known = last_writes_.find(id);
  if (known == last_writes_.end()) return;
  LastWrite& last = known->second;
  queue_.finish_write(id, now);
  if (outcome.kind != Outcome::Kind::Done) {
    expectations_.set_deadline(id, now + queue_.next_backoff(id, kWorkloadWriteBackoff, now));
    return on_failure(write, outcome, last, now);
  }
  queue_.reset_backoff(id, now);
  expectations_.set_deadline(id, now + kWorkloadExpectationTimeout);
  last.failures = 0;
  last.is_in_doubt = false;
  on_success(write);
}

void WorkloadController::on_success(const Write& write) {
  const cache::WorkloadEntry& entry = *cache_.workload(write.workload);
  const auto* change = std::get_if<dialects::SetWorkloadStatus>(&write.action);
  if (change) record_event(entry, *change);
  const bool admits = change && change->sets_admission && change->status.admission;
  if (admits || entry.has_failed(purpose_of(write.action)))
    feedback_.clear_failed_write(write.workload);
}

void WorkloadController::on_failure(const Write& write, const Outcome& outcome, LastWrite& last,
                                    Time now) {
  using enum Outcome::Kind;
  const bool already_exists =
      outcome.kind == Outdated && std::holds_alternative<dialects::CreateWorkload>(write.action);
  last.is_in_doubt |= outcome.kind == Unknown || already_exists;
  if (outcome.kind == Unknown) last.failures = 0;
  if (outcome.kind != Refused && !already_exists) return;
  if (++last.failures < (last.is_in_doubt ? kDoubtfulTriesToFail : kRefusalsToFail)) return;
  record_failed_write(cache_, feedback_, event_recorder_, write.workload, purpose_of(write.action),
                      outcome.message, now);
}

void WorkloadController::record_event(const cache::WorkloadEntry& entry,
                                      const dialects::SetWorkloadStatus& change) {
  const dialects::Conditions& conditions = change.status.conditions;
  if (!change.status.admission || conditions.is_true("Finished")) return;
  if (conditions.is_true("Evicted")) {
    event_recorder_.warn(entry, conditions.reason("Evicted"), conditions.find("Evicted")->message);
  } else if (change.sets_admission) {
    event_recorder_.inform(entry, "QuotaReserved", conditions.find("QuotaReserved")->message);
  }
}

}  // namespace muster::controllers
