#pragma once

#include <string>

#include "dialects/core/pod.h"
#include "faults/fault_scenario.h"

// A story as users would write it, in YAML.
namespace muster::faults {

// On every pod: the index of its task.
inline constexpr std::string_view kTaskLabel = "task";

inline size_t task_of(const dialects::PodTemplate& pod) {
  return std::stoul(*pod.labels.find(kTaskLabel));
}

// All but nodes and work.
std::string setting_of(const FaultScenario& scenario);
std::string manifest_of(const Machine& machine, Machine::State state);
// Only another scheduler's pod has a `node`.
std::string manifest_of(const FaultScenario& scenario, size_t task, Time now,
                        const std::string& node = {});

}  // namespace muster::faults
