#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/autoscaling/scale_up.h"
#include "engine/refusal.h"

// The sentences that users read. Each is written to follow a workload's name.
namespace muster::status {

// Why a workload waits: "needs 16 nodes in one rack; the best, b2/r7, has 12 (3 are full, 1 is
// tainted)".
std::string describe(const engine::Refusal& refusal);

// Why a workload was evicted: "was preempted by team/train, to return quota that its queue had
// borrowed".
std::string describe(const Eviction& eviction);

// A change that would start a workload: "with 12 pods", or "with block in place of rack".
std::string describe(const engine::Suggestion& suggestion);

// Why a scale-up chose its node group: "as it costs less than a100".
std::string describe(const engine::ScaleUp& scale_up);

// When a workload will start: "expected to start at 12:00", or "no start estimate, as ...".
std::string describe(const engine::StartEstimate& estimate,
                     absl::FunctionRef<std::string(Time)> format);

// The other workloads that `describe(refusal)` may name, as "namespace/name".
std::vector<std::string> mentioned_workloads(const engine::Refusal& refusal);

// Replaces the names in `text` of those `workloads` whose namespace the reader may not see.
std::string redact_names(std::string text, std::span<const std::string> workloads,
                         absl::FunctionRef<bool(const std::string& ns)> may_read);

}  // namespace muster::status
