#include "scheduler/controllers/multikueue/dispatcher.h"

#include <utility>

#include "model/backoff.h"

namespace muster::controllers::multikueue {
namespace {

using namespace std::chrono_literals;

constexpr ExponentialBackoff kDispatchBackoff{1s, 30s};
// The scheduling cycle must not wait behind a long run of syncs that write nothing.
constexpr int kMaxSyncsPerCall = 256;

}  // namespace

void Dispatcher::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId workload : changes.touched) {
    const cache::WorkloadEntry* entry = context_.cache.workload(workload);
    if (entry && (entry->is_dispatched || ids_by_key_.contains(*entry->key))) {
      const JobId id = track(*entry->key);
      ids_by_workload_.erase(std::exchange(jobs_.at(id).workload, workload));
      ids_by_workload_[workload] = id;
    }
    if (const auto id = ids_by_workload_.find(workload); id != ids_by_workload_.end())
      queue_.add(id->second, now);
  }
  const WorkerCache::WorkerChanges worker_changes = context_.worker_cache.take_changes();
  for (const cache::WorkloadKey& key : worker_changes.copies) queue_.add(track(key), now);
  if (!worker_changes.copies.empty()) bids_.mark_dirty();
  if (!worker_changes.watch_health && !changes.controller_objects) return;
  for (const auto& [id, job] : jobs_) queue_.add(id, now);
  bids_.rebid_unassigned(now);
}

Dispatcher::JobId Dispatcher::track(const cache::WorkloadKey& key) {
  const auto [entry, added] = ids_by_key_.try_emplace(key, last_id_ + 1);
  if (added) jobs_.emplace(++last_id_, DispatchedJob{key});
  return entry->second;
}

void Dispatcher::forget(JobId id, Time now) {
  const DispatchedJob job = std::move(jobs_.extract(id).mapped());
  ids_by_key_.erase(job.key);
  ids_by_workload_.erase(job.workload);
  queue_.remove(id);
  bids_.set_want(id, job.key, DispatchAction::Want::Nothing, /*was_refused=*/false, now);
}

std::optional<Write> Dispatcher::next_write(Time now) {
  for (int syncs = 0; syncs < kMaxSyncsPerCall; ++syncs) {
    const std::optional<JobId> id = queue_.pop(now);
    if (!id) break;
    if (std::optional<Write> write = reconcile(*id, now)) return write;
  }
  for (const BidScheduler::RoundResult& result : bids_.close_rounds(now))
    on_round_result(result, now);
  return bids_.next_request(now);
}

std::optional<Write> Dispatcher::reconcile(JobId id, Time now) {
  DispatchedJob& job = jobs_.at(id);
  DispatchAction next = next_dispatch_action(job.key, job.state, context_, now);
  queue_.add(id, next.next_deadline);
  const bool was_refused = !job.state.no_cluster_message.empty() || !job.state.refusal.empty();
  bids_.set_want(id, job.key, next.want, was_refused, now);
  if (next.action) {
    queue_.start_write(id);
    return Write{.action = std::move(*next.action), .ticket = id};
  }
  const cache::WorkloadEntry* entry = context_.cache.workload(job.key);
  if ((!entry || !entry->is_dispatched) && context_.worker_cache.copies_of(job.key).empty())
    forget(id, now);
  return std::nullopt;
}

void Dispatcher::on_round_result(const BidScheduler::RoundResult& result, Time now) {
  DispatchState& state = jobs_.at(result.job).state;
  queue_.add(result.job, now);
  if (result.want == DispatchAction::Want::BetterCluster) {
    state.is_moving |= !result.winner.empty();
    return;
  }
  state.chosen_cluster = result.winner;
  state.refusal.clear();
  if (!result.winner.empty()) return;
  state.no_cluster_message =
      result.refusals.empty() ? "has no cluster to go to: none is listed that its selector matches"
                              : "can start in no cluster: " + result.refusals;
}

void Dispatcher::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  bids_.mark_dirty();
  const auto* remote = std::get_if<dialects::WorkerWrite>(&write.action);
  if (remote && remote->verb == dialects::WorkerWrite::Verb::RequestBid)
    return bids_.on_bid(write.ticket, remote->cluster, *outcome.bid, now);

  const JobId id = write.ticket;
  DispatchedJob& job = jobs_.at(id);
  job.state.on_outcome(write.action, outcome, now);
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  // After a conflict the job waits for the cache. A mirrored status would be sent again at once.
  const bool is_conflict = outcome.kind == Outcome::Kind::Outdated &&
                           !std::holds_alternative<dialects::MirrorStatus>(write.action);
  Duration delay = std::min(outcome.retry_after, kDispatchBackoff.max);
  queue_.finish_write(id, now);
  if (is_done || is_conflict) {
    queue_.reset_backoff(id, now);
  } else {
    delay = std::max(delay, queue_.next_backoff(id, kDispatchBackoff, now));
  }
  queue_.pause(id, now + delay);
  if (is_done && remote) record_event(job, *remote);
}

void Dispatcher::record_event(const DispatchedJob& job, const dialects::WorkerWrite& write) {
  const cache::WorkloadEntry* entry = context_.cache.workload(job.key);
  if (!entry || !entry->owner_object()) return;
  if (write.verb == dialects::WorkerWrite::Verb::Create) {
    event_recorder_.inform(*entry, "Dispatched", "was sent to the cluster " + write.cluster);
  } else {
    event_recorder_.inform(*entry, "Recalled",
                           "had its copy deleted in the cluster " + write.cluster);
  }
}

}  // namespace muster::controllers::multikueue
