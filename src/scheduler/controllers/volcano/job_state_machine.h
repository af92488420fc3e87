#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/frameworks/framework_job.h"
#include "dialects/volcano/job.h"

// The state machine of a Volcano Job. The next phase follows from the Job's status and its pods, so
// after a restart Muster resumes where the last process stopped.
//
//   Pending <-> Running -> Completed or Failed
//   by an action        -> Restarting -> Pending or Failed
//                       -> Aborting, Completing or Terminating
namespace muster::controllers::volcano {

// An action that comes from a Command or from the controller, and not from a lifecycle policy.
struct RequestedAction {
  std::optional<dialects::volcano::JobAction> action;  // without one, the Job fails as invalid
  std::string cause;
};

// What the controller remembers of a Job's pods, because a deleted pod leaves no object to read.
struct ObservedPods {
  std::map<std::string, bool> pods = {};     // by name: whether its loss is an event
  std::map<std::string, size_t> lost = {};   // the task of each, until it is replaced
  std::set<std::string> disrupted = {};      // pods whose loss costs no retry
  std::map<std::string, Time> noticed = {};  // when each delayed event was first seen
};

// What one sync of a Job should write.
struct JobSyncPlan {
  dialects::volcano::VolcanoJobStatus status;
  bool must_write_status_first = false;  // no other write may precede it
  std::vector<const dialects::Pod*> to_delete = {};
  std::vector<std::pair<size_t, int>> to_create = {};  // by task and index
  bool has_expired = false;
  Time next_deadline = kNever;
};

// Decides the Job's next status, and which pods to create and delete. `pods` are the Job's own.
JobSyncPlan plan_job_sync(const dialects::FrameworkJob& framework,
                          const std::vector<const dialects::Pod*>& pods,
                          const std::optional<RequestedAction>& requested, ObservedPods& observed,
                          Time now);

}  // namespace muster::controllers::volcano
