#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "dialects/classes.h"
#include "dialects/job.h"
#include "dialects/kueue.h"
#include "dialects/kueue_queues.h"
#include "dialects/kueue_workload.h"
#include "dialects/namespace.h"
#include "dialects/node.h"
#include "dialects/pod.h"
#include "dialects/policies.h"
#include "dialects/storage.h"

namespace muster::dialects {

using Object =
    std::variant<Pod, Job, NodeObject, TopologyObject, Namespace, Claim, Volume, PriorityClass,
                 RuntimeClass, ResourceQuota, BudgetObject, FlavorObject, ClusterQueue, Cohort,
                 LocalQueue, WorkloadPriorityClass, AdmissionCheck, WorkloadObject>;

const Metadata& metadata_of(const Object& object);
// What could not be read of it; empty if all could.
const std::string& problem_of(const Object& object);

// A kind that Muster reads.
struct Kind {
  std::string_view group;
  std::string_view name;
  std::string_view plural;
  std::vector<std::string_view> versions;  // the preferred one first
  // Throws InputError only for an object without a name.
  Object (*decode)(const objects::Value& object);
  // An object of this type that holds nothing else, to say which one is gone.
  Object (*blank)(Metadata metadata);

  // Where the API server lists it, in each version.
  std::vector<std::string> paths() const;
};

std::span<const Kind> kinds();

// By the object's `kind`, in any letter case, and by its `apiVersion` if it has one.
// Null for a kind that Muster does not read. Throws InputError.
const Kind* find_kind(const objects::Value& object);

}  // namespace muster::dialects
