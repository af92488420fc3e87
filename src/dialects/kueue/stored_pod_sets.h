#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/kueue/workload.h"

// Kueue's CRD accepts only a few pod sets, and only DNS labels as their names. A Workload may
// therefore store a pod set under another name, or merge several into one. All other code sees the
// real pod sets.
namespace muster::dialects {

// On the template of a stored pod set: the entries of `podSets` that it stands for, as JSON. An
// entry with no template has only its name changed.
inline constexpr std::string_view kPodSetsAnnotation = "muster.dev/pod-sets";
// This condition's message holds the `podSetAssignments` and `reclaimablePods` of merged pod sets.
// It is a condition so that it is written together with the admission.
inline constexpr std::string_view kPodSetsCondition = "muster.dev/PodSets";

// The lowest limit on pod sets in any release of Kueue.
inline constexpr size_t kPodSetsOfAnyKueue = 8;

// Chooses the stored names for a new Workload that may have at most `most_sets` pod sets.
StoredNames choose_stored_names(const std::vector<PodSetSpec>& sets, size_t most_sets);

const std::string& stored_name(const StoredNames& names, const std::string& pod_set);
// Whether another pod set is stored under the same name.
bool is_merged(const StoredNames& names, const std::string& pod_set);

// Gives the pod set that is stored as `stored` its real name, in the spec and in the status.
void rename_pod_set(KueueWorkload& workload, const std::string& stored, const std::string& name);

}  // namespace muster::dialects
