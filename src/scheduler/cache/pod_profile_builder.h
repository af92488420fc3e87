#pragma once

#include <optional>

#include "model/settings.h"
#include "scheduler/cache/devices/device_cache.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/telemetry/extender_calls.h"
#include "scheduler/cache/telemetry/telemetry_policies.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Builds what the engine knows of a pod or a template pod: its PodProfile, which is its own shape
// plus the constraints of its claims, its telemetry policies and the extenders.
class PodProfileBuilder {
 public:
  PodProfileBuilder(const Settings& settings, WorkloadEntryStore& entries, DeviceCache& devices,
                    const TelemetryPolicies& telemetry, ExtenderCalls& extender_calls,
                    Interner& interner)
      : settings_(settings),
        entries_(entries),
        devices_(devices),
        telemetry_(telemetry),
        extender_calls_(extender_calls),
        interner_(interner) {}

  // Sets the record's `profile` and `blocker`, and marks its entries dirty if either has changed.
  void update(PodRecord& record);

 private:
  std::optional<Blocker> constrain(PodRecord& record, PodProfile& profile);
  bool obeys_node_verdicts(const PodRecord& record) const;
  void add_node_verdicts(PodRecord& record, PodShape& shape);

  const Settings& settings_;
  WorkloadEntryStore& entries_;
  DeviceCache& devices_;
  const TelemetryPolicies& telemetry_;
  ExtenderCalls& extender_calls_;
  Interner& interner_;
};

}  // namespace muster::cache
