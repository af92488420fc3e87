#include "control/recovery/untracker.h"

namespace muster::control::recovery {
namespace {

using namespace std::chrono_literals;
using assembly::PodRecord;

constexpr Duration kPauseAfterError = 250ms;
constexpr Duration kPauseAfterRefusal = 5s;
constexpr Duration kTimeToDelete = 5s;

}  // namespace

bool would_cost_retry(const dialects::Pod& pod, const assembly::Assembler& cache) {
  const dialects::Job* job = pod.tracked ? cache.job_of(pod) : nullptr;
  return job && !job->ended() && !job->on_failure.counts_disruptions();
}

Write replacement_of(const PodRecord& record, std::string_view reason, std::string message,
                     const assembly::Assembler& cache) {
  return {Evict{.object = record.pod.metadata,
                .reason = std::string(reason),
                .message = std::move(message),
                .untracks = would_cost_retry(record.pod, cache)},
          record.assembly->id, record.id};
}

bool Untracker::is_to_untrack(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  if (pod.live() || pod.phase == dialects::Phase::Succeeded || !record.home->ours) return false;
  const bool is_disrupted = pod.disrupted || pod.outgrew_node || pod.found_no_device ||
                            cache_.health().not_ready_since(pod.spec.node) != kNever;
  return is_disrupted && would_cost_retry(pod, cache_);
}

// A Job that is disrupted wherever it starts needs the controller's pauses and its limit.
bool Untracker::may_excuse(const dialects::Job& job, Time now) {
  constexpr int64_t kMostPerPodAndHour = 20;
  const auto [entry, added] = tallies_.try_emplace(job.metadata.uid, Tally{now});
  Tally& tally = entry->second;
  if (tally.since + 1h < now) tally = {now};
  const bool may = ++tally.pods <= kMostPerPodAndHour * std::max(1, job.parallelism);
  if (added) std::erase_if(tallies_, [&](const auto& one) { return one.second.since + 1h < now; });
  return may;
}

// An eviction was cut short after it had taken the finalizer, and the pod's end would not count.
bool Untracker::is_to_delete(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  return pod.is_being_replaced && pod.live() && !pod.tracked && cache_.job_of(pod);
}

// A kubelet reports the pods that a reboot has killed a second apart, which is just when the Job
// controller looks. So the gang's other members on that node are not waited for.
void Untracker::note_reboot(const PodRecord& lost, Time now) {
  if (!lost.pod.was_lost_in_reboot || cache_.job_of(lost.pod)->is_sweep()) return;
  for (const auto& [id, record] : lost.assembly->pods) {
    const dialects::Pod& pod = record->pod;
    if (!record->running() || pod.spec.node != lost.pod.spec.node ||
        pod.started >= lost.pod.stopped || !would_cost_retry(pod, cache_))
      continue;
    rebooted_.insert(id);
    agenda_.set_by(id, now);
  }
}

void Untracker::observe(const assembly::Changes& changes, Time now) {
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    if (!record || !record->home) continue;
    if (is_to_untrack(*record)) {
      agenda_.set_by(id, now);
      note_reboot(*record, now);
    }
    if (is_to_delete(*record)) agenda_.set_by(id, now + kTimeToDelete);
  }
}

std::optional<Write> Untracker::next(Time now) {
  while (const std::optional<PodId> id = agenda_.take_due(now)) {
    const PodRecord* record = cache_.pod(*id);
    const bool was_rebooted = rebooted_.erase(*id) > 0;
    if (!record || !record->home) continue;
    const dialects::Metadata& pod = record->pod.metadata;
    if (was_rebooted && record->running()) {
      return replacement_of(*record, dialects::kNodeFailureReason,
                            record->pod.spec.node + " was rebooted", cache_);
    }
    if (is_to_untrack(*record) && may_excuse(*cache_.job_of(record->pod), now))
      return Write{.action = Untrack{pod}, .pod = *id};
    if (is_to_delete(*record))
      return Write{.action = Manage{pod, Manage::Verb::Delete, "v1", "pods"}, .pod = *id};
  }
  return std::nullopt;
}

void Untracker::finished(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  if (outcome.kind != Done && outcome.kind != Outdated)
    agenda_.set_by(write.pod,
                   now + (outcome.kind == Refused ? kPauseAfterRefusal : kPauseAfterError));
}

}  // namespace muster::control::recovery
