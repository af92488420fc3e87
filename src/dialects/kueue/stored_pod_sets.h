#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/kueue/workload.h"

// Kueue's CRD takes only DNS labels as the names of pod sets, and only a few sets. A Workload may
// therefore store a pod set under another name, or several as one. All other code sees the true
// ones.
namespace muster::dialects {

// On the template of a stored pod set: the entries of `podSets` that it stands for, as JSON. An
// entry with no template has only its name changed.
inline constexpr std::string_view kPodSetsAnnotation = "muster.dev/pod-sets";
// Its message has the `podSetAssignments` and `reclaimablePods` of the sets that are stored as one.
// It is a condition so that it is written together with the admission.
inline constexpr std::string_view kPodSetsCondition = "muster.dev/PodSets";

// The fewest that a release of Kueue allows.
inline constexpr size_t kPodSetsOfAnyKueue = 8;

// For a new Workload that may have so many pod sets.
StoredNames choose_stored_names(const std::vector<PodSetSpec>& sets, size_t most_sets);

const std::string& stored_name(const StoredNames& names, const std::string& pod_set);
// Whether another pod set is stored under the same name.
bool is_merged(const StoredNames& names, const std::string& pod_set);

// From now on the set that is stored under one name goes by the other.
void rename_pod_set(KueueWorkload& workload, const std::string& stored, const std::string& name);

}  // namespace muster::dialects
