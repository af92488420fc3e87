#include "faults/fault_trial.h"

#include <map>
#include <memory>

#include <boost/container_hash/hash.hpp>
#include <fmt/ostream.h>

#include "faults/device_invariant_checker.h"
#include "faults/device_manifests.h"
#include "faults/invariant_checker.h"
#include "faults/manifests.h"
#include "faults/replica.h"
#include "faults/trace_printer.h"
#include "faults/world.h"

namespace muster::faults {
namespace {

using namespace std::chrono_literals;
using Kind = controllers::Outcome::Kind;

constexpr Duration kLease = 15s;
constexpr Duration kLongestRequest = 1min;  // as the API server has it
// A cluster is at rest after this long without a change, which exceeds any sum of run time, timeout
// and backoff.
constexpr Duration kRest = 4h;
// Rest takes longer with reservations, which wait for many times the run time of what is in their
// way, and longer after each lapse.
constexpr Duration kRestAfterLapses = 72h;
constexpr Duration kLongestScenario = std::chrono::days(30);
constexpr int64_t kMostWrites = 50'000;
constexpr int kMostStepsAtOnce = 10'000;
// The limit on writes to one object at rest. It is not zero, because a reservation that cannot
// succeed is retried every few hours and reports that.
constexpr int64_t kMostWritesAtRest = 60;

// Names a write's object uniquely, since a ClusterQueue and a LocalQueue may have the same name.
std::string subject_of(const controllers::Write& write) {
  const auto* queue = std::get_if<dialects::SetQueueStatus>(&write.action);
  const std::string key = dialects::object_of(write.action).key();
  return queue ? key + '#' + std::to_string(static_cast<int>(queue->kind)) : key;
}

std::unique_ptr<Checker> checker_for(const FaultScenario& scenario, sim::FakeApiServer& cluster) {
  if (scenario.family == Family::Devices)
    return std::make_unique<DeviceInvariantChecker>(scenario, cluster);
  return std::make_unique<InvariantChecker>(scenario, cluster);
}

class FaultTrial final : public sim::Watcher {
 public:
  FaultTrial(uint64_t seed, Bug bug, Family family, std::ostream* transcript)
      : random_(seed),
        bug_(bug),
        transcript_(transcript),
        scenario_(draw_scenario(random_, family)) {
    cluster_.add_watcher(*this);
    for (size_t task = 0; transcript && task < scenario_.tasks.size(); ++task)
      *transcript << manifest_of(scenario_, task, kBeginning);
    if (!transcript) return;
    *transcript << setting_of(scenario_);
    for (const Machine& machine : scenario_.machines)
      *transcript << manifest_of(machine, Machine::State::Well);
    for (const MachineGroup& group : scenario_.groups) *transcript << manifest_of(group);
  }

  void changed(const dialects::Object& object) override {
    if (transcript_) tell("    " + describe(object));
  }
  void deleted(const dialects::Object& object) override {
    if (transcript_) tell("    gone: " + describe(object));
  }

  TrialResult run() try {
    world_.run();
    add_replica();
    add_replica();
    replicas_[0]->elect();
    while (now() < end_of_rest()) {
      if (now() > kBeginning + kLongestScenario)
        throw BrokenPromise("rest: pods never stop moving");
      settle();
      advance();
    }
    auditor_->check_rest();
    return trial_result_;
  } catch (const BrokenPromise& broken_promise) {
    tell(trial_result_.violation = broken_promise.what());
    return trial_result_;
  }

 private:
  // A replica is shared with its scheduled events, which may outlive it.
  using Process = std::shared_ptr<Replica>;

  Time now() const { return cluster_.now(); }

  Time last_change() const {
    return std::max({auditor_->last_move(), kFaultsEnd, scenario_.tasks.back().submitted});
  }

  Time end_of_rest() {
    if (std::ranges::any_of(replicas_, &Replica::has_reservations)) last_reserved_ = now();
    const Time latest = last_change() + kRestAfterLapses;
    if (scenario_.tasks.back().is_in_stream) return latest;
    return std::min(latest, std::max(last_change(), last_reserved_) + kRest);
  }

  Time next_deadline() const {
    Time deadline = std::min(event_schedule_.next_deadline(), world_.next_deadline());
    for (const Process& replica : replicas_)
      deadline = std::min(deadline, replica->next_deadline());
    return deadline;
  }

  void settle() {
    for (int steps = 0; steps == 0 || next_deadline() <= now(); ++steps) {
      if (steps > kMostStepsAtOnce) throw BrokenPromise("rest: time stands still");
      event_schedule_.run_one(now());
      world_.run();
      for (const Process& replica : std::vector(replicas_)) take_turn(replica);
    }
  }

  void advance() {
    auditor_->on_time_passing();
    cluster_.advance_to(std::min(next_deadline(), now() + kRest));
    auditor_->on_time_passing();
  }

  void take_turn(const Process& replica) {
    for (loop::PendingWrite& pending : replica->run(now())) {
      send(replica, std::move(pending));
      if (!replica->is_deposed && now() < kFaultsEnd &&
          random_.percent(scenario_.fault_rates.crashes) && !is_leaderless_)
        return fail(replica);
    }
  }

  void add_replica() {
    replicas_.push_back(
        std::make_shared<Replica>(scenario_, journal_, world_.provider(), random_, bug_));
  }

  // Crashes or freezes the leader. The writes that it has not sent are lost, unless it resumes.
  void fail(const Process& leader) {
    const bool freezes = random_.percent(scenario_.fault_rates.freezes);
    tell(freezes ? "the leader freezes" : "the leader crashes");
    ++trial_result_.crashes;
    is_leaderless_ = true;
    leader->frozen_until = freezes ? now() + kLease + random_.up_to(30s) : kNever;
    event_schedule_.at(freezes ? leader->frozen_until + random_.up_to(5s) : now(), [this, leader] {
      leader->frozen_until = kNever;
      std::erase(replicas_, leader);
    });
    // A leader that stops cleanly releases the lease, so its successor takes over at once.
    const Duration leaderless_for = freezes || random_.percent(50) ? kLease : 20ms;
    const Process successor = replicas_.back();
    event_schedule_.at(now() + leaderless_for, [this, leader, successor] {
      tell("the standby leads");
      leader->is_deposed = true;
      is_leaderless_ = false;
      successor->elect();
      add_replica();
    });
  }

  void send(const Process& replica, loop::PendingWrite pending) {
    const auto letter = std::make_shared<const loop::PendingWrite>(std::move(pending));
    const Time horizon = replica->horizon(now());
    note(letter->write);
    auditor_->on_write(letter->write, {horizon, replica->is_deposed});
    const auto reply = [this, replica, letter](Kind kind, Duration delay) {
      if (replica->frozen_until == kNever) return;
      event_schedule_.at(std::max(now() + delay, replica->frozen_until),
                         [this, replica, letter, kind] {
                           if (kind != Kind::Done)
                             tell(describe({kind}) + ": " + describe(letter->write));
                           replica->answer(*letter, {kind, "it went wrong", 1s}, now());
                         });
    };
    const auto land = [this, replica, letter, horizon] {
      return perform(letter->write, {horizon, replica->is_deposed});
    };
    const auto later = [&](Duration most, const auto& event) {
      event_schedule_.at(now() + random_.up_to(most), event);
    };
    const Duration quick = random_.up_to(20ms);
    const Duration slow = random_.up_to(random_.one_of<Duration>({1s, kLongestRequest}));

    enum Fate { Sound, Throttled, Refused, Lost, Unanswered, Slow, SlowReply, Repeated, Conflict };
    const bool is_bad = now() < kFaultsEnd && random_.percent(scenario_.fault_rates.bad_writes);
    switch (is_bad ? random_.between(Throttled, Conflict) : Sound) {
      case Throttled:
        return reply(Kind::Throttled, quick);
      case Refused:
        return reply(Kind::Refused, quick);
      case Lost:
        return reply(Kind::Unknown, slow);
      case Unanswered:
        reply(Kind::Unknown, slow);
        return later(random_.one_of<Duration>({20ms, kLongestRequest}), land);
      case Slow:
        return later(slow, [=] { reply(land(), quick); });
      case SlowReply:
        return later(quick, [=] { reply(land(), slow); });
      case Repeated:
        later(quick, land);
        return later(slow, [=] { reply(land(), quick); });
      case Conflict:
        world_.touch(dialects::object_of(letter->write.action));
        [[fallthrough]];
      default:
        later(20ms, [=] { reply(land(), quick); });
    }
  }

  Kind perform(const controllers::Write& write, const Sender& sender) {
    const auto* suspension = std::get_if<dialects::SetSuspended>(&write.action);
    const bool releases = std::holds_alternative<dialects::Evict>(write.action) ||
                          (suspension && suspension->suspended);
    if (bug_ == Bug::NeverReleases && releases) return Kind::Done;
    if (bug_ == Bug::DeletesWhatSucceeded) {
      const dialects::Pod* pod = cluster_.pod(dialects::object_of(write.action).key() + "-all-0");
      if (pod && pod->ended()) cluster_.erase_pod(pod->metadata.key());
    }
    auditor_->attribute_to(sender);
    const Kind kind = world_.perform(write).kind;
    auditor_->attribute_to(std::nullopt);
    return kind;
  }

  void note(const controllers::Write& write) {
    const std::string line = describe(write);
    tell(line);
    boost::hash_combine(trial_result_.fingerprint, line);
    if (++trial_result_.writes > kMostWrites)
      throw BrokenPromise("rest: writes go on, such as " + line);
    trial_result_.binds += std::holds_alternative<dialects::Bind>(write.action) ? 1 : 0;
    trial_result_.evictions += std::holds_alternative<dialects::Evict>(write.action) ? 1 : 0;
    trial_result_.resizes +=
        std::holds_alternative<dialects::ResizeNodeGroup>(write.action) ? 1 : 0;
    if (now() > last_change() + kRest / 2 &&
        ++writes_at_rest_[subject_of(write)] >
            (scenario_.settings.reservations.after ? kMostWritesAtRest : 0))
      throw BrokenPromise("rest: writes go on, such as " + line);
  }

  void tell(std::string_view line) const {
    if (transcript_) fmt::print(*transcript_, "{:9.3f} {}\n", (now() - kBeginning) / 1.0s, line);
  }

  Random random_;
  Bug bug_;
  std::ostream* transcript_;
  const FaultScenario scenario_;
  sim::FakeApiServer cluster_{kBeginning, scenario_.settings};
  Journal journal_{cluster_};
  World world_{scenario_, cluster_, random_};
  std::unique_ptr<Checker> auditor_ = checker_for(scenario_, cluster_);
  EventSchedule event_schedule_;
  std::vector<Process> replicas_;  // the newest stands by
  Time last_reserved_ = {};
  bool is_leaderless_ = false;
  std::map<std::string, int64_t> writes_at_rest_;
  TrialResult trial_result_;
};

}  // namespace

TrialResult run_trial(uint64_t seed, Bug bug, Family family, std::ostream* transcript) {
  return FaultTrial(seed, bug, family, transcript).run();
}

}  // namespace muster::faults
