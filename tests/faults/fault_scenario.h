#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "faults/random.h"
#include "model/settings.h"

// What happens in one trial, in plain numbers. The checkers read these, and Muster reads manifests.
namespace muster::faults {

inline constexpr Time kBeginning{std::chrono::hours(24)};
// No fault is injected after this time.
inline constexpr Time kFaultsEnd = kBeginning + std::chrono::minutes(30);
// A stream of small work goes on for this much longer.
inline constexpr Duration kStream = std::chrono::hours(4);
// The memory of a card, in MiB.
inline constexpr int kCardMemory = 16'000;

struct Machine {
  // No pod ends on an unreachable machine. A faulty one has a condition from NVSentinel.
  enum class State { Well, Hot, Unmeasured, Gone, Cordoned, Unready, Unreachable, Faulty };

  std::string name;
  int rack = 0;
  size_t flavor = 0;
  int gpus = 8;
  int devices = 0;  // of a DRA driver
  bool is_spot = false;
  bool is_tainted = false;
  // The rest is for scenarios with devices.
  bool has_dra_gpus = false;  // in place of a device plugin's
  int sharers = 0;            // of each card in its vGPU register, if it has one
  int local_volumes = 0;
  std::optional<int> attach_limit = {};

  std::string local_volume(int index) const { return name + "-disk" + std::to_string(index); }
};

// A node group. It has its machine's name, which is also the prefix of its nodes' names.
struct MachineGroup {
  Machine machine;
  int least = 0;
  int most = 1;
  int replicas = 0;  // at the beginning
  Duration boot_time = {};
};

// A PersistentVolumeClaim whose class waits for the first consumer.
struct VolumeClaim {
  std::string name;
  bool is_local = false;  // or else a CSI driver makes its volume, and attaches it
};

// A ResourceClaim that pods name.
struct NamedClaim {
  std::string name;
  int gpus = 1;
};

struct Team {
  std::string name;
  std::vector<int> nominal = {};    // by flavor
  std::optional<int> borrows = {};  // at most, of each
  std::optional<int> lends = {};
  bool is_strict = false;
  bool preempts = false;
  bool is_nested = false;  // in a cohort within the one cohort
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
    RayCluster,
  };
  // How a pod asks for its GPUs. A device plugin or a DeviceClass may serve a limit.
  enum class Request { Limit, Fraction, Vgpu, ClaimTemplate, NamedClaim };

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
  bool misstates_limit = false;  // so that it must wait in its queue for ever
  bool uses_port = false;
  bool is_protected = false;
  bool never_preempts = false;
  bool exits_cleanly = false;  // with 0, when it is told to stop
  bool has_failure_policy = false;
  bool is_in_stream = false;  // one of many small pods that keep coming, with no time limit
  Time submitted = kBeginning;
  Time deleted = kNever;
  std::optional<Duration> runs_for = {};
  // The minimum of an elastic task. A Job states none, and needs as many pods as it was admitted
  // with.
  std::optional<int> minimum = {};
  int step = 1;
  std::vector<std::pair<Time, int>> resizes = {};
  // These are for scenarios with devices.
  Request request = Request::Limit;
  int percent = 100;  // of the memory of each of its cards
  int cores = 0;      // of each card's 100
  size_t named_claim = 0;
  std::vector<size_t> volume_claims = {};

  bool shares_cards() const { return request == Request::Fraction || request == Request::Vgpu; }
  int card_memory() const { return kCardMemory * percent / 100; }

  int pods_at(Time time) const {
    int count = pods;
    for (const auto& [at, size] : resizes) count = at <= time ? size : count;
    return count;
  }
  int most_pods() const {
    int count = pods;
    for (const auto& [at, size] : resizes) count = std::max(count, size);
    return count;
  }
  // The bounds on how many pods the task needs in order to run.
  int least_needed() const { return minimum.value_or(pods); }
  int most_needed() const { return kind == Kind::IndexedJob ? most_pods() : least_needed(); }

  bool is_gang() const {
    return kind != Kind::Deployment && (kind != Kind::LooseJob || team.has_value());
  }
  // Whether the task has no controller to replace the pods that it loses.
  bool is_bare() const { return kind <= Kind::PodGroup; }
};

struct NodeFault {
  Time at;
  size_t machine = 0;
  Machine::State state = Machine::State::Well;
};

// Each rate is in percent.
struct FaultRates {
  int bad_writes = 0;
  int stalls = 0;    // of a watch, for each change
  int expiries = 0;  // likewise
  int crashes = 0;   // for each write
  int freezes = 0;   // of crashes: the leader resumes and believes that it leads
};

enum class Family { Plain, Elastic, Devices };

struct FaultScenario {
  enum class System { None, Kueue, Volcano, YuniKorn };

  Family family = Family::Plain;
  Settings settings;
  System system = System::None;
  bool is_one_cohort = false;
  size_t flavors = 1;
  // The scale of run times and of the gaps between submissions. A short pace makes writes race.
  Duration pace = {};
  std::vector<Machine> machines;
  std::vector<Team> teams;
  std::vector<Task> tasks;
  std::vector<NodeFault> node_faults;
  std::vector<Time> pod_losses;
  FaultRates fault_rates;
  std::vector<MachineGroup> groups;
  std::vector<Time> machine_losses;  // in the node groups
  std::vector<NamedClaim> named_claims;
  std::vector<VolumeClaim> volume_claims;
};

FaultScenario draw_scenario(Random& random, Family family);
// Gives the scenario's nodes and work shared cards, DRA and volumes, and adds node groups.
void draw_devices(Random& random, FaultScenario& scenario);

}  // namespace muster::faults
