#include "faults/bug.h"

#include "model/overloaded.h"

namespace muster::faults {
namespace {

bool distort_pod(dialects::Pod& pod, Bug bug) {
  const bool leads = pod.bound() && pod.live() && pod.metadata.name.ends_with("-0");
  if (bug == Bug::OverlooksRacks) pod.spec.common.edit().network = {};
  if (bug == Bug::OverlooksQueues) pod.queueing = {};
  if (bug == Bug::DropsUnreadableTerms && !pod.queueing->problem.empty()) pod.queueing = {};
  if (bug == Bug::OverlooksProtection || bug == Bug::ProtectsAll)
    pod.spec.common.edit().preemptable = bug == Bug::OverlooksProtection;
  if (bug == Bug::InvertsPriorities)
    pod.spec.common.edit().priority = -pod.spec.common->priority.value_or(0);
  if (bug == Bug::TakesPodsForLost && leads) pod.metadata.deleting = true;
  if (bug == Bug::TakesPodsForFailed && leads) pod.phase = dialects::Phase::Failed;
  if (bug == Bug::OverlooksOtherSchedulers)
    return pod.spec.common->scheduler != "default-scheduler";
  return bug != Bug::OverlooksEnds || pod.live();
}

}  // namespace

Settings distort(Settings settings, Bug bug) {
  if (bug == Bug::NeverReserves) settings.reserving.after.reset();
  return settings;
}

bool distort(dialects::Object& object, Bug bug) {
  using namespace dialects;
  if (auto* pod = std::get_if<Pod>(&object)) return distort_pod(*pod, bug);
  std::visit(Overloaded{
                 [&](NodeObject& node) {
                   static int nodes_ever_seen = 0;
                   if (bug == Bug::OverlooksTaints) node.node.taints.clear();
                   if (bug == Bug::RemembersOtherTrials && ++nodes_ever_seen % 7 == 0)
                     node.node.allocatable = {};
                 },
                 [&](ClusterQueue& queue) {
                   if (bug == Bug::DoublesQuota) queue.spec.quota.allowances.at(0).nominal *= 2;
                   if (bug == Bug::NeverReclaims) queue.spec.preemption.borrowers = {};
                 },
                 [&](PriorityClass& priority) {
                   if (bug == Bug::OverlooksPreemptionPolicy) priority.preempts = true;
                 },
                 [&](ResourceClaim& claim) {
                   if (bug == Bug::OverlooksAllocations && claim.allocation)
                     claim.allocation->grants.clear();
                 },
                 [&](TelemetryPolicy& policy) {
                   if (bug == Bug::OverlooksItsOwnStatus) policy.status = {};
                 },
                 [](auto& /*other*/) {},
             },
             object);
  return true;
}

}  // namespace muster::faults
