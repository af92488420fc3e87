#pragma once

#include <optional>
#include <string>

#include "dialects/conditions.h"
#include "dialects/kueue/workload.h"

// A Workload stores its eviction as a condition, which has no field for the preemptor and shares
// one reason among several causes. This is the only code that reads that condition's message.
namespace muster::dialects {

// The message to write when a user suspends dispatched work on the manager cluster. Clusters have
// this text stored, so it must not change.
inline constexpr const char* kSuspendedByUserMessage = "was suspended on the manager";

// A Workload's Evicted condition, decoded. It is valid for as long as the Workload is unchanged.
struct RecordedEviction {
  enum class Cause {
    Preempted,
    SuspendedByUser,  // the user resumes the job, so Muster must not suspend it again
    Other,
  };

  Cause cause = Cause::Other;
  const Condition& condition;
};

// Returns nothing unless the Workload's Evicted condition is true.
std::optional<RecordedEviction> recorded_eviction(const KueueWorkload& workload);

bool was_suspended_by_user(const KueueWorkload& workload);

// The workload that the Evicted condition names as its preemptor, as "namespace/name", or else "".
std::string recorded_preemptor(const KueueWorkload& workload);

}  // namespace muster::dialects
