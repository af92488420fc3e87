#pragma once

#include "dialects/core/job.h"
#include "model/workload.h"
#include "scheduler/cache/gangs/gang_split.h"
#include "scheduler/cache/workload_entry.h"

// Turns the pods of a batch Job into the members of one pod set, ranked by completion index.
namespace muster::cache {

// The workload of a Job that is not split. If the Job has not been seen, its pods wait for it.
Workload job_workload(WorkloadEntry& entry);

// Splits an elastic Job at the size that it started with, or a Job in a Volcano or YuniKorn queue
// at the minimum that the queue's own scheduler would give it.
GangSplit split_job(WorkloadEntry& entry, const dialects::Job& job, const PodRecords& pods,
                    const SplitContext& context);

}  // namespace muster::cache
