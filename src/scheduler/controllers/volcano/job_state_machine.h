#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/frameworks/framework_job.h"
#include "dialects/volcano/job.h"

// The phases of a Volcano Job. They follow from its status and its pods, so a restart at any point
// takes up where the last process stopped.
//
//   Pending <-> Running -> Completed or Failed, or by an action -> Restarting -> Pending or Failed
//                                                               -> Aborting, Completing,
//                                                               Terminating
namespace muster::controllers::volcano {

struct RequestedAction {
  std::optional<dialects::volcano::JobAction> action;  // with none, it fails as invalid
  std::string cause;
};

// What objects cannot tell, as a pod that is gone leaves none.
struct ObservedPods {
  std::map<std::string, bool> pods = {};     // by name, and whether losing it would be an event
  std::map<std::string, size_t> lost = {};   // by name, with its task; until another runs
  std::set<std::string> disrupted = {};      // by name, those whose loss costs no retry
  std::map<std::string, Time> noticed = {};  // events whose policy has a timeout
};

struct JobSyncPlan {
  dialects::volcano::VolcanoJobStatus status;
  bool must_write_status_first = false;  // nothing else may be done until it is written
  std::vector<const dialects::Pod*> to_delete = {};
  std::vector<std::pair<size_t, int>> to_create = {};  // by task and index
  bool has_expired = false;
  Time next_deadline = kNever;
};

// `pods` are those that it owns.
JobSyncPlan plan_job_sync(const dialects::FrameworkJob& framework,
                          const std::vector<const dialects::Pod*>& pods,
                          const std::optional<RequestedAction>& requested, ObservedPods& observed,
                          Time now);

}  // namespace muster::controllers::volcano
