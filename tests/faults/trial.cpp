#include "faults/trial.h"

#include <map>
#include <memory>

#include <boost/container_hash/hash.hpp>
#include <fmt/ostream.h>

#include "faults/auditor.h"
#include "faults/device_auditor.h"
#include "faults/device_manifests.h"
#include "faults/manifests.h"
#include "faults/narrator.h"
#include "faults/replica.h"
#include "faults/world.h"

namespace muster::faults {
namespace {

using namespace std::chrono_literals;
using Kind = control::Outcome::Kind;

constexpr Duration kLease = 15s;
constexpr Duration kLongestRequest = 1min;  // as the API server has it
// Longer than any run time, timeout or backoff, and their sum.
constexpr Duration kRest = 4h;
// A reservation waits for many times the run of what is in its way, and longer after each lapse.
constexpr Duration kRestAfterLapses = 72h;
constexpr Duration kLongestStory = std::chrono::days(30);
constexpr int64_t kMostWrites = 50'000;
constexpr int kMostStepsAtOnce = 10'000;
// To one object. A reservation that cannot gain is tried every few hours, and says so.
constexpr int64_t kMostWritesAtRest = 60;

// A ClusterQueue and a LocalQueue may have one name.
std::string subject_of(const control::Write& write) {
  const auto* queue = std::get_if<control::SetQueueStatus>(&write.action);
  const std::string key = control::object_of(write.action).key();
  return queue ? key + '#' + std::to_string(static_cast<int>(queue->kind)) : key;
}

std::unique_ptr<Audit> auditor_for(const Story& story, sim::Cluster& cluster) {
  if (story.family == Family::Devices) return std::make_unique<DeviceAuditor>(story, cluster);
  return std::make_unique<Auditor>(story, cluster);
}

class Trial final : public sim::Watcher {
 public:
  Trial(uint64_t seed, Bug bug, Family family, std::ostream* transcript)
      : dice_(seed), bug_(bug), transcript_(transcript), story_(draw_story(dice_, family)) {
    cluster_.add_watcher(*this);
    for (size_t task = 0; transcript && task < story_.tasks.size(); ++task)
      *transcript << manifest_of(story_, task, kBeginning);
    if (!transcript) return;
    *transcript << setting_of(story_);
    for (const Machine& machine : story_.machines)
      *transcript << manifest_of(machine, Machine::State::Well);
    for (const MachineGroup& group : story_.groups) *transcript << manifest_of(group);
  }

  void changed(const dialects::Object& object) override {
    if (transcript_) tell("    " + describe(object));
  }
  void deleted(const dialects::Object& object) override {
    if (transcript_) tell("    gone: " + describe(object));
  }

  Verdict run() try {
    world_.run();
    add_replica();
    add_replica();
    replicas_[0]->elect();
    while (now() < end_of_rest()) {
      if (now() > kBeginning + kLongestStory) throw Violation("rest: pods never stop moving");
      settle();
      advance();
    }
    auditor_->check_rest();
    return verdict_;
  } catch (const Violation& violation) {
    tell(verdict_.violation = violation.what());
    return verdict_;
  }

 private:
  // Shared with what is planned for it, which may outlive it.
  using Process = std::shared_ptr<Replica>;

  Time now() const { return cluster_.now(); }

  Time last_change() const {
    return std::max({auditor_->last_move(), kCalm, story_.tasks.back().submitted});
  }

  Time end_of_rest() {
    if (std::ranges::any_of(replicas_, &Replica::has_reservations)) last_reserved_ = now();
    const Time latest = last_change() + kRestAfterLapses;
    if (story_.tasks.back().is_in_stream) return latest;
    return std::min(latest, std::max(last_change(), last_reserved_) + kRest);
  }

  Time wake() const {
    Time wake = std::min(calendar_.wake(), world_.wake());
    for (const Process& replica : replicas_) wake = std::min(wake, replica->wake());
    return wake;
  }

  void settle() {
    for (int steps = 0; steps == 0 || wake() <= now(); ++steps) {
      if (steps > kMostStepsAtOnce) throw Violation("rest: time stands still");
      calendar_.run_one(now());
      world_.run();
      for (const Process& replica : std::vector(replicas_)) take_turn(replica);
    }
  }

  void advance() {
    auditor_->pass();
    cluster_.advance_to(std::min(wake(), now() + kRest));
    auditor_->pass();
  }

  void take_turn(const Process& replica) {
    for (runtime::Errand& errand : replica->run(now())) {
      send(replica, std::move(errand));
      if (!replica->is_deposed && now() < kCalm && dice_.percent(story_.weather.crashes) &&
          !is_leaderless_)
        return fail(replica);
    }
  }

  void add_replica() {
    replicas_.push_back(
        std::make_shared<Replica>(story_, journal_, world_.provider(), dice_, bug_));
  }

  // What it had made ready and not yet sent is lost, unless it wakes again.
  void fail(const Process& leader) {
    const bool freezes = dice_.percent(story_.weather.freezes);
    tell(freezes ? "the leader freezes" : "the leader crashes");
    ++verdict_.crashes;
    is_leaderless_ = true;
    leader->frozen_until = freezes ? now() + kLease + dice_.up_to(30s) : kNever;
    calendar_.at(freezes ? leader->frozen_until + dice_.up_to(5s) : now(), [this, leader] {
      leader->frozen_until = kNever;
      std::erase(replicas_, leader);
    });
    // A leader that is told to stop gives the lease up.
    const Duration vacancy = freezes || dice_.percent(50) ? kLease : 20ms;
    const Process successor = replicas_.back();
    calendar_.at(now() + vacancy, [this, leader, successor] {
      tell("the standby leads");
      leader->is_deposed = true;
      is_leaderless_ = false;
      successor->elect();
      add_replica();
    });
  }

  void send(const Process& replica, runtime::Errand errand) {
    const auto letter = std::make_shared<const runtime::Errand>(std::move(errand));
    const Time horizon = replica->horizon(now());
    note(letter->write);
    auditor_->hear(letter->write, {horizon, replica->is_deposed});
    const auto reply = [this, replica, letter](Kind kind, Duration delay) {
      if (replica->frozen_until == kNever) return;
      calendar_.at(std::max(now() + delay, replica->frozen_until), [this, replica, letter, kind] {
        if (kind != Kind::Done) tell(describe({kind}) + ": " + describe(letter->write));
        replica->answer(*letter, {kind, "it went wrong", 1s}, now());
      });
    };
    const auto land = [this, replica, letter, horizon] {
      return perform(letter->write, {horizon, replica->is_deposed});
    };
    const auto later = [&](Duration most, const auto& event) {
      calendar_.at(now() + dice_.up_to(most), event);
    };
    const Duration quick = dice_.up_to(20ms);
    const Duration slow = dice_.up_to(dice_.one_of<Duration>({1s, kLongestRequest}));

    enum Fate { Sound, Throttled, Refused, Lost, Unanswered, Slow, SlowReply, Repeated, Conflict };
    const bool is_bad = now() < kCalm && dice_.percent(story_.weather.bad_writes);
    switch (is_bad ? dice_.between(Throttled, Conflict) : Sound) {
      case Throttled:
        return reply(Kind::Throttled, quick);
      case Refused:
        return reply(Kind::Refused, quick);
      case Lost:
        return reply(Kind::Unknown, slow);
      case Unanswered:
        reply(Kind::Unknown, slow);
        return later(dice_.one_of<Duration>({20ms, kLongestRequest}), land);
      case Slow:
        return later(slow, [=] { reply(land(), quick); });
      case SlowReply:
        return later(quick, [=] { reply(land(), slow); });
      case Repeated:
        later(quick, land);
        return later(slow, [=] { reply(land(), quick); });
      case Conflict:
        world_.touch(control::object_of(letter->write.action));
        [[fallthrough]];
      default:
        later(20ms, [=] { reply(land(), quick); });
    }
  }

  Kind perform(const control::Write& write, const Sender& sender) {
    const auto* suspension = std::get_if<control::SetSuspended>(&write.action);
    const bool releases = std::holds_alternative<control::Evict>(write.action) ||
                          (suspension && suspension->suspended);
    if (bug_ == Bug::NeverReleases && releases) return Kind::Done;
    if (bug_ == Bug::DeletesWhatSucceeded) {
      const dialects::Pod* pod = cluster_.pod(control::object_of(write.action).key() + "-all-0");
      if (pod && pod->ended()) cluster_.erase_pod(pod->metadata.key());
    }
    auditor_->attribute_to(sender);
    const Kind kind = world_.perform(write).kind;
    auditor_->attribute_to(std::nullopt);
    return kind;
  }

  void note(const control::Write& write) {
    const std::string line = describe(write);
    tell(line);
    boost::hash_combine(verdict_.fingerprint, line);
    if (++verdict_.writes > kMostWrites) throw Violation("rest: writes go on, such as " + line);
    verdict_.binds += std::holds_alternative<control::Bind>(write.action) ? 1 : 0;
    verdict_.evictions += std::holds_alternative<control::Evict>(write.action) ? 1 : 0;
    verdict_.resizes += std::holds_alternative<control::Resize>(write.action) ? 1 : 0;
    if (now() > last_change() + kRest / 2 &&
        ++writes_at_rest_[subject_of(write)] >
            (story_.settings.reserving.after ? kMostWritesAtRest : 0))
      throw Violation("rest: writes go on, such as " + line);
  }

  void tell(std::string_view line) const {
    if (transcript_) fmt::print(*transcript_, "{:9.3f} {}\n", (now() - kBeginning) / 1.0s, line);
  }

  Dice dice_;
  Bug bug_;
  std::ostream* transcript_;
  const Story story_;
  sim::Cluster cluster_{kBeginning, story_.settings};
  Journal journal_{cluster_};
  World world_{story_, cluster_, dice_};
  std::unique_ptr<Audit> auditor_ = auditor_for(story_, cluster_);
  Calendar calendar_;
  std::vector<Process> replicas_;  // the newest stands by
  Time last_reserved_ = {};
  bool is_leaderless_ = false;
  std::map<std::string, int64_t> writes_at_rest_;
  Verdict verdict_;
};

}  // namespace

Verdict run_trial(uint64_t seed, Bug bug, Family family, std::ostream* transcript) {
  return Trial(seed, bug, family, transcript).run();
}

}  // namespace muster::faults
