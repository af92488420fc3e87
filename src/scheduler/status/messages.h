#pragma once

#include <string>

#include <absl/functional/function_ref.h>

#include "engine/autoscaling/scale_up.h"
#include "engine/refusal.h"

namespace muster::status {

// Why a workload waits, as what follows its name in a sentence:
// "needs 16 nodes in one rack; the best, b2/r7, has 12 (3 are full, 1 is tainted)".
std::string describe(const engine::Refusal& refusal);

// Likewise: "was preempted by team/train, to return quota that its queue had borrowed".
std::string describe(const Eviction& eviction);

// "with 12 pods", or "with block in place of rack".
std::string describe(const engine::Suggestion& suggestion);

// Why that group: "as it costs less than a100".
std::string describe(const engine::ScaleUp& scale_up);

// "expected to start at 12:00", or "no start estimate, as ...".
std::string describe(const engine::StartEstimate& estimate,
                     absl::FunctionRef<std::string(Time)> format);

// The other workload that the words for a refusal name, if any.
const std::string& mentioned_workload(const engine::Refusal& refusal);

}  // namespace muster::status
