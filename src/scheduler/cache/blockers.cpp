#include "scheduler/cache/blockers.h"

#include <utility>

#include <fmt/format.h>

namespace muster::cache {

void block(Workload& workload, Blocker cause) {
  if (!workload.blocker || (cause.is_final() && !workload.blocker->is_final())) {
    workload.blocker = std::move(cause);
  }
}

void block_first(Workload& workload, Blocker cause) {
  if (workload.blocker && !workload.blocker->is_final()) workload.blocker.reset();
  block(workload, std::move(cause));
}

void block_on_pod(Workload& workload, const PodRecord& record) {
  if (record.blocker) {
    block(workload, {record.blocker->kind,
                     fmt::format("pod {}: {}", record.pod.metadata.name, record.blocker->message)});
  }
}

void check_slices(Workload& workload, const TopologyRequest& request, int pods) {
  if (request.slices.empty() || pods % request.slices[0].size == 0) return;
  block(workload, {Blocker::Kind::Invalid,
                   fmt::format("the slice size, {}, does not divide the number of pods, {}",
                               request.slices[0].size, pods)});
}

void check_complete(Workload& workload, int64_t present, int64_t wanted) {
  if (present >= wanted) return;
  block(workload, {Blocker::Kind::Incomplete,
                   fmt::format("waits for its pods: {} of {} exist", present, wanted)});
}

Blocker suspension_blocker(const dialects::OwnerObject& owner) {
  return {Blocker::Kind::Held, owner.suspended_by_us
                                   ? "was evicted whole, and is queued again once its pods are gone"
                                   : "is suspended"};
}

}  // namespace muster::cache
