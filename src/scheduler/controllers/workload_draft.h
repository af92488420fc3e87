#pragma once

#include <map>
#include <string>

#include "dialects/kueue/queues.h"
#include "dialects/kueue/writes.h"
#include "engine/engine.h"
#include "scheduler/cache/workload_entry.h"

// Derives the fields of a Kueue Workload from a cache entry and from the engine's admission.
namespace muster::controllers {

// The Kueue Workload that the entry should have. `workload` is the engine's.
dialects::KueueWorkload draft_kueue_workload(const cache::WorkloadEntry& entry,
                                             const Workload& workload,
                                             const dialects::KueueQueues& queues);
// Whether an existing Kueue Workload still matches the draft for the waiting workload's present
// pods.
bool describes(const dialects::KueueWorkload& kueue_workload, const dialects::KueueWorkload& draft);

// The domains of the admitted workload's pods, for each pod set whose flavor has a topology.
std::map<std::string, dialects::TopologyAssignment> topology_assignments_of(
    WorkloadId id, const engine::Engine& engine);

// Whether the rule names no flavor, or one that the admission uses.
bool applies(const dialects::AdmissionCheckRule& rule, const Admission& admission);

// The node labels and tolerations of the pod set's flavors.
dialects::PodEdits flavor_edits(const Admission& admission, const std::string& pod_set,
                                const dialects::KueueQueues& queues);
// What an admission adds to a pod set's pods: the edits of its flavors and of the admission checks.
dialects::PodEdits edits_for(const dialects::KueueWorkload& kueue_workload,
                             const std::string& pod_set, const dialects::KueueQueues& queues);

// The write that sets `spec.active`, and keeps the queue and the priority.
dialects::PatchWorkloadSpec set_active(const dialects::KueueWorkload& kueue_workload,
                                       bool is_active);

}  // namespace muster::controllers
