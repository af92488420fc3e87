#pragma once

#include <string>
#include <string_view>

namespace muster::status {

enum class WorkloadState { Pending, Running, Finished, Failed };

std::string_view name_of(WorkloadState state);

// What every view says of a workload. The live views add its place in the queue (WorkloadRow), and
// the simulator's report adds its history.
struct WorkloadSummary {
  std::string ns;
  std::string name;
  std::string kind = {};
  WorkloadState state = WorkloadState::Pending;
  std::string cluster = {};    // the worker cluster that it was dispatched to
  std::string placement = {};  // where its pods are, as `placement_summary` words it
  std::string reason = {};     // why it waits, or why it failed
  std::string estimate = {};   // when it will start, or why that is not known
};

}  // namespace muster::status
