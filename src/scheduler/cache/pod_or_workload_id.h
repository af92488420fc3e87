#pragma once

#include <compare>
#include <cstdint>
#include <variant>

#include "model/pod.h"
#include "model/workload.h"

namespace muster::cache {

// Names whatever depends on a cached object: a pod, or a workload on behalf of its owner and its
// template pods. Ids sort oldest first, whichever kind they are, and the default sorts before all.
class PodOrWorkloadId {
 public:
  PodOrWorkloadId() = default;
  explicit PodOrWorkloadId(PodId pod) : id_(pod) {}
  explicit PodOrWorkloadId(WorkloadId workload) : id_(workload) {}

  // Each is None if the id is of the other kind.
  PodId pod() const { return get<PodId>(); }
  WorkloadId workload() const { return get<WorkloadId>(); }

  bool operator==(const PodOrWorkloadId&) const = default;
  std::strong_ordering operator<=>(const PodOrWorkloadId& other) const {
    return serial() <=> other.serial();
  }

 private:
  template <typename Id>
  Id get() const {
    const Id* id = std::get_if<Id>(&id_);
    return id ? *id : Id::None;
  }

  uint64_t serial() const {
    return pod() == PodId::None ? static_cast<uint64_t>(workload()) : static_cast<uint64_t>(pod());
  }

  std::variant<PodId, WorkloadId> id_;
};

}  // namespace muster::cache
