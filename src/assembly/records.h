#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/job.h"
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
  Assembly* assembly = nullptr;           // null for another scheduler's pod
  std::optional<int> rank = {};
  bool retired = false;  // it belongs to an earlier run of its group

  bool waiting() const { return assembly && pod.live() && !pod.bound(); }
};

// What users call a workload.
struct Identity {
  enum class Kind { Pod, Job, PodGroup };

  std::string space;
  std::string name;
  Kind kind = Kind::Pod;

  std::string key() const { return space + '/' + name; }
  std::string_view kind_name() const {
    if (kind == Kind::Pod) return "Pod";
    return kind == Kind::Job ? "Job" : "PodGroup";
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
};

}  // namespace muster::assembly
