#include "dialects/scaling/node_group.h"

#include <algorithm>
#include <array>

#include "dialects/fields.h"
#include "model/departure.h"

namespace muster::dialects {
namespace {

struct TenureSign {
  std::string_view label;
  std::string_view value;
  Tenure tenure;
};

constexpr std::array<TenureSign, 12> kTenureSigns = {{
    {"karpenter.sh/capacity-type", "reserved", Tenure::Reserved},
    {"eks.amazonaws.com/capacityType", "CAPACITY_BLOCK", Tenure::Reserved},
    {"cloud.google.com/reservation-name", "", Tenure::Reserved},
    {"karpenter.sh/capacity-type", "spot", Tenure::Spot},
    {"eks.amazonaws.com/capacityType", "SPOT", Tenure::Spot},
    {"cloud.google.com/gke-spot", "true", Tenure::Spot},
    {"cloud.google.com/gke-preemptible", "true", Tenure::Spot},
    {"cloud.google.com/gke-provisioning", "spot", Tenure::Spot},
    {"cloud.google.com/gke-provisioning", "preemptible", Tenure::Spot},
    {"kubernetes.azure.com/scalesetpriority", "spot", Tenure::Spot},
    {"kubernetes.azure.com/priority", "spot", Tenure::Spot},
    {"oci.oraclecloud.com/oke-is-preemptible", "true", Tenure::Spot},
}};

}  // namespace

Tenure tenure_of(const Labels& labels) {
  for (const auto& [label, wanted, tenure] : kTenureSigns) {
    const std::string* value = labels.find(label);
    if (value && (wanted.empty() || equals_ignoring_case(*value, wanted))) return tenure;
  }
  return Tenure::OnDemand;
}

bool means_unready(const Taint& taint) {
  return taint.says_not_ready() || taint.key == "node.cloudprovider.kubernetes.io/uninitialized" ||
         taint.key == "node.cluster.x-k8s.io/uninitialized" ||
         taint.key == "karpenter.sh/unregistered" || taint.key.starts_with("readiness.k8s.io/") ||
         taint.key.starts_with("startup-taint.cluster-autoscaler.kubernetes.io/") ||
         taint.key.starts_with("ignore-taint.cluster-autoscaler.kubernetes.io/");
}

bool is_passing(const Taint& taint) {
  return means_unready(taint) || taint.key.starts_with("node.kubernetes.io/") ||
         taint.key.starts_with("status-taint.cluster-autoscaler.kubernetes.io/") ||
         means_departure(taint) || taint.key == "DeletionCandidateOfClusterAutoscaler" ||
         taint.key == kSetAsideTaint || taint.key == kUnhealthyTaint;
}

}  // namespace muster::dialects
