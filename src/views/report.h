#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/resources.h"
#include "model/time.h"

namespace muster::views {

// What became of a cluster and its work. Times count from the start.
struct Report {
  enum class State { Pending, Running, Finished, Failed };

  struct Pod {
    std::string name;
    std::string pod_set;
    int rank = 0;
    std::string node;
  };

  struct Workload {
    std::string space;
    std::string name;
    std::string kind;
    State state = State::Pending;
    Duration submitted = {};
    std::optional<Duration> started = {};
    std::optional<Duration> finished = {};
    int evictions = 0;
    std::string reason = {};
    std::string whereabouts = {};
    std::vector<Pod> pods = {};
  };

  struct Event {
    Duration time;
    std::string_view type;
    std::string workload;
  };

  struct Node {
    std::string name;
    std::string rack;  // the path of its narrowest domain; empty without a Topology
    bool open = true;  // neither cordoned nor tainted, and ready
    Amount gpus = 0;
    Amount free_gpus = 0;
    size_t pods = 0;  // of any scheduler
  };

  Duration time = {};
  std::vector<Workload> workloads = {};
  std::vector<Event> events = {};
  std::string rack_noun = {};
  std::vector<Node> nodes = {};  // rack by rack

  int64_t count(State state) const;
};

std::string_view name_of(Report::State state);

std::string to_json(const Report& report);
// A table of the workloads, and a map of the racks.
std::string to_text(const Report& report);

}  // namespace muster::views
