#include "faults/bug.h"

#include "model/overloaded.h"

namespace muster::faults {
namespace {

bool distort_pod(dialects::Pod& pod, Bug bug) {
  const bool leads = pod.bound() && pod.live() && pod.metadata.name.ends_with("-0");
  if (bug == Bug::OverlooksRacks) pod.spec.common.edit().network = {};
  if (bug == Bug::OverlooksClaims) pod.spec.common.edit().device_claims.clear();
  if (bug == Bug::OverlooksQueues) pod.queue_request = {};
  if (bug == Bug::DropsUnreadableTerms && !pod.queue_request->error.empty()) pod.queue_request = {};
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

void distort_node(Node& node, Bug bug) {
  static int nodes_ever_seen = 0;
  if (bug == Bug::OverlooksTaints) node.taints.clear();
  if (bug == Bug::RemembersOtherTrials && ++nodes_ever_seen % 7 == 0) node.allocatable = {};
  if (bug == Bug::DoublesGpus) node.allocatable.set(kGpu, 2 * node.allocatable[kGpu]);
  if (bug == Bug::TakesNewNodesForUnready && node.name.starts_with("group"))
    node.taints.push_back({"node.kubernetes.io/not-ready", "", Effect::NoSchedule});
  if (!node.devices || (bug != Bug::DoublesCardMemory && bug != Bug::OverlooksSharers)) return;
  for (Device& card : node.devices.edit().all) {
    if (bug == Bug::DoublesCardMemory) card.capacities.at(0).amount *= 2;
    if (bug == Bug::OverlooksSharers) card.max_sharers = INT32_MAX;
  }
}

void distort_volume(dialects::PersistentVolume& volume, Bug bug) {
  if (bug == Bug::OverlooksVolumeAffinity) volume.node_affinity.clear();
  if (bug != Bug::TakesVolumesForAvailable) return;
  volume.claim = volume.claim_uid = "";
  volume.is_available = true;
}

}  // namespace

Settings distort(Settings settings, Bug bug) {
  if (bug == Bug::NeverReserves) settings.reservations.after.reset();
  return settings;
}

bool distort(dialects::Object& object, Bug bug) {
  using namespace dialects;
  if (auto* pod = std::get_if<Pod>(&object)) return distort_pod(*pod, bug);
  std::visit(Overloaded{
                 [&](NodeObject& node) { distort_node(node.node, bug); },
                 [&](PersistentVolume& volume) { distort_volume(volume, bug); },
                 [&](StorageRule& rule) {
                   if (bug == Bug::OverlooksAttachLimits) rule.limits.clear();
                 },
                 [&](NodeGroupObject& group) {
                   if (bug == Bug::OverlooksMaxSize) group.max_size *= 4;
                   if (bug == Bug::NeverBuys) group.max_size = group.target;
                 },
                 [&](ClusterQueue& queue) {
                   if (bug == Bug::DoublesQuota) queue.spec.quota.quotas.at(0).nominal *= 2;
                   if (bug == Bug::NeverReclaims) queue.spec.preemption.borrowers = {};
                 },
                 [&](PriorityClass& priority) {
                   if (bug == Bug::OverlooksPreemptionPolicy) priority.preempts = true;
                 },
                 [&](ResourceClaim& claim) {
                   if (bug == Bug::OverlooksAllocations && claim.allocation)
                     claim.allocation->devices.clear();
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
