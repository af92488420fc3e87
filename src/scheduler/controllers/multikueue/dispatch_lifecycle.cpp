#include "scheduler/controllers/multikueue/dispatch_lifecycle.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/multikueue/dispatch_source.h"

namespace muster::controllers::multikueue {
namespace {

using dialects::AdmissionCheckState;
using dialects::KueueWorkload;
using dialects::WorkerCopy;
using Sending = DispatchState::Sending;
using State = AdmissionCheckState::State;

// An API server gives up on a request after a minute.
constexpr Duration kTimeForCopyToShow = std::chrono::seconds(90);

// One evaluation of `next_dispatch_action`.
class DispatchLifecycle {
 public:
  DispatchLifecycle(const cache::WorkloadKey& job, DispatchState& state,
                    const DispatchContext& context, Time now)
      : entry_(context.cache.workload(job)),
        owner_(entry_ ? entry_->owner_object() : nullptr),
        kueue_workload_(entry_ ? entry_->kueue_workload : nullptr),
        check_(kueue_workload_ ? context.cache.queues().dispatch_check(*kueue_workload_) : nullptr),
        copies_(context.worker_cache.copies_of(job)),
        worker_cache_(context.worker_cache),
        settings_(context.settings),
        state_(state),
        now_(now) {}

  DispatchAction next() {
    next_.action = delete_orphaned_copies();
    if (!next_.action && kueue_workload_ && entry_->is_dispatchable &&
        kueue_workload_->metadata.resource_version != state_.outdated_version)
      next_.action = cluster().empty() ? while_unassigned() : while_assigned();
    return std::move(next_);
  }

 private:
  const std::string& cluster() const { return kueue_workload_->status.cluster; }

  bool should_run() const {
    return kueue_workload_->status.admission && !kueue_workload_->evicted() &&
           !kueue_workload_->finished() && !owner_->metadata.deleting &&
           check_state() <= State::Ready;
  }

  // Whether a Kueue Workload names the copy's cluster. The job itself is not consulted, since the
  // watch of its kind may fail without stopping Muster.
  bool is_claimed(const WorkerCopy& copy) const {
    return entry_ && std::ranges::any_of(entry_->kueue_workloads, [&](const KueueWorkload& one) {
             return one.status.cluster == copy.sent_to && !one.owners.empty() &&
                    one.owners[0].uid == copy.original;
           });
  }

  std::optional<dialects::AnyWrite> delete_orphaned_copies() {
    for (const auto& [cluster, copy] : copies_) {
      if (is_claimed(copy)) continue;
      const bool is_reachable = !worker_cache_.outage(cluster, copy.endpoint.api->type, now_);
      has_orphans_ |= is_reachable ||
                      (owner_ && owner_->metadata.uid == copy.original && owner_->dispatch_source &&
                       !owner_->dispatch_source->is_requeued_when_lost);
      if (!is_reachable) continue;
      if (std::optional<dialects::AnyWrite> write =
              delete_copy(cluster, copy, dialects::WorkerWrite::Verb::Delete))
        return write;
    }
    return std::nullopt;
  }

  std::optional<dialects::AnyWrite> delete_copy(const std::string& cluster, const WorkerCopy& copy,
                                                dialects::WorkerWrite::Verb verb) const {
    if (copy.metadata.deleting || state_.deleted_copy == copy.metadata) return std::nullopt;
    return dialects::WorkerWrite{copy.metadata, verb, copy.endpoint, cluster};
  }

  std::optional<dialects::AnyWrite> while_unassigned() {
    state_.sending = Sending::None;
    state_.is_moving = false;
    const auto has_passed = [&](const AdmissionCheckState& one) {
      return one.state == (&one == check_ ? State::Pending : State::Ready);
    };
    if (!should_run() || !check_ || has_orphans_ ||
        !std::ranges::all_of(kueue_workload_->status.checks, has_passed)) {
      state_.chosen_cluster.clear();
      state_.no_cluster_message.clear();
      return mirror(nullptr);
    }
    if (!state_.chosen_cluster.empty())
      return update_workload(state_.chosen_cluster, State::Pending,
                             waits_in(state_.chosen_cluster));
    next_.want = DispatchAction::Want::Cluster;
    if (state_.no_cluster_message.empty()) return std::nullopt;
    const std::optional<dialects::AnyWrite> write =
        update_workload("", State::Pending, state_.no_cluster_message);
    return write ? write : mirror(nullptr);
  }

  std::optional<dialects::AnyWrite> while_assigned() {
    state_.chosen_cluster.clear();
    state_.no_cluster_message.clear();
    if (const WatchOutage* outage = worker_cache_.outage(cluster(), owner_->type(), now_))
      return while_unreachable(*outage);
    const auto entry = copies_.find(cluster());
    if (entry != copies_.end() && is_claimed(entry->second)) return with_copy(entry->second);
    return kueue_workload_->finished() || owner_->ended() ? std::nullopt : without_copy();
  }

  std::optional<dialects::AnyWrite> with_copy(const WorkerCopy& copy) {
    state_.sending = Sending::None;
    state_.refusal.clear();
    if (copy.metadata.deleting) return std::nullopt;
    state_.is_moving &= !copy.has_started;
    if (!should_run()) {
      if (copy.ended() || kueue_workload_->finished()) return mirror(&copy);
      return delete_copy(cluster(), copy, dialects::WorkerWrite::Verb::Delete);
    }
    if (state_.is_moving)
      return delete_copy(cluster(), copy, dialects::WorkerWrite::Verb::DeleteUnchanged);
    // A worker may evict a copy that has started, which then waits there again.
    if (!copy.has_started) next_.want = DispatchAction::Want::BetterCluster;
    const std::optional<dialects::AnyWrite> write =
        copy.has_started
            ? update_workload(cluster(), State::Ready, "has started in the cluster " + cluster())
            : update_workload(cluster(), check_state(), waits_in(cluster()));
    return write ? write : mirror(&copy);
  }

  std::optional<dialects::AnyWrite> without_copy() {
    const bool tries_again = state_.sending == Sending::Unsure && should_run() &&
                             now_ < state_.first_sent_at + kTimeForCopyToShow;
    const bool may_come = state_.sending == Sending::Unsure || state_.sending == Sending::Sent;
    if (!tries_again && may_come && !is_due(state_.sent_at + kTimeForCopyToShow))
      return std::nullopt;
    if (!should_run() || state_.is_moving) {
      const bool starts_anew = should_run() && check_state() == State::Ready;
      return update_workload("", starts_anew ? State::Retry : check_state(),
                             "has left the cluster " + cluster());
    }
    if (check_state() == State::Ready) {
      return update_workload(
          "", owner_->dispatch_source->is_requeued_when_lost ? State::Retry : State::Rejected,
          fmt::format("its copy in the cluster {} was deleted", cluster()));
    }
    if (state_.sending != Sending::None && !tries_again)
      return update_workload(
          "", check_state(),
          fmt::format("was not taken by the cluster {}: {}", cluster(), state_.refusal));
    return dialects::WorkerWrite{
        owner_->metadata, dialects::WorkerWrite::Verb::Create, owner_->endpoint, cluster(),
        dialects::copy_manifest(*owner_, {entry_->queue, settings_.origin, cluster()})};
  }

  // Even a copy that was never seen may be running in the unreachable cluster.
  std::optional<dialects::AnyWrite> while_unreachable(const WatchOutage& outage) {
    if (kueue_workload_->finished()) return std::nullopt;
    if (owner_->dispatch_source->is_requeued_when_lost &&
        is_due(outage.since + settings_.lost_timeout)) {
      return update_workload("", should_run() ? State::Retry : check_state(),
                             fmt::format("its cluster {} was out of reach for {}", cluster(),
                                         format_duration(settings_.lost_timeout)));
    }
    if (outage.cause.empty() || !should_run()) return std::nullopt;
    return update_workload(cluster(), check_state(),
                           fmt::format("is in the cluster {}, which is out of reach", cluster()));
  }

  static std::string waits_in(const std::string& cluster) {
    return "waits in the cluster " + cluster;
  }

  // A job carries on when its AdmissionCheck is deleted.
  State check_state() const {
    if (check_) return check_->state;
    return kueue_workload_->admitted() ? State::Ready : State::Pending;
  }

  // Returns nothing if the Kueue Workload has this cluster, state and message already.
  std::optional<dialects::AnyWrite> update_workload(const std::string& cluster, State state,
                                                    std::string message) const {
    dialects::SetWorkloadStatus change{kueue_workload_->metadata, kueue_workload_->status};
    change.status.cluster = cluster;
    change.sets_cluster = cluster != kueue_workload_->status.cluster;
    if (check_) {
      AdmissionCheckState& check =
          change.status.checks[check_ - kueue_workload_->status.checks.data()];
      if (std::exchange(check.state, state) != state) check.since = now_;
      check.message = std::move(message);
      change.sets_checks = check != *check_;
    }
    if (!change.sets_cluster && !change.sets_checks) return std::nullopt;
    return change;
  }

  // A job that has left its cluster is about to be suspended, and its status may say so only then.
  std::optional<dialects::AnyWrite> mirror(const WorkerCopy* copy) const {
    if (!copy && (owner_->ended() || (owner_->suspendable && !owner_->suspended)))
      return std::nullopt;
    dialects::MirrorStatus change{owner_->metadata, owner_->endpoint,
                                  dialects::mirrored_status(*owner_, copy, now_),
                                  copy ? copy->phase : dialects::Phase::Pending, copy != nullptr};
    const dialects::MirrorStatus* last =
        state_.mirrored && state_.mirrored->object.uid == owner_->metadata.uid ? &*state_.mirrored
                                                                               : nullptr;
    if (last && !last->has_copy && !copy) return std::nullopt;
    if (change.phase == (last ? last->phase : owner_->phase) &&
        dialects::same_json(change.json, last ? last->json : owner_->dispatch_source->status))
      return std::nullopt;
    return change;
  }

  bool is_due(Time time) {
    if (time > now_) next_.next_deadline = std::min(next_.next_deadline, time);
    return time <= now_;
  }

  const cache::WorkloadEntry* entry_;
  const dialects::OwnerObject* owner_;
  const KueueWorkload* kueue_workload_;
  const AdmissionCheckState* check_;
  const WorkerCache::Copies& copies_;
  WorkerCache& worker_cache_;
  const MultiKueueSettings& settings_;
  DispatchState& state_;
  Time now_;
  bool has_orphans_ = false;
  DispatchAction next_;
};

// A create that timed out may have succeeded, whatever the answer to the next attempt is.
Sending sending_after(Sending before, Outcome::Kind outcome) {
  using enum Outcome::Kind;
  if (outcome == Unknown || outcome == Throttled) return Sending::Unsure;
  return outcome == Refused && before == Sending::None ? Sending::Refused : Sending::Sent;
}

}  // namespace

void DispatchState::on_outcome(const dialects::AnyWrite& write, const Outcome& outcome, Time now) {
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  const bool is_over = is_done || outcome.kind == Outcome::Kind::Outdated;
  if (const auto* remote = std::get_if<dialects::WorkerWrite>(&write)) {
    if (remote->verb != dialects::WorkerWrite::Verb::Create) {
      if (is_over) deleted_copy = remote->object;
      return;
    }
    if (sending == Sending::None) first_sent_at = now;
    sending = sending_after(sending, outcome.kind);
    sent_at = now;
    refusal = is_done ? "its copy did not show" : outcome.message;
  } else if (const auto* status = std::get_if<dialects::MirrorStatus>(&write)) {
    if (is_done) mirrored = *status;
  } else if (is_over) {
    outdated_version = dialects::object_of(write).resource_version;
  }
}

DispatchAction next_dispatch_action(const cache::WorkloadKey& job, DispatchState& state,
                                    const DispatchContext& context, Time now) {
  return DispatchLifecycle(job, state, context, now).next();
}

}  // namespace muster::controllers::multikueue
