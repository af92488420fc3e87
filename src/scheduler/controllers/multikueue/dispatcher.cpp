#include "scheduler/controllers/multikueue/dispatcher.h"

#include <algorithm>

namespace muster::controllers::multikueue {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 30s;
// Decisions must not wait behind many.
constexpr int kMaxSyncsPerCall = 256;

}  // namespace

void Dispatcher::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId workload : changes.touched) {
    const cache::WorkloadEntry* entry = context_.cache.workload(workload);
    if (entry && (entry->is_dispatched || ids_.contains(*entry->key))) {
      const JobId id = track(*entry->key);
      ids_by_workload_.erase(std::exchange(jobs_.at(id).workload, workload));
      ids_by_workload_[workload] = id;
    }
    if (const auto state = ids_by_workload_.find(workload); state != ids_by_workload_.end())
      timer_queue_.set_no_later_than(state->second, now);
  }
  const WorkerCache::WorkerChanges worker_changes = context_.worker_cache.take_changes();
  for (const cache::WorkloadKey& job : worker_changes.copies)
    timer_queue_.set_no_later_than(track(job), now);
  if (!worker_changes.copies.empty()) rounds_due_ = kAtOnce;
  if (!worker_changes.watch_health && !changes.controller_objects) return;
  for (const auto& [id, state] : jobs_) {
    timer_queue_.set_no_later_than(id, now);
    if (state.want == DispatchAction::Want::Cluster && rebids_.due(id) != kNever)
      rebids_.set(id, now);
  }
}

Dispatcher::JobId Dispatcher::track(const cache::WorkloadKey& job) {
  const auto [entry, added] = ids_.try_emplace(job, last_id_ + 1);
  if (added) jobs_.emplace(++last_id_, DispatchedJob{job});
  return entry->second;
}

void Dispatcher::forget(JobId id) {
  const auto entry = jobs_.extract(id);
  ids_.erase(entry.mapped().job);
  ids_by_workload_.erase(entry.mapped().workload);
}

std::optional<Write> Dispatcher::next_write(Time now) {
  for (int syncs = 0; syncs < kMaxSyncsPerCall; ++syncs) {
    const std::optional<JobId> id = timer_queue_.take_due(now);
    if (!id) break;
    if (std::optional<Write> write = reconcile(*id, now)) return write;
  }
  return run_bid_rounds(now);
}

std::optional<Write> Dispatcher::reconcile(JobId id, Time now) {
  DispatchedJob& state = jobs_.at(id);
  if (state.is_writing) return std::nullopt;
  if (now < state.resumes) {
    timer_queue_.set(id, state.resumes);
    return std::nullopt;
  }
  DispatchAction next = next_dispatch_action(state.job, state.state, context_, now);
  timer_queue_.set(id, next.next_deadline);
  set_want(id, next.want, now);
  if (next.any_write) {
    state.is_writing = true;
    return Write{.any_write = std::move(*next.any_write), .ticket = id};
  }
  const cache::WorkloadEntry* entry = context_.cache.workload(state.job);
  if ((!entry || !entry->is_dispatched) && context_.worker_cache.copies_of(state.job).empty())
    forget(id);
  return std::nullopt;
}

void Dispatcher::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  rounds_due_ = kAtOnce;
  const auto* remote = std::get_if<dialects::WorkerWrite>(&write.any_write);
  if (remote && remote->verb == dialects::WorkerWrite::Verb::RequestBid) {
    --context_.worker_cache.latency(remote->cluster).requests_in_flight;
    if (const auto round = rounds_.find(write.ticket); round != rounds_.end())
      round->second.bidding.on_bid(remote->cluster, *outcome.bid, now);
    return;
  }
  DispatchedJob& state = jobs_.at(write.ticket);
  state.is_writing = false;
  state.state.on_outcome(write.any_write, outcome, now);
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  const bool is_overtaken = outcome.kind == Outcome::Kind::Outdated &&
                            !std::holds_alternative<dialects::MirrorStatus>(write.any_write);
  state.pause = is_done || is_overtaken ? Duration::zero()
                                        : std::clamp(2 * state.pause, kFirstRetry, kLongestRetry);
  state.resumes = now + std::max(state.pause, std::min(outcome.retry_after, kLongestRetry));
  timer_queue_.set(write.ticket, state.resumes);
  if (is_done) record_event(state, write.any_write);
}

void Dispatcher::record_event(const DispatchedJob& state, const dialects::AnyWrite& any_write) {
  const cache::WorkloadEntry* entry = context_.cache.workload(state.job);
  const auto* remote = std::get_if<dialects::WorkerWrite>(&any_write);
  if (!entry || !entry->owner_object() || !remote) return;
  if (remote->verb == dialects::WorkerWrite::Verb::Create) {
    event_recorder_.inform(*entry, "Dispatched", "was sent to the cluster " + remote->cluster);
  } else {
    event_recorder_.inform(*entry, "Recalled",
                           "had its copy deleted in the cluster " + remote->cluster);
  }
}

}  // namespace muster::controllers::multikueue
