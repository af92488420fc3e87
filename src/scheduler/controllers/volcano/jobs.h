#pragma once

#include "dialects/frameworks/framework_job.h"
#include "dialects/volcano/job.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers::volcano {

// The entry's owner, if the entry exists and the owner is a Volcano Job. Otherwise null.
inline const dialects::FrameworkJob* volcano_job_in(const cache::WorkloadEntry* entry) {
  const auto* job = entry ? entry->owner->as<dialects::FrameworkJob>() : nullptr;
  return job && job->volcano_job ? job : nullptr;
}

}  // namespace muster::controllers::volcano
