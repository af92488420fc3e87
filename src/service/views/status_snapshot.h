#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "model/labels.h"
#include "model/time.h"
#include "scheduler/loop/scheduler.h"
#include "scheduler/status/node_rows.h"
#include "scheduler/status/queue_rows.h"
#include "scheduler/status/workload_rows.h"

namespace muster::views {

// A MultiKueue worker cluster.
struct ClusterRow {
  Labels labels;
  boost::json::object fields;
};

// All the lists of the views API, at about one time. A snapshot does not change once it is
// published, so any thread may read it.
struct StatusSnapshot {
  Time time = {};
  std::vector<status::WorkloadRow> workloads = {};
  std::vector<std::string> levels = {};  // of the topology above the nodes, widest first
  std::vector<status::NodeRow> nodes = {};
  std::vector<status::QueueRow> queues = {};
  boost::json::array reservations = {};
  boost::json::array node_groups = {};
  std::vector<ClusterRow> clusters = {};
  std::vector<std::string> notices = {};
};

// Builds a snapshot in slices, between which the scheduler may take turns.
class SnapshotBuilder {
 public:
  // Adds rows until the deadline, and returns whether the snapshot is complete. Call it on the
  // scheduler's thread, after a decision.
  bool add_slice(loop::Scheduler& scheduler, Time now,
                 std::chrono::steady_clock::time_point deadline);
  // Sorts the rows, which needs no scheduler and so may be done on any thread.
  StatusSnapshot finish() &&;

 private:
  StatusSnapshot snapshot_;
  std::optional<cache::WorkloadKey> next_workload_ = cache::WorkloadKey{};  // none after the last
  engine::NodeId next_node_ = 0;
};

}  // namespace muster::views
