#include "assembly/workloads.h"

#include <fmt/format.h>

namespace muster::assembly {

Workload pod_workload(Assembly& assembly) {
  if (assembly.pods.empty()) return {};
  PodRecord& record = *assembly.pods.begin()->second;
  record.rank = 0;
  if (!record.pod.live()) return {};
  const dialects::PodTemplate& spec = record.pod.spec;
  Workload workload{.priority = spec.priority.value_or(0),
                    .created = record.pod.metadata.created,
                    .root = {.name = std::string(kOnlyPodSet), .wish = spec.network.wish},
                    .blocker = record.hindrance,
                    .preempts = spec.preempts};
  workload.root.members.push_back(
      {.pod = record.hindrance ? PodId::None : record.id, .profile = record.profile});
  if (!record.pod.bound()) check_slices(workload, spec.network.wish, 1);
  return workload;
}

Workload foreign_workload(const Assembly& assembly) {
  const dialects::WorkloadObject& record = *assembly.record;
  if (record.finished()) return {};
  return {.created = record.metadata.created,
          .blocker = Blocker{Blocker::Kind::Invalid,
                             "belongs to no Job or pod, so Muster cannot start it"},
          .evictable = false};
}

dialects::Phase phase_of(const Assembly& assembly) {
  using dialects::Phase;
  if (assembly.job) return assembly.job->phase;
  if (assembly.pods.empty() || assembly.has_live_pods()) return Phase::Pending;
  int succeeded = 0;
  int total = 1;
  for (const auto& [id, record] : assembly.pods) {
    succeeded += record->pod.phase == Phase::Succeeded ? 1 : 0;
    total = std::max(total, record->pod.membership.total);
  }
  return succeeded >= total ? Phase::Succeeded : Phase::Failed;
}

void block(Workload& workload, Blocker cause) {
  const auto invalid = [](const Blocker& blocker) {
    return blocker.kind == Blocker::Kind::Invalid;
  };
  if (!workload.blocker || (invalid(cause) && !invalid(*workload.blocker))) {
    workload.blocker = std::move(cause);
  }
}

void add_member(Workload& workload, Group& pod_set, const PodRecord& record, int position) {
  pod_set.members.push_back({.pod = record.hindrance ? PodId::None : record.id,
                             .rank = *record.rank,
                             .position = position,
                             .profile = record.profile});
  if (record.hindrance) {
    block(workload, {record.hindrance->kind, fmt::format("pod {}: {}", record.pod.metadata.name,
                                                         record.hindrance->message)});
  }
}

void check_slices(Workload& workload, const TopologyWish& wish, int pods) {
  if (wish.slices.empty() || pods % wish.slices[0].size == 0) return;
  block(workload, {Blocker::Kind::Invalid,
                   fmt::format("the slice size, {}, does not divide the number of pods, {}",
                               wish.slices[0].size, pods)});
}

void check_complete(Workload& workload, int64_t present, int64_t wanted) {
  if (present >= wanted) return;
  block(workload, {Blocker::Kind::Incomplete,
                   fmt::format("waits for its pods: {} of {} exist", present, wanted)});
}

}  // namespace muster::assembly
