#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"
#include "model/time.h"
#include "model/workload.h"
#include "scheduler/status/node_summary.h"
#include "scheduler/status/workload_summary.h"

namespace muster::sim {

// The outcome of a simulation: what happened to each workload, and the nodes at the end. All times
// count from the start of the simulation.
struct Report {
  struct Pod {
    std::string name;
    std::string pod_set;
    int rank = 0;
    std::string node;
    std::vector<std::string> devices = {};
  };

  // What a workload's running pods request, from this time until the next entry.
  struct Usage {
    Duration from = {};
    double gpus = 0;
    Amount cpu = 0;
  };

  // A workload's status at the end, and its history.
  struct Workload : status::WorkloadSummary {
    std::string queue = {};  // its LocalQueue
    Duration submitted = {};
    std::optional<Duration> estimated_start = {};
    std::optional<Duration> started = {};  // the last start
    std::optional<Duration> finished = {};
    StartKind start = StartKind::Immediate;
    int evictions = 0;
    double lost_gpu_hours = 0;  // to evictions: the work since the last start or checkpoint
    // Of a gang's time since its first start, the fraction in which it did work that was not lost.
    std::optional<double> useful_fraction = {};
    std::vector<Pod> pods = {};  // by rank: those that run, or for an ended workload the last ones
    std::vector<Usage> usage = {};
    // For each level above the nodes, how many links of a ring over its ranks leave a domain.
    std::vector<int> ring_links = {};
    // These match a dispatched workload with its copies in worker clusters.
    std::string uid = {};
    std::string original_uid = {};
  };

  // Something that happened to a workload, or to a node group.
  struct Event {
    Duration time = {};
    std::string_view type;
    std::string workload = {};
    std::string group = {};
    int nodes = 0;  // that the group gained or lost
    std::string cluster = {};
  };

  // Of all nodes, whether busy or idle.
  struct Costs {
    double node_hours = 0;
    double gpu_hours = 0;
    double cost = 0;
  };

  Duration time = {};
  std::vector<Workload> workloads = {};  // in order of submission
  std::vector<Event> events = {};
  std::vector<std::string> levels = {};         // of the topology above the nodes, widest first
  std::vector<status::NodeSummary> nodes = {};  // in rack order
  Costs costs = {};
  bool is_modelled = false;        // a network model made run times depend on placement
  bool is_scaled = false;          // there were node groups
  std::optional<int> faults = {};  // node failures, if a trace or a rate of them was given

  int64_t count(status::WorkloadState state) const {
    return std::ranges::count(workloads, state, &Workload::state);
  }
};

inline double in_hours(Duration time) {
  return std::chrono::duration<double, std::ratio<3600>>(time).count();
}

// One of several simulations of the same input, each under its own policy.
struct PolicyRun {
  std::string policy;
  Report report;
};

std::string to_json(const Report& report);
std::string to_json(std::span<const PolicyRun> runs);
// A table of the workloads, and a map of the racks.
std::string to_text(const Report& report);
// A table that compares the policies' statistics.
std::string to_text(std::span<const PolicyRun> runs);
// One page, which needs no script and no other file.
std::string to_html(std::span<const PolicyRun> runs);

}  // namespace muster::sim
