#include "control/releaser.h"

#include "control/failed_writes.h"
#include "control/records.h"
#include "control/recovery/untracker.h"
#include "views/reason.h"

namespace muster::control {
namespace {

constexpr Duration kEvictionPause = std::chrono::seconds(2);
constexpr int kRefusedSuspensions = 2;
// Within this a controller that honours the suspension has begun to delete the pods.
constexpr Duration kTimeToSuspend = std::chrono::seconds(30);

Evict notice(const assembly::Assembly& assembly, bool preempted, const std::string& cause) {
  return {.reason = preempted ? "PreemptionByScheduler" : "ReleasedByScheduler",
          .message = assembly.identity->key() + ' ' + cause,
          .deletes = !assembly.suspendable()};
}

}  // namespace

std::optional<Evict> Releaser::notice_for(const assembly::Assembly& assembly) const {
  // A Workload that is deleted during an eviction is made again, and knows nothing of it.
  if (const dialects::WorkloadObject* record = assembly.record; assembly.recorded_admission()) {
    if (!record->evicted() || record->finished()) return std::nullopt;
    const dialects::Condition& evicted = *record->status.conditions.find("Evicted");
    if (evicted.message == kSuspendedByHand) return std::nullopt;
    return notice(assembly, evicted.reason == "Preempted", evicted.message);
  }
  const Eviction* eviction = engine_.eviction(assembly.id);
  if (assembly.adds_to_gang() && engine_.eviction(assembly.annex->parent)) return std::nullopt;
  if (!eviction || (engine_.admission(assembly.id) && assembly.keeps_record())) return std::nullopt;
  return notice(assembly, !eviction->is_release(), views::describe(*eviction));
}

void Releaser::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const assembly::Assembly* assembly = cache_.assembly(id);
    if (assembly && assembly->ours &&
        ((assembly->suspendable() && assembly->suspendable()->released) || notice_for(*assembly))) {
      agenda_.set(id, now);
    } else if (sent_.erase(id) > 0 || agenda_.wake() != kNever) {
      agenda_.erase(id);
    }
  }
}

void Releaser::follow(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || (engine_.admission(id) && cache_.assembly(id)->keeps_record())) continue;
    announcer_.warn(*cache_.assembly(id), eviction->is_release() ? "Released" : "Preempted",
                    views::describe(*eviction));
    agenda_.set(id, now);
  }
}

std::optional<Write> Releaser::next(Time now) {
  while (writes_.empty()) {
    const std::optional<WorkloadId> id = agenda_.take_due(now);
    if (!id) return std::nullopt;
    if (const assembly::Assembly* assembly = cache_.assembly(*id)) review(*assembly, now);
  }
  return take_first(writes_);
}

// The increments of a gang go with it.
void Releaser::tell_pods(const assembly::Assembly& assembly, Evict evict, WorkloadId victim) {
  Sent& sent = sent_[victim];
  for (const auto& [id, record] : assembly.pods) {
    if (!record->pod.live() || !engine_.placed(id) || (!evict.deletes && record->pod.disrupted))
      continue;
    if (!sent.pods.insert(id).second) continue;
    evict.object = record->pod.metadata;
    evict.untracks = evict.deletes && recovery::would_cost_retry(record->pod, cache_);
    writes_.push_back({evict, victim, id});
    ++sent.pods_in_flight;
  }
  if (!assembly.casting) return;
  for (const WorkloadId id : assembly.casting->annexes) {
    const assembly::Assembly& annex = *cache_.assembly(id);
    if (annex.adds_to_gang()) tell_pods(annex, evict, victim);
  }
}

void Releaser::delete_pods_instead(WorkloadId id, std::string_view cause, Time now) {
  Sent& sent = sent_[id];
  if (std::exchange(sent.deletes, true)) return;
  sent.pods.clear();
  fail_write(cache_, announcer_, id, assembly::FailedWrite::Kind::Suspend, cause, now);
  agenda_.set_by(id, now);
}

void Releaser::watch_suspension(const assembly::Assembly& assembly, Time now) {
  Time& since = sent_[assembly.id].suspended_since;
  since = std::min(since, now);
  if (now < since + kTimeToSuspend) return agenda_.set_by(assembly.id, since + kTimeToSuspend);
  const auto is_live = [](const auto& entry) { return entry.second->pod.live(); };
  if (assembly.has_live_pods() || std::ranges::any_of(assembly.extras, is_live))
    delete_pods_instead(assembly.id, "its controller has left its pods", now);
}

void Releaser::review(const assembly::Assembly& assembly, Time now) {
  const dialects::Submission* job = assembly.suspendable();
  const bool is_suspended = job && job->suspended;
  std::optional<Evict> evict = notice_for(assembly);
  if (is_suspended && (evict || job->released)) watch_suspension(assembly, now);
  Sent& sent = sent_[assembly.id];
  if (evict) evict->deletes |= sent.deletes;
  if (evict && (evict->deletes || !is_suspended)) tell_pods(assembly, *evict, assembly.id);
  if (!job || sent.pods_in_flight > 0) return;
  const bool awaits_pods = sent.deletes ? evict.has_value() : assembly.has_live_pods();
  // Somebody may have resumed it by hand, which leaves only the mark to remove.
  const bool resume = job->released && !(is_suspended && awaits_pods);
  if (is_suspended) evict.reset();
  if (!evict && !resume) return;
  if (std::exchange(sent.job_version, job->metadata.version) == job->metadata.version) return;
  writes_.push_back(
      {SetSuspended{job->metadata, evict.has_value(), evict && !assembly.record, job->endpoint},
       assembly.id});
}

void Releaser::note_refusal(const Write& write, const std::string& cause, Time now) {
  Sent& sent = sent_[write.workload];
  const auto* change = std::get_if<SetSuspended>(&write.action);
  if (!change) {
    // The pods of one workload are refused together.
    if (!std::exchange(sent.has_kept_pods, true))
      announcer_.warn(*cache_.assembly(write.workload), "WriteFailed",
                      "could not be evicted: " + cause);
    return;
  }
  if (++sent.refusals < kRefusedSuspensions) return;
  if (change->suspended) return delete_pods_instead(write.workload, cause, now);
  fail_write(cache_, announcer_, write.workload, assembly::FailedWrite::Kind::Resume, cause, now);
}

void Releaser::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto entry = sent_.find(write.workload);
  if (entry == sent_.end()) return;
  Sent& sent = entry->second;
  const auto* evict = std::get_if<Evict>(&write.action);
  if (evict) sent.pods_in_flight = std::max(0, sent.pods_in_flight - 1);
  // A pod that could not be told goes all the same.
  if (outcome.kind == Outcome::Kind::Done || (evict && !evict->deletes)) {
    if (evict && sent.pods_in_flight == 0) agenda_.set_by(write.workload, now);
    return;
  }
  sent.job_version.reset();
  sent.pods.erase(write.pod);
  if (outcome.kind == Outcome::Kind::Refused) note_refusal(write, outcome.message, now);
  agenda_.set_by(write.workload, now + kEvictionPause * (1 << std::min(sent.refusals / 4, 5)));
}

}  // namespace muster::control
