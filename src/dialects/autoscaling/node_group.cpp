#include "dialects/autoscaling/node_group.h"

#include <algorithm>
#include <array>

#include "dialects/fields.h"
#include "model/removal_taints.h"

namespace muster::dialects {
namespace {

struct CapacityTypeLabel {
  std::string_view label;
  std::string_view value;
  CapacityType type;
};

constexpr std::array<CapacityTypeLabel, 12> kCapacityTypeLabels = {{
    {"karpenter.sh/capacity-type", "reserved", CapacityType::Reserved},
    {"eks.amazonaws.com/capacityType", "CAPACITY_BLOCK", CapacityType::Reserved},
    {"cloud.google.com/reservation-name", "", CapacityType::Reserved},
    {"karpenter.sh/capacity-type", "spot", CapacityType::Spot},
    {"eks.amazonaws.com/capacityType", "SPOT", CapacityType::Spot},
    {"cloud.google.com/gke-spot", "true", CapacityType::Spot},
    {"cloud.google.com/gke-preemptible", "true", CapacityType::Spot},
    {"cloud.google.com/gke-provisioning", "spot", CapacityType::Spot},
    {"cloud.google.com/gke-provisioning", "preemptible", CapacityType::Spot},
    {"kubernetes.azure.com/scalesetpriority", "spot", CapacityType::Spot},
    {"kubernetes.azure.com/priority", "spot", CapacityType::Spot},
    {"oci.oraclecloud.com/oke-is-preemptible", "true", CapacityType::Spot},
}};

}  // namespace

CapacityType capacity_type_of(const Labels& labels) {
  for (const auto& [label, wanted, capacity_type] : kCapacityTypeLabels) {
    const std::string* value = labels.find(label);
    if (value && (wanted.empty() || equals_ignoring_case(*value, wanted))) return capacity_type;
  }
  return CapacityType::OnDemand;
}

bool means_unready(const Taint& taint) {
  return taint.says_not_ready() || taint.key == "node.cloudprovider.kubernetes.io/uninitialized" ||
         taint.key == "node.cluster.x-k8s.io/uninitialized" ||
         taint.key == "karpenter.sh/unregistered" || taint.key.starts_with("readiness.k8s.io/") ||
         taint.key.starts_with("startup-taint.cluster-autoscaler.kubernetes.io/") ||
         taint.key.starts_with("ignore-taint.cluster-autoscaler.kubernetes.io/");
}

bool is_transient(const Taint& taint) {
  return means_unready(taint) || taint.key.starts_with("node.kubernetes.io/") ||
         taint.key.starts_with("status-taint.cluster-autoscaler.kubernetes.io/") ||
         marks_node_for_removal(taint) || taint.key == "DeletionCandidateOfClusterAutoscaler" ||
         taint.key == kSetAsideTaint || taint.key == kUnhealthyTaint;
}

}  // namespace muster::dialects
