#include "scheduler/controllers/workload_controller.h"

#include <algorithm>

#include "dialects/kueue/stored_pod_sets.h"
#include "scheduler/controllers/failed_writes.h"
#include "scheduler/controllers/workload_lifecycle.h"

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstPause = 1s;
constexpr Duration kLongestPause = 1min;
// Decisions must not wait behind many.
constexpr int kMaxWorkloadSyncsPerCall = 256;

// A write has failed for good at its second refusal. That a Workload exists already may only be
// news to the cache, and a write in doubt may land for a minute, so those take more tries.
constexpr int kRefusalsToFail = 2;
constexpr int kDoubtfulTriesToFail = 7;

using cache::FailedWrite;

FailedWrite::Kind purpose_of(const dialects::AnyWrite& any_write) {
  using enum FailedWrite::Kind;
  if (const auto* change = std::get_if<dialects::SetSuspended>(&any_write))
    return change->suspended ? Suspend : Resume;
  if (const auto* edit = std::get_if<dialects::EditJob>(&any_write))
    return edit->resumes ? Resume : Restore;
  return KueueWorkload;
}

}  // namespace

void WorkloadController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const cache::WorkloadEntry* entry = cache_.workload(id);
    if (entry &&
        (!entry->queue.empty() || !entry->kueue_workloads.empty() || entry->is_left_suspended)) {
      schedule(id, now);
    } else if (!sent_.empty() || next_deadline() != kNever) {
      urgent_.erase(id);
      routine_.erase(id);
      sent_.erase(id);
    }
  }
}

void WorkloadController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (decisions.brake_changed) {
    for (const WorkloadId id : std::exchange(reprieved_, {})) {
      if (engine_.admission(id)) schedule(id, now);
    }
  }
  for (const auto* ids : {&decisions.admissions, &decisions.evictions}) {
    for (const WorkloadId id : *ids) {
      if (engine_.admission(id) && cache_.workload(id)->uses_kueue_workload()) schedule(id, now);
    }
  }
}

void WorkloadController::schedule(WorkloadId id, Time time) {
  const Time due = std::min({time, urgent_.due(id), routine_.due(id)});
  const bool is_urgent = engine_.admission(id) != nullptr;
  urgent_.set(id, is_urgent ? due : kNever);
  routine_.set(id, is_urgent ? kNever : due);
}

std::optional<Write> WorkloadController::next_write(Time now) {
  for (int reviews = 0; reviews < kMaxWorkloadSyncsPerCall; ++reviews) {
    std::optional<WorkloadId> id = urgent_.take_due(now);
    if (!id) id = routine_.take_due(now);
    if (!id) break;
    if (std::optional<Write> write = reconcile(*id, now)) return write;
  }
  return std::nullopt;
}

std::optional<Write> WorkloadController::reconcile(WorkloadId id, Time now) {
  const auto last = sent_.find(id);
  if (last != sent_.end() && last->second.again_at == kNever) return std::nullopt;
  const bool has_paid = last != sent_.end() && last->second.evicts;
  NextAction move =
      next_action(*cache_.workload(id), engine_, cache_.queues(), settings_, now, has_paid);
  schedule(id, move.next_deadline);
  if (move.is_eviction_deferred) reprieved_.insert(id);
  if (!move.any_write) {
    sent_.erase(id);
    return std::nullopt;
  }
  const std::string& version = dialects::object_of(*move.any_write).resource_version;
  Sent& sent = sent_[id];
  if (last != sent_.end() && sent.action == move.any_write->index() && sent.version == version &&
      now < sent.again_at) {
    schedule(id, sent.again_at);
    return std::nullopt;
  }
  if (!has_paid) engine_.count_eviction(move.eviction_cost, now);
  if (sent.action != move.any_write->index()) sent = {.pause = sent.pause};
  sent = {move.any_write->index(), version,       kNever,          sent.pause,
          move.eviction_cost > 0,  sent.failures, sent.is_in_doubt};
  // The refusal may have been for their number, which depends on whose CRD the cluster has.
  if (auto* create = std::get_if<dialects::CreateWorkload>(&*move.any_write);
      create && sent.failures > 0)
    create->max_pod_sets = dialects::kPodSetsOfAnyKueue;
  return Write{std::move(*move.any_write), id};
}

void WorkloadController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto entry = sent_.find(write.workload);
  if (entry == sent_.end()) return;
  Sent& sent = entry->second;
  const bool done = outcome.kind == Outcome::Kind::Done;
  sent.pause = done ? Duration::zero() : std::clamp(2 * sent.pause, kFirstPause, kLongestPause);
  sent.again_at = now + (done ? kLongestPause : sent.pause);
  schedule(write.workload, now);
  if (!done) return on_failure(write, outcome, sent, now);
  sent.failures = 0;
  sent.is_in_doubt = false;
  on_success(write);
}

void WorkloadController::on_success(const Write& write) {
  const cache::WorkloadEntry& entry = *cache_.workload(write.workload);
  const auto* change = std::get_if<dialects::SetWorkloadStatus>(&write.any_write);
  if (change) record_event(entry, *change);
  const bool admits = change && change->sets_admission && change->status.admission;
  if (admits || entry.has_failed(purpose_of(write.any_write)))
    cache_.clear_failed_write(write.workload);
}

void WorkloadController::on_failure(const Write& write, const Outcome& outcome, Sent& sent,
                                    Time now) {
  using enum Outcome::Kind;
  const bool is_taken =
      outcome.kind == Outdated && std::holds_alternative<dialects::CreateWorkload>(write.any_write);
  sent.is_in_doubt |= outcome.kind == Unknown || is_taken;
  if (outcome.kind == Unknown) sent.failures = 0;
  if (outcome.kind != Refused && !is_taken) return;
  if (++sent.failures < (sent.is_in_doubt ? kDoubtfulTriesToFail : kRefusalsToFail)) return;
  record_failed_write(cache_, event_recorder_, write.workload, purpose_of(write.any_write),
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
