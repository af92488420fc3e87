#pragma once

#include <string>

#include "dialects/object_meta.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers {

// All that an entry of `ownerReferences`, or the subject of an event, says of an object.
struct VersionedOwner {
  dialects::OwnerReference reference;
  std::string api_version;
};

// The object that stands for a workload. A group of bare pods has no owner object, so its first pod
// does. `entry.metadata()` must not be null.
VersionedOwner owner_reference_of(const cache::WorkloadEntry& entry);

}  // namespace muster::controllers
