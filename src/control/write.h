#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "dialects/kueue_queues.h"
#include "dialects/kueue_workload.h"
#include "model/workload.h"

// What Muster asks of the world. Each names its `object` by uid, so that it never lands on another
// of the same name. Unless it says otherwise, it holds only for that version of the object.
namespace muster::control {

struct Bind {
  dialects::Metadata object;
  std::string node;
  std::optional<int> rank = {};  // to be kept on the pod, where nothing else states it
};

// Gives a pod what its admission adds, and lifts Kueue's gates.
struct Ungate {
  dialects::Metadata object;
  dialects::PodTemplate current;
  dialects::PodEdits edits;
  std::string node = {};  // when another scheduler is to bind it there
};

// Sets a pod's PodScheduled to False.
struct SetWaiting {
  dialects::Metadata object;
  dialects::WaitCondition condition;
  bool begins = false;  // the pod had no such condition
};

// Marks a pod, at any version, as disrupted.
struct Evict {
  dialects::Metadata object;
  std::string reason;
  std::string message;
  bool deletes = true;  // a Job's pods are left to its controller
};

struct SetSuspended {
  dialects::Metadata object;
  bool suspended = false;
  bool released = false;  // the mark by which Muster knows to resume it
};

// Gives a suspended Job's template the selector, tolerations and gates of `pristine`, and the
// edits.
struct EditJob {
  dialects::Metadata object;
  bool has_start_time = false;
  dialects::PodTemplate current;
  dialects::PodTemplate pristine;
  dialects::PodEdits edits = {};
  bool gates = false;
  int parallelism = 0;
  std::optional<int> completions = {};
  bool resumes = false;
};

struct CreateWorkload {
  dialects::Metadata object;
  dialects::WorkloadObject workload;
};

struct SetTerms {
  dialects::Metadata object;
  dialects::WorkloadObject::Terms terms;
};

// How many of a pod set's pods are in each domain.
struct Spread {
  std::vector<std::string> levels = {};
  std::vector<std::pair<std::vector<std::string>, int>> domains = {};
};

struct SetWorkloadStatus {
  dialects::Metadata object;
  dialects::WorkloadStatus status;
  // These two hold more than Muster reads, and are written only when they change.
  bool sets_admission = false;
  bool sets_checks = false;
  std::map<std::string, Spread> spreads = {};  // by pod set
};

struct DeleteWorkload {
  dialects::Metadata object;
};

// At any version.
struct SetQueueStatus {
  enum class Kind { ClusterQueue, LocalQueue, Cohort };

  dialects::Metadata object;
  Kind kind = Kind::ClusterQueue;
  dialects::QueueStatus status;
};

// A Kubernetes event.
struct Announce {
  dialects::Metadata object;
  std::string kind;  // Job or Pod
  std::string workload;
  bool warning = false;
  std::string reason;
  std::string note;
};

using Action = std::variant<Bind, Ungate, SetWaiting, Evict, SetSuspended, EditJob, CreateWorkload,
                            SetTerms, SetWorkloadStatus, DeleteWorkload, SetQueueStatus, Announce>;

inline const dialects::Metadata& object_of(const Action& action) {
  return std::visit([](const auto& one) -> const dialects::Metadata& { return one.object; },
                    action);
}

struct Write {
  Action action;
  // What it concerns, for the step that made it.
  WorkloadId workload = WorkloadId::None;
  PodId pod = PodId::None;
};

struct Outcome {
  enum class Kind {
    Done,
    Outdated,   // the object has changed or is gone; perhaps by this very write, sent twice
    Throttled,  // not done; try later
    Refused,    // not done
    Unknown,    // it may be done, now or later
  };

  Kind kind = Kind::Done;
  std::string message = {};
  Duration retry_after = {};
};

}  // namespace muster::control
