#pragma once

#include <optional>
#include <string>
#include <variant>

#include "dialects/object.h"
#include "dialects/pod.h"
#include "model/workload.h"

// What Muster asks of the world. Each names its object by uid, so that it never lands on another
// of the same name.
namespace muster::control {

// Only if the pod is still at its version.
struct Bind {
  dialects::Metadata pod;
  std::string node;
  std::optional<int> rank = {};  // to be kept on the pod, where nothing else states it
};

// Sets PodScheduled to False, if the pod is still at its version.
struct SetWaiting {
  dialects::Metadata pod;
  dialects::WaitCondition condition;
  bool begins = false;  // the pod had no such condition
};

// Marks the pod as disrupted, and deletes it.
struct Evict {
  dialects::Metadata pod;
  std::string message;
};

// Suspends the Job and marks it as released, or undoes both, if it is still at its version.
struct SetReleased {
  dialects::Metadata job;
  bool released = false;
};

// A Kubernetes event.
struct Announce {
  std::string kind;  // of the object that it is about: a Job or a Pod
  dialects::Metadata object;
  std::string workload;
  bool warning = false;
  std::string reason;
  std::string note;
};

struct Write {
  std::variant<Bind, SetWaiting, Evict, SetReleased, Announce> action;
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
