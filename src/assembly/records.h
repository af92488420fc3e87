#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/job.h"
#include "dialects/kueue_workload.h"
#include "dialects/pod.h"
#include "model/workload.h"

namespace muster::assembly {

struct Assembly;

// A pod of any scheduler, and what follows from the objects around it.
struct PodRecord {
  dialects::Pod pod;
  PodId id = PodId::None;
  ProfileRef profile = {};
  std::optional<Blocker> hindrance = {};  // what keeps this very pod from any node
  Assembly* assembly = nullptr;  // null for another scheduler's, unless of a Job or a queue
  bool steered = false;          // it is Muster that gives it its node
  std::optional<int> rank = {};
  bool retired = false;  // it belongs to an earlier run of its group

  bool waiting() const { return steered && pod.live() && !pod.bound(); }
};

// What users call a workload.
struct Identity {
  enum class Kind { Pod, Job, PodGroup, Workload };

  std::string space;
  std::string name;
  Kind kind = Kind::Pod;

  std::string key() const { return space + '/' + name; }
  std::string_view kind_name() const {
    constexpr std::array kNames = {"Pod", "Job", "PodGroup", "Workload"};
    return kNames.at(static_cast<size_t>(kind));
  }
  auto operator<=>(const Identity&) const = default;
};

// The objects that make up one workload, as far as they have arrived.
struct Assembly {
  const Identity* identity = nullptr;
  WorkloadId id = WorkloadId::None;
  std::unique_ptr<dialects::Job> job = {};
  std::map<PodId, PodRecord*> pods = {};
  int waiting_pods = 0;
  bool ours = false;  // a Job is kept in any case, since a webhook may hand its pods to Muster

  // A group's deleted pods that no other has replaced: nothing else says what became of them.
  std::vector<PodRecord> departed = {};
  std::vector<std::string> shunned_nodes = {};
  ProfileRef vacancy = {};  // stands for a Job's missing pods
  bool changed = false;

  std::string queue = {};    // its LocalQueue
  bool needs_queue = false;  // and it has none
  std::vector<dialects::WorkloadObject> workloads = {};
  const dialects::WorkloadObject* record = nullptr;  // among those; the others are left over
  std::unique_ptr<PodRecord> mould = {};             // what a queued Job's pods will be

  const dialects::Pod& first_pod() const { return pods.begin()->second->pod; }
  bool has_live_pods() const {
    return std::ranges::any_of(pods, [](const auto& entry) { return entry.second->pod.live(); });
  }
  // Null while it has neither its Job nor a pod of its own.
  const dialects::Queueing* queueing() const {
    if (identity->kind == Identity::Kind::Job) return job ? &job->queueing : nullptr;
    return pods.empty() ? nullptr : &pods.rbegin()->second->pod.queueing;
  }
};

}  // namespace muster::assembly
