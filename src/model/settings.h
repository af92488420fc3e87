#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"
#include "model/settings/autoscaling.h"
#include "model/settings/charging.h"
#include "model/settings/extender.h"
#include "model/settings/managed_scope.h"
#include "model/settings/multikueue.h"
#include "model/settings/readiness.h"
#include "model/settings/reservations.h"
#include "model/settings/telemetry.h"
#include "model/settings/usage_sharing.h"
#include "model/settings/volcano.h"
#include "model/settings/yunikorn.h"
#include "model/time.h"

namespace muster {

// The whole scheduling policy, which is the same live and simulated. A component that needs only
// its own part includes that part's header from model/settings/.
struct Settings {
  bool is_own_scheduler_name(std::string_view name) const {
    return name == scheduler_name || std::ranges::count(other_names, name) > 0;
  }

  std::string scheduler_name = "muster";
  std::vector<std::string> other_names = {};  // further values of schedulerName that Muster serves
  std::string scorer = "mix";
  // How long a gang may stay partly placed before it is released.
  Duration gang_timeout = std::chrono::minutes(5);
  // How long a node may be not ready before the members of gangs on it are replaced.
  Duration node_failure_timeout = std::chrono::seconds(30);
  // How long capacity is held for members whose pods do not appear.
  Duration hold_timeout = std::chrono::minutes(15);
  bool fair_sharing = false;
  // Whether a preemption may leave the victim's queue with a smaller share than the preemptor's.
  bool fair_overshoot = true;
  Duration minimum_run_time = {};
  // The most accelerators that may be evicted in an hour, for all causes together.
  std::optional<Amount> max_evicted = {};
  ChargingSettings charging = {};
  UsageSharingSettings usage_sharing = {};
  ReadinessSettings readiness = {};
  ReservationSettings reservations = {};
  AutoscalingSettings autoscaling = {};
  MultiKueueSettings multikueue = {};

  ManagedScope scope = {};
  std::string own_namespace = {};  // where the brake is stored; the simulator accepts any

  bool queue_required = false;
  // The namespaces in which work without a queue label may be given one, or required to have one.
  Selector managed_namespaces = {{"kubernetes.io/metadata.name", Operator::NotIn, {"kube-system"}}};
  // Whether queued work keeps the scheduler that it names, to which Muster hands the chosen nodes.
  bool hand_over = false;
  // Whether the API server runs the ExtendedResourceToleration admission plugin. This is read only
  // where no dry run can show the plugin's effect.
  bool extended_resource_toleration = false;
  std::vector<std::string> job_kinds = {};  // an administrator's descriptions of kinds, as JSON
  // The DeviceClass whose DRA driver shares GPUs. If it is empty, a vGPU plugin shares them.
  std::string fraction_class = {};
  bool is_simulated = false;  // allows what only the simulator can do
  TelemetrySettings telemetry = {};
  std::vector<ExtenderSettings> extenders = {};
  // How long a pod on an unreachable node may outstay its grace period before it is deleted.
  std::optional<Duration> force_delete_after = {};
  VolcanoSettings volcano = {};
  YuniKornSettings yunikorn = {};
};

}  // namespace muster
