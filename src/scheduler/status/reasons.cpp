#include "scheduler/status/reasons.h"

#include <algorithm>
#include <optional>
#include <span>

// No switch here has a default, so a kind of refusal or eviction without a row does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"

namespace muster::status {
namespace {

PendingReason classify_flavor(const engine::FlavorRefusal& flavor) {
  using enum engine::FlavorRefusal::Cause;
  switch (flavor.cause) {
    case QuotaInUse:
      return PendingReason::QuotaInUse;
    case NoCapacity:  // one that has a shortfall never gets here
      return PendingReason::TopologyMismatch;
    case NeverEnough:
      return PendingReason::ExceedsMaxQuota;
    case Tainted:
    case NoTopology:
      break;
  }
  return PendingReason::NoMatchingFlavor;
}

PendingReason classify_shortfall(const engine::Shortfall& shortfall,
                                 const std::optional<engine::ScaleUpStatus>& scale_up) {
  using enum engine::ScaleUpStatus::Kind;
  switch (scale_up ? scale_up->kind : NoGroup) {
    case Booting:
    case Requested:
      return PendingReason::NodesComing;
    case NoQuota:
      return PendingReason::QuotaTakenAhead;
    case NoGroup:
      break;
  }
  const bool needs_domain = !shortfall.level.empty() || !shortfall.slices.empty();
  return needs_domain ? PendingReason::NoTopologyDomain : PendingReason::NoCapacity;
}

const engine::Shortfall* first_shortfall(std::span<const engine::FlavorRefusal> flavors) {
  for (const engine::FlavorRefusal& flavor : flavors) {
    if (flavor.shortfall) return &*flavor.shortfall;
  }
  return nullptr;
}

}  // namespace

PendingReasonNames names_of(PendingReason reason) {
  using enum PendingReason;
  // clang-format off
  switch (reason) {
    //                             pod condition                   Workload condition              code           position
    case Incomplete:       return {"Incomplete",                   "PendingEvaluation",            "Incomplete",  true};
    case Dependency:       return {"WaitingForDependency",         "WaitingForDependency",         "Dependency",  true};
    case Held:             return {"Held",                         "Suspended",                    "Held",        false};
    case Invalid:          return {"Invalid",                      "Misconfigured",                "Invalid",     false};
    case Misconfigured:    return {"Misconfigured",                "Misconfigured",                "Invalid",     false};
    case WriteRefused:     return {"SchedulerError",               "Misconfigured",                "Invalid",     false};
    case NoCapacity:       return {"Unschedulable",                "TopologyPlacementFailed",      "Nodes",       true};
    case NoTopologyDomain: return {"Unschedulable",                "TopologyPlacementFailed",      "Topology",    true};
    case NodesComing:      return {"WaitingForNodes",              "TopologyPlacementFailed",      "Booting",     true};
    case QuotaTakenAhead:  return {"WaitingForQuota",              "WaitingForQuota",              "Quota",       true};
    case Preempting:       return {"WaitingForPreemptedWorkloads", "WaitingForPreemptedWorkloads", "Preempting",  true};
    case Behind:           return {"WaitingForQuota",              "WaitingForQuota",              "Behind",      true};
    case Reservation:      return {"WaitingForReservation",        "WaitingForReservation",        "Reservation", true};
    case PartialGang:      return {"Incomplete",                   "PendingEvaluation",            "Incomplete",  true};
    case QuotaInUse:       return {"WaitingForQuota",              "WaitingForQuota",              "Quota",       true};
    case TopologyMismatch: return {"TopologyPlacementFailed",      "TopologyPlacementFailed",      "Topology",    true};
    case ExceedsMaxQuota:  return {"ExceedsMaxQuota",              "ExceedsMaxQuota",              "Quota",       true};
    case NoMatchingFlavor: return {"NoMatchingFlavor",             "NoMatchingFlavor",             "Flavor",      true};
    case Starting:         break;
  }
  // clang-format on
  return {"", "", "Starting", false};
}

EvictionReasonNames names_of(Eviction::Cause cause) {
  const auto preemption = [](const char* reason, bool names_workload = true) {
    return EvictionReasonNames{"Preempted", reason, "Preempted", "PreemptionByScheduler",
                               names_workload};
  };
  using enum Eviction::Cause;
  // clang-format off
  switch (cause) {
    case Priority:
    case Repair:                return preemption("Priority");
    case WithinQueue:           return preemption("InClusterQueue");
    case Reclaim:               return preemption("InCohortReclamation");
    case ReclaimWhileBorrowing: return preemption("InCohortReclaimWhileBorrowing");
    case Fairness:              return preemption("InCohortFairSharing");
    case Backfill:              return preemption("Backfill");
    case Defragmentation:       return preemption("Defragmentation");
    case UnhealthyNode:         return preemption("NodeFailures", /*names_workload=*/false);
    case Recorded:              return preemption("Priority", /*names_workload=*/false);
    case QueueStopped:
    case PartialGangTimeout:
    case Displaced:
    case Stuck:
    case CannotStart:           break;
  }
  // clang-format on
  return {"NodeFailures", nullptr, "Released", "ReleasedByScheduler", false};
}

PendingReason classify(const Blocker& blocker) {
  using enum Blocker::Kind;
  switch (blocker.kind) {
    case Incomplete:
      return PendingReason::Incomplete;
    case Dependent:
      return PendingReason::Dependency;
    case Held:
      return PendingReason::Held;
    case Misconfigured:
      return PendingReason::Misconfigured;
    case Refused:
      return PendingReason::WriteRefused;
    case Invalid:
    case Fatal:
      break;
  }
  return PendingReason::Invalid;
}

PendingReason classify(const engine::Refusal& refusal) {
  // Every field is named, so that a field that is added to Refusal does not compile until it has
  // been considered here. Those that are not tested below only add detail to the message.
  const auto& [blocker, shortfall, partial_gang, queue, flavors, limit_exceeded, behind,
               pods_to_leave, would_delay, reserved_nodes, scale_up, braking, later_step, is_surge,
               guaranteed] = refusal;
  if (blocker) return classify(*blocker);
  if (scale_up && scale_up->kind == engine::ScaleUpStatus::Kind::Booting)
    return PendingReason::NodesComing;
  if (const engine::Shortfall* first = shortfall ? &*shortfall : first_shortfall(flavors))
    return classify_shortfall(*first, scale_up);
  if (pods_to_leave) return PendingReason::Preempting;
  if (!behind.empty()) return PendingReason::Behind;
  if (!would_delay.empty()) return PendingReason::Reservation;
  if (partial_gang) return PendingReason::PartialGang;
  // What is left without a flavor is `limit_exceeded`: a ResourceQuota or a user's limit.
  if (flavors.empty()) return PendingReason::QuotaInUse;
  return classify_flavor(*std::ranges::min_element(flavors, {}, classify_flavor));
}

}  // namespace muster::status

#pragma GCC diagnostic pop
