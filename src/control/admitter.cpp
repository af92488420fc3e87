#include "control/admitter.h"

#include <algorithm>

#include "control/failed_writes.h"
#include "control/lifecycle.h"
#include "dialects/stored_pod_sets.h"

namespace muster::control {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstPause = 1s;
constexpr Duration kLongestPause = 1min;
// Decisions must not wait behind many.
constexpr int kRecordsAtOnce = 256;

// A write has failed for good at its second refusal. That a Workload exists already may only be
// news to the cache, and a write in doubt may land for a minute, so those take more tries.
constexpr int kRefusalsToFail = 2;
constexpr int kDoubtfulTriesToFail = 7;

using assembly::FailedWrite;

FailedWrite::Kind purpose_of(const Action& action) {
  using enum FailedWrite::Kind;
  if (const auto* change = std::get_if<SetSuspended>(&action))
    return change->suspended ? Suspend : Resume;
  if (const auto* edit = std::get_if<EditJob>(&action)) return edit->resumes ? Resume : Restore;
  return Record;
}

}  // namespace

void Admitter::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const assembly::Assembly* assembly = cache_.assembly(id);
    if (assembly &&
        (!assembly->queue.empty() || !assembly->workloads.empty() || assembly->is_left_suspended)) {
      schedule(id, now);
    } else if (!sent_.empty() || wake() != kNever) {
      urgent_.erase(id);
      routine_.erase(id);
      sent_.erase(id);
    }
  }
}

void Admitter::follow(const engine::Decisions& decisions, Time now) {
  if (decisions.brake_moved) {
    for (const WorkloadId id : std::exchange(reprieved_, {})) {
      if (engine_.admission(id)) schedule(id, now);
    }
  }
  for (const auto* ids : {&decisions.admissions, &decisions.evictions}) {
    for (const WorkloadId id : *ids) {
      if (engine_.admission(id) && cache_.assembly(id)->keeps_record()) schedule(id, now);
    }
  }
}

void Admitter::schedule(WorkloadId id, Time time) {
  const Time due = std::min({time, urgent_.due(id), routine_.due(id)});
  const bool is_urgent = engine_.admission(id) != nullptr;
  urgent_.set(id, is_urgent ? due : kNever);
  routine_.set(id, is_urgent ? kNever : due);
}

std::optional<Write> Admitter::next(Time now) {
  for (int reviews = 0; reviews < kRecordsAtOnce; ++reviews) {
    std::optional<WorkloadId> id = urgent_.take_due(now);
    if (!id) id = routine_.take_due(now);
    if (!id) break;
    if (std::optional<Write> write = review(*id, now)) return write;
  }
  return std::nullopt;
}

std::optional<Write> Admitter::review(WorkloadId id, Time now) {
  const auto last = sent_.find(id);
  if (last != sent_.end() && last->second.again_at == kNever) return std::nullopt;
  const bool has_paid = last != sent_.end() && last->second.evicts;
  Move move = next_move(*cache_.assembly(id), engine_, cache_.queues(), settings_, now, has_paid);
  schedule(id, move.wake);
  if (move.is_reprieved) reprieved_.insert(id);
  if (!move.action) {
    sent_.erase(id);
    return std::nullopt;
  }
  const std::string& version = object_of(*move.action).version;
  Sent& sent = sent_[id];
  if (last != sent_.end() && sent.action == move.action->index() && sent.version == version &&
      now < sent.again_at) {
    schedule(id, sent.again_at);
    return std::nullopt;
  }
  if (!has_paid) engine_.count_eviction(move.evicts, now);
  if (sent.action != move.action->index()) sent = {.pause = sent.pause};
  sent = {move.action->index(), version,       kNever,          sent.pause,
          move.evicts > 0,      sent.failures, sent.is_in_doubt};
  // The refusal may have been for their number, which depends on whose CRD the cluster has.
  if (auto* create = std::get_if<CreateWorkload>(&*move.action); create && sent.failures > 0)
    create->most_pod_sets = dialects::kPodSetsOfAnyKueue;
  return Write{std::move(*move.action), id};
}

void Admitter::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto entry = sent_.find(write.workload);
  if (entry == sent_.end()) return;
  Sent& sent = entry->second;
  const bool done = outcome.kind == Outcome::Kind::Done;
  sent.pause = done ? Duration::zero() : std::clamp(2 * sent.pause, kFirstPause, kLongestPause);
  sent.again_at = now + (done ? kLongestPause : sent.pause);
  schedule(write.workload, now);
  if (!done) return note_failure(write, outcome, sent, now);
  sent.failures = 0;
  sent.is_in_doubt = false;
  note_success(write);
}

void Admitter::note_success(const Write& write) {
  const assembly::Assembly& assembly = *cache_.assembly(write.workload);
  const auto* change = std::get_if<SetWorkloadStatus>(&write.action);
  if (change) announce(assembly, *change);
  const bool admits = change && change->sets_admission && change->status.admission;
  if (admits || assembly.has_failed(purpose_of(write.action)))
    cache_.forget_failed_write(write.workload);
}

void Admitter::note_failure(const Write& write, const Outcome& outcome, Sent& sent, Time now) {
  using enum Outcome::Kind;
  const bool is_taken =
      outcome.kind == Outdated && std::holds_alternative<CreateWorkload>(write.action);
  sent.is_in_doubt |= outcome.kind == Unknown || is_taken;
  if (outcome.kind == Unknown) sent.failures = 0;
  if (outcome.kind != Refused && !is_taken) return;
  if (++sent.failures < (sent.is_in_doubt ? kDoubtfulTriesToFail : kRefusalsToFail)) return;
  fail_write(cache_, announcer_, write.workload, purpose_of(write.action), outcome.message, now);
}

void Admitter::announce(const assembly::Assembly& assembly, const SetWorkloadStatus& change) {
  const dialects::Conditions& conditions = change.status.conditions;
  if (!change.status.admission || conditions.holds("Finished")) return;
  if (conditions.holds("Evicted")) {
    announcer_.warn(assembly, conditions.reason("Evicted"), conditions.find("Evicted")->message);
  } else if (change.sets_admission) {
    announcer_.inform(assembly, "QuotaReserved", conditions.find("QuotaReserved")->message);
  }
}

}  // namespace muster::control
