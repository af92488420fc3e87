#pragma once

#include <string>

#include "dialects/core/pod.h"
#include "faults/fault_scenario.h"

// Writes a scenario as the YAML that users would write.
namespace muster::faults {

// Every pod has this label, whose value is the index of its task.
inline constexpr std::string_view kTaskLabel = "task";

inline size_t task_of(const dialects::PodTemplate& pod) {
  return std::stoul(*pod.labels.find(kTaskLabel));
}

// Returns every object but the nodes and the work.
std::string setting_of(const FaultScenario& scenario);
std::string manifest_of(const Machine& machine, Machine::State state);
// Only another scheduler's pod has a `node`.
std::string manifest_of(const FaultScenario& scenario, size_t task, Time now,
                        const std::string& node = {});

}  // namespace muster::faults
