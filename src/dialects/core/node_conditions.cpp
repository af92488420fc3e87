#include "dialects/core/node_conditions.h"

#include <algorithm>
#include <array>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

// The conditions of Kubernetes' maintenance API, and those of NVSentinel that follow no pattern.
constexpr std::array<std::string_view, 9> kFaults = {
    "DrainInProgress", "Drained",        "MaintenanceInProgress", "GracefulNodeShutdownInProgress",
    "CSPMaintenance",  "GpuMemoryError", "GpuXidError",           "NVSwitchFatalError",
    "NVSwitchDown"};

// NVSentinel sets a condition only for a fatal fault, and derives the reason from the type. A DCGM
// condition means that monitoring has failed, and says nothing about the hardware.
bool is_fault(const std::string& type, const std::string& reason) {
  if (type.starts_with("GpuDcgm") || type.starts_with("DCGM")) return false;
  return std::ranges::count(kFaults, type) > 0 || type.starts_with("SysLogs") ||
         (type.starts_with("Gpu") && type.ends_with("Watch")) || reason == type + "IsNotHealthy";
}

}  // namespace

NodeConditions decode_node_conditions(const Value& node) {
  NodeConditions decoded{.set_aside_until =
                             decode_time(node["metadata"]["annotations"][kSetAsideAnnotation])};
  for (const Value& condition : node["status"]["conditions"].items()) {
    const std::string type = condition["type"].text();
    const bool holds = equals_ignoring_case(condition["status"].text(), "True");
    if (type == "Ready") {
      (holds ? decoded.ready_since : decoded.not_ready_since) =
          parse_time(condition["lastTransitionTime"].text()).value_or(kNever);
    }
    if (!holds) continue;
    decoded.awaits_maintenance |= type == "MaintenancePlanned";
    if (decoded.fault.empty() && is_fault(type, condition["reason"].text())) decoded.fault = type;
  }
  return decoded;
}

}  // namespace muster::dialects
