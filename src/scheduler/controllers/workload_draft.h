#pragma once

#include <map>
#include <string>

#include "scheduler/cache/cache.h"
#include "scheduler/controllers/write.h"

// Derives the fields of a Kueue Workload from a cache entry and from the engine's admission.
namespace muster::controllers {

// Why dispatched work was evicted. It is then its user's to resume, and not Muster's to suspend.
inline constexpr const char* kSuspendedByHand = "was suspended on the manager";

// The Kueue Workload that the entry should have. `workload` is the engine's.
dialects::KueueWorkload draft_kueue_workload(const cache::WorkloadEntry& entry,
                                             const Workload& workload,
                                             const dialects::KueueQueues& book);
std::vector<dialects::PodSetSpec> draft_pod_sets(const cache::WorkloadEntry& entry,
                                                 const Workload& workload);
// Whether an existing Kueue Workload still matches the draft for the waiting workload's present
// pods.
bool describes(const dialects::KueueWorkload& record, const dialects::KueueWorkload& draft);

std::map<std::string, dialects::TopologyAssignment> spreads_of(WorkloadId id,
                                                               const engine::Engine& engine);

bool applies(const dialects::AdmissionCheckRule& rule, const Admission& admission);

dialects::PodEdits flavor_edits(const Admission& admission, const std::string& pod_set,
                                const dialects::KueueQueues& book);
// What an admission adds to a pod set's pods: the edits of its flavors and of the admission checks.
dialects::PodEdits edits_for(const dialects::KueueWorkload& record, const std::string& pod_set,
                             const dialects::KueueQueues& book);

dialects::PatchWorkloadSpec set_active(const dialects::KueueWorkload& record, bool is_active);

}  // namespace muster::controllers
