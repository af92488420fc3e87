#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "model/labels.h"
#include "model/resources.h"
#include "model/time.h"
#include "sim/report/report.h"

namespace muster::views {

struct WorkloadRow {
  std::string ns;
  std::string name;
  std::string kind;
  WorkloadId id = WorkloadId::None;
  status::WorkloadState state = status::WorkloadState::Pending;
  std::string queue = {};
  std::string user = {};
  Labels labels = {};
  int32_t priority = 0;
  int64_t pods = 0;
  Amount gpu_thousandths = 0;  // of an accelerator
  int position = 0;            // from 1, while it waits
  std::string_view code = {};
  std::string reason = {};
  std::string mentioned_workload =
      {};  // another workload that the reason names, as "namespace/name"
  Time estimated_start = kNever;
  std::string estimate = {};
  Time created = {};
  Time started = kNever;
  Time expected_end = kNever;
  std::string placement = {};
  std::string cluster = {};
};

struct NodeRow {
  struct Pod {
    std::string ns;
    std::string workload;
    int rank = 0;
  };

  std::string name;
  std::vector<std::string> path = {};
  Labels labels = {};
  Amount gpus = 0;
  Amount free_gpus = 0;
  std::string_view health = "Ready";
  std::string note = {};
  bool is_reserved = false;
  std::vector<Pod> pods = {};
};

struct QueueRow {
  struct Usage {
    std::string flavor;
    std::string resource;
    double used = 0;
    double nominal = 0;
    std::optional<double> max = {};
  };

  std::string name;
  std::string parent = {};
  int depth = 0;
  std::string inactive_message = {};
  double weight = 1;
  double share = 0;
  std::vector<Usage> usage = {};
};

struct ClusterRow {
  Labels labels;
  boost::json::object fields;
};

// All the lists at about one time. It does not change once it is published.
struct StatusSnapshot {
  Time time = {};
  std::vector<WorkloadRow> workloads = {};
  std::vector<std::string> levels = {};
  std::vector<NodeRow> nodes = {};
  std::vector<QueueRow> queues = {};
  boost::json::array reservations = {};
  boost::json::array node_groups = {};
  std::vector<ClusterRow> clusters = {};
  std::vector<std::string> notices = {};

  // Puts each list in its order, and gives waiting work its position.
  void sort();
};

// Null for kNever.
boost::json::value encode_time(Time time);
// The library would write 8 as 8E0.
boost::json::value encode_number(double number);
boost::json::value encode_thousandths(Amount thousandths);

}  // namespace muster::views
