#include "control/admitter.h"

#include <algorithm>

#include "control/lifecycle.h"

namespace muster::control {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstPause = 1s;
constexpr Duration kLongestPause = 1min;
// Decisions must not wait behind many.
constexpr int kRecordsAtOnce = 256;

}  // namespace

void Admitter::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const assembly::Assembly* assembly = cache_.assembly(id);
    if (assembly && (!assembly->queue.empty() || !assembly->workloads.empty())) {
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
  sent = {move.action->index(), version, kNever, sent.pause, move.evicts > 0};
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
  if (const auto* change = std::get_if<SetWorkloadStatus>(&write.action); change && done) {
    announce(*cache_.assembly(write.workload), *change);
  }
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
