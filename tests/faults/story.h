#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faults/dice.h"
#include "model/settings.h"

// What happens in one trial, in plain numbers. The auditor reads these, and Muster reads manifests.
namespace muster::faults {

inline constexpr Time kBeginning{std::chrono::hours(24)};
// Nothing goes wrong after this.
inline constexpr Time kCalm = kBeginning + std::chrono::minutes(30);

struct Machine {
  enum class State { Well, Gone, Cordoned, Unready, Hot, Unmeasured };

  std::string name;
  int rack = 0;
  int gpus = 8;
  int devices = 0;  // of a DRA driver
  bool is_spot = false;
  bool is_tainted = false;
};

struct Team {
  std::string name;
  int nominal = 0;
  std::optional<int> borrows = {};  // at most
  std::optional<int> lends = {};
  bool is_strict = false;
  bool preempts = false;
};

struct Task {
  enum class Kind {
    Foreign,  // a pod that another scheduler binds
    Pod,
    Group,
    PodGroup,
    LooseJob,
    IndexedJob,
    PyTorchJob,
    JobSet,
    Deployment,
    VolcanoJob,
  };

  std::string name;  // a later task may have it again
  Kind kind = Kind::Pod;
  int pods = 1;
  int gpus = 1;
  int devices = 0;
  int priority = 0;
  std::optional<size_t> team = {};
  bool in_one_rack = false;
  bool on_spot = false;
  bool tolerates = false;
  bool one_per_node = false;
  bool shuns_heat = false;
  bool states_limit = false;
  Time submitted = kBeginning;
  Time deleted = kNever;
  std::optional<Duration> runs_for = {};

  bool is_gang() const {
    return kind != Kind::Deployment && (kind != Kind::LooseJob || team.has_value());
  }
  // Nobody replaces the pods that it loses.
  bool is_bare() const { return kind <= Kind::PodGroup; }
};

struct Mishap {
  Time at;
  size_t machine = 0;
  Machine::State state = Machine::State::Well;
};

// Each is in percent.
struct Weather {
  int bad_writes = 0;
  int stalls = 0;    // of a watch, for each change
  int expiries = 0;  // likewise
  int crashes = 0;   // for each write
  int freezes = 0;   // of those crashes: the leader wakes again, and believes that it still leads
};

struct Story {
  enum class System { None, Kueue, Volcano, YuniKorn };

  Settings settings;
  System system = System::None;
  bool is_one_cohort = false;
  // Run times and the gaps between submissions go by it. A short one makes writes race.
  Duration pace = {};
  std::vector<Machine> machines;
  std::vector<Team> teams;
  std::vector<Task> tasks;
  std::vector<Mishap> mishaps;
  std::vector<Time> pod_losses;
  Weather weather;
};

Story draw_story(Dice& dice);

}  // namespace muster::faults
