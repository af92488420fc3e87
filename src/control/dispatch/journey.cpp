#include "control/dispatch/journey.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/dispatch/passport.h"

namespace muster::control::dispatch {
namespace {

using dialects::CheckState;
using dialects::Copy;
using dialects::WorkloadObject;
using Sending = Logbook::Sending;
using State = CheckState::State;

// An API server gives up on a request after a minute.
constexpr Duration kTimeForCopyToShow = std::chrono::seconds(90);

class Journey {
 public:
  Journey(const assembly::Identity& job, Logbook& log, const Surroundings& surroundings, Time now)
      : assembly_(surroundings.cache.assembly(job)),
        work_(assembly_ ? assembly_->submission() : nullptr),
        record_(assembly_ ? assembly_->record : nullptr),
        check_(record_ ? surroundings.cache.queues().dispatch_check(*record_) : nullptr),
        copies_(surroundings.workers.copies_of(job)),
        workers_(surroundings.workers),
        settings_(surroundings.settings),
        log_(log),
        now_(now) {}

  Leg next() {
    leg_.action = recall_strays();
    if (!leg_.action && record_ && assembly_->may_travel &&
        record_->metadata.version != log_.outdated_record)
      leg_.action = cluster().empty() ? at_home() : abroad();
    return std::move(leg_);
  }

 private:
  const std::string& cluster() const { return record_->status.cluster; }

  bool is_to_run() const {
    return record_->status.admission && !record_->evicted() && !record_->finished() &&
           !work_->metadata.deleting && state() <= State::Ready;
  }

  // It goes by the Workloads, since the watch of a job's own kind may fail without stopping Muster.
  bool is_claimed(const Copy& copy) const {
    return assembly_ && std::ranges::any_of(assembly_->workloads, [&](const WorkloadObject& one) {
             return one.status.cluster == copy.sent_to && !one.owners.empty() &&
                    one.owners[0].uid == copy.original;
           });
  }

  std::optional<Action> recall_strays() {
    for (const auto& [cluster, copy] : copies_) {
      if (is_claimed(copy)) continue;
      const bool is_in_sight = !workers_.outage(cluster, copy.endpoint.api->type, now_);
      has_strays_ |= is_in_sight || (work_ && work_->metadata.uid == copy.original &&
                                     work_->passport && !work_->passport->is_requeued_when_lost);
      if (!is_in_sight) continue;
      if (std::optional<Action> action = recall(cluster, copy, WriteAbroad::Verb::Delete))
        return action;
    }
    return std::nullopt;
  }

  std::optional<Action> recall(const std::string& cluster, const Copy& copy,
                               WriteAbroad::Verb verb) const {
    if (copy.metadata.deleting || log_.recalled == copy.metadata) return std::nullopt;
    return WriteAbroad{copy.metadata, verb, copy.endpoint, cluster};
  }

  std::optional<Action> at_home() {
    log_.sending = Sending::None;
    log_.is_moving = false;
    const auto has_passed = [&](const CheckState& one) {
      return one.state == (&one == check_ ? State::Pending : State::Ready);
    };
    if (!is_to_run() || !check_ || has_strays_ ||
        !std::ranges::all_of(record_->status.checks, has_passed)) {
      log_.choice.clear();
      log_.excuse.clear();
      return mirror(nullptr);
    }
    if (!log_.choice.empty()) return record(log_.choice, State::Pending, waits_in(log_.choice));
    leg_.want = Leg::Want::Cluster;
    if (log_.excuse.empty()) return std::nullopt;
    const std::optional<Action> action = record("", State::Pending, log_.excuse);
    return action ? action : mirror(nullptr);
  }

  std::optional<Action> abroad() {
    log_.choice.clear();
    log_.excuse.clear();
    if (const Outage* outage = workers_.outage(cluster(), work_->type(), now_))
      return out_of_sight(*outage);
    const auto entry = copies_.find(cluster());
    if (entry != copies_.end() && is_claimed(entry->second)) return follow(entry->second);
    return record_->finished() || work_->ended() ? std::nullopt : without_copy();
  }

  std::optional<Action> follow(const Copy& copy) {
    log_.sending = Sending::None;
    log_.refusal.clear();
    if (copy.metadata.deleting) return std::nullopt;
    log_.is_moving &= !copy.has_started;
    if (!is_to_run()) {
      if (copy.ended() || record_->finished()) return mirror(&copy);
      return recall(cluster(), copy, WriteAbroad::Verb::Delete);
    }
    if (log_.is_moving) return recall(cluster(), copy, WriteAbroad::Verb::DeleteUnchanged);
    // Its worker may have evicted it, and then it waits there again.
    if (!copy.has_started) leg_.want = Leg::Want::BetterCluster;
    const std::optional<Action> action =
        copy.has_started
            ? record(cluster(), State::Ready, "has started in the cluster " + cluster())
            : record(cluster(), state(), waits_in(cluster()));
    return action ? action : mirror(&copy);
  }

  std::optional<Action> without_copy() {
    const bool tries_again = log_.sending == Sending::Unsure && is_to_run() &&
                             now_ < log_.first_sent_at + kTimeForCopyToShow;
    const bool may_come = log_.sending == Sending::Unsure || log_.sending == Sending::Sent;
    if (!tries_again && may_come && !is_due(log_.sent_at + kTimeForCopyToShow)) return std::nullopt;
    if (!is_to_run() || log_.is_moving) {
      const bool starts_anew = is_to_run() && state() == State::Ready;
      return record("", starts_anew ? State::Retry : state(), "has left the cluster " + cluster());
    }
    if (state() == State::Ready) {
      return record("", work_->passport->is_requeued_when_lost ? State::Retry : State::Rejected,
                    fmt::format("its copy in the cluster {} was deleted", cluster()));
    }
    if (log_.sending != Sending::None && !tries_again)
      return record("", state(),
                    fmt::format("was not taken by the cluster {}: {}", cluster(), log_.refusal));
    return WriteAbroad{
        work_->metadata, WriteAbroad::Verb::Create, work_->endpoint, cluster(),
        dialects::copy_manifest(*work_, {assembly_->queue, settings_.origin, cluster()})};
  }

  // Even a copy that was never seen may be running there.
  std::optional<Action> out_of_sight(const Outage& outage) {
    if (record_->finished()) return std::nullopt;
    if (work_->passport->is_requeued_when_lost && is_due(outage.since + settings_.lost_timeout)) {
      return record("", is_to_run() ? State::Retry : state(),
                    fmt::format("its cluster {} was out of reach for {}", cluster(),
                                format_duration(settings_.lost_timeout)));
    }
    if (outage.cause.empty() || !is_to_run()) return std::nullopt;
    return record(cluster(), state(),
                  fmt::format("is in the cluster {}, which is out of reach", cluster()));
  }

  static std::string waits_in(const std::string& cluster) {
    return "waits in the cluster " + cluster;
  }

  // Work goes on when its AdmissionCheck is deleted.
  State state() const {
    if (check_) return check_->state;
    return record_->admitted() ? State::Ready : State::Pending;
  }

  // Nothing if the record says all that already.
  std::optional<Action> record(const std::string& cluster, State state, std::string message) const {
    SetWorkloadStatus change{record_->metadata, record_->status};
    change.status.cluster = cluster;
    change.sets_cluster = cluster != record_->status.cluster;
    if (check_) {
      CheckState& check = change.status.checks[check_ - record_->status.checks.data()];
      if (std::exchange(check.state, state) != state) check.since = now_;
      check.message = std::move(message);
      change.sets_checks = check != *check_;
    }
    if (!change.sets_cluster && !change.sets_checks) return std::nullopt;
    return change;
  }

  // Work that has left its cluster is suspended in a moment, and only then may say so.
  std::optional<Action> mirror(const Copy* copy) const {
    if (!copy && (work_->ended() || (work_->suspendable && !work_->suspended))) return std::nullopt;
    MirrorStatus change{work_->metadata, work_->endpoint,
                        dialects::mirrored_status(*work_, copy, now_),
                        copy ? copy->phase : dialects::Phase::Pending, copy != nullptr};
    const MirrorStatus* last = log_.mirrored && log_.mirrored->object.uid == work_->metadata.uid
                                   ? &*log_.mirrored
                                   : nullptr;
    if (last && !last->has_copy && !copy) return std::nullopt;
    if (change.phase == (last ? last->phase : work_->phase) &&
        dialects::same_json(change.json, last ? last->json : work_->passport->status))
      return std::nullopt;
    return change;
  }

  bool is_due(Time time) {
    if (time > now_) leg_.wake = std::min(leg_.wake, time);
    return time <= now_;
  }

  const assembly::Assembly* assembly_;
  const dialects::Submission* work_;
  const WorkloadObject* record_;
  const CheckState* check_;
  const Workers::Copies& copies_;
  Workers& workers_;
  const Dispatching& settings_;
  Logbook& log_;
  Time now_;
  bool has_strays_ = false;
  Leg leg_;
};

// One that timed out may have been done, whatever the next attempt is told.
Sending sending_after(Sending before, Outcome::Kind outcome) {
  using enum Outcome::Kind;
  if (outcome == Unknown || outcome == Throttled) return Sending::Unsure;
  return outcome == Refused && before == Sending::None ? Sending::Refused : Sending::Sent;
}

}  // namespace

void Logbook::note(const Action& action, const Outcome& outcome, Time now) {
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  const bool is_over = is_done || outcome.kind == Outcome::Kind::Outdated;
  if (const auto* abroad = std::get_if<WriteAbroad>(&action)) {
    if (abroad->verb != WriteAbroad::Verb::Create) {
      if (is_over) recalled = abroad->object;
      return;
    }
    if (sending == Sending::None) first_sent_at = now;
    sending = sending_after(sending, outcome.kind);
    sent_at = now;
    refusal = is_done ? "its copy did not show" : outcome.message;
  } else if (const auto* status = std::get_if<MirrorStatus>(&action)) {
    if (is_done) mirrored = *status;
  } else if (is_over) {
    outdated_record = object_of(action).version;
  }
}

Leg next_leg(const assembly::Identity& job, Logbook& logbook, const Surroundings& surroundings,
             Time now) {
  return Journey(job, logbook, surroundings, now).next();
}

}  // namespace muster::control::dispatch
