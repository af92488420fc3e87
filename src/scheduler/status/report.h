#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"
#include "model/time.h"
#include "model/workload.h"

namespace muster::status {

// What became of a cluster and its work. Times count from the start.
struct Report {
  enum class State { Pending, Running, Finished, Failed };

  struct Pod {
    std::string name;
    std::string pod_set;
    int rank = 0;
    std::string node;
    std::vector<std::string> devices = {};
  };

  // What a workload holds from this time on.
  struct Usage {
    Duration from;
    double gpus = 0;
    Amount cpu = 0;
  };

  struct Workload {
    std::string ns;
    std::string name;
    std::string kind;
    State state = State::Pending;
    Duration submitted = {};
    std::optional<Duration> started = {};
    std::optional<Duration> finished = {};
    int evictions = 0;
    double lost_gpu_hours = 0;  // in those, since its last start or checkpoint
    // Of a gang's time since its first start, the part in which it did work that was not lost.
    std::optional<double> useful_fraction = {};
    std::string reason = {};
    std::string placement = {};
    std::vector<Pod> pods = {};
    StartKind start = StartKind::Immediate;
    std::optional<Duration> estimated_start = {};
    std::string estimate = {};  // in words, or why there is none
    std::string queue = {};
    std::vector<Usage> usage = {};
    // For each level above the nodes, how many links of a ring over its ranks lead to another
    // domain.
    std::vector<int> ring_links = {};
    std::string cluster = {};  // the worker that has it
    std::string uid = {};
    std::string original_uid = {};  // of a copy on a worker, by uid
  };

  struct Event {
    Duration time = {};
    std::string_view type;
    std::string workload = {};
    std::string group = {};  // in place of a workload
    int nodes = 0;
    std::string cluster = {};
  };

  // For all nodes, busy or not.
  struct Costs {
    double node_hours = 0;
    double gpu_hours = 0;
    double cost = 0;
  };

  struct Node {
    std::string name;
    std::string rack;            // the path of its narrowest domain; empty without a Topology
    bool is_schedulable = true;  // neither cordoned nor tainted, and ready
    Amount gpus = 0;
    Amount free_gpus = 0;
    size_t pods = 0;  // of any scheduler
    Amount cpu = 0;
  };

  Duration time = {};
  std::vector<Workload> workloads = {};
  std::vector<Event> events = {};
  std::vector<std::string> levels = {};  // above the nodes, widest first
  bool is_modelled = false;              // run times depend on placement
  std::string rack_noun = {};
  std::vector<Node> nodes = {};  // rack by rack
  Costs costs = {};
  bool is_scaled = false;
  std::optional<int> faults = {};  // of nodes, if a trace or a rate of them was given

  int64_t count(State state) const;
};

inline double in_hours(Duration time) {
  return std::chrono::duration<double, std::ratio<3600>>(time).count();
}

std::string_view name_of(Report::State state);

// The same input under several policies.
struct PolicyRun {
  std::string policy;
  Report report;
};

std::string to_json(const Report& report);
std::string to_json(std::span<const PolicyRun> runs);
// A table of the policies' figures.
std::string to_text(std::span<const PolicyRun> runs);
// One page, which needs no script and no other file.
std::string to_html(std::span<const PolicyRun> runs);
// A table of the workloads, and a map of the racks.
std::string to_text(const Report& report);
// That map alone, with the name behind each letter.
std::string to_map(const Report& report);

}  // namespace muster::status
