#pragma once

#include <array>
#include <string>
#include <string_view>

#include "faults/fault_scenario.h"

// The parts of a scenario's manifests that are about GPUs, volumes and node groups.
namespace muster::faults {

inline constexpr std::string_view kGpuDriver = "gpu.example.com";
inline constexpr std::string_view kCsiDriver = "disk.example.com";
inline constexpr std::array<std::string_view, 3> kVgpuResources = {
    "volcano.sh/vgpu-number", "volcano.sh/vgpu-memory", "volcano.sh/vgpu-cores"};

inline std::string card_name(int index) { return "card" + std::to_string(index); }

// Returns the classes, templates and claims, and what the drivers publish for the scenario's
// machines.
std::string device_setting_of(const FaultScenario& scenario);
// Returns a machine's ResourceSlice, CSINode and PersistentVolumes, if it has any.
std::string equipment_of(const Machine& machine);
std::string manifest_of(const MachineGroup& group);

// Entries of a node's allocatable, and of its annotations.
std::string allocatable_of(const Machine& machine);
std::string register_of(const Machine& machine);
// Entries of a container's resources, of a pod's annotations, and of its spec.
std::string resources_of(const Task& task);
std::string device_annotations_of(const Task& task);
std::string claims_of(const FaultScenario& scenario, const Task& task);

}  // namespace muster::faults
