#include "model/pod.h"

#include <algorithm>
#include <functional>

namespace muster {
namespace {

// Limits the accelerators that count for one pod, so that no sum overflows.
constexpr Amount kMaxAcceleratorsCounted = 1'000'000;

Amount own_thousandths(const PodShape& shape) {
  return kWholeCard * std::min(shape.requests.accelerators(), kMaxAcceleratorsCounted) +
         shape.devices.thousandths;
}

}  // namespace

Amount PodShape::thousandths() const {
  Amount sum = own_thousandths(*this);
  for (const SharedClaim& claim : shared_claims) sum += claim.thousandths;
  return sum;
}

bool PodShape::has_exclusive_topology() const {
  return std::ranges::any_of(inter_pod_terms, &InterPodTerm::is_exclusive);
}

void AcceleratorCount::add(const PodShape& shape, int64_t pods) {
  thousandths_ += own_thousandths(shape) * pods;
  for (const SharedClaim& claim : shape.shared_claims) {
    if (pods > 0 && claim.thousandths > 0 && claims_.insert(claim.name).second)
      thousandths_ += claim.thousandths;
  }
}

bool ExclusiveResource::conflicts_with(const ExclusiveResource& other) const {
  return name == other.name && !(shared && other.shared) &&
         (part.empty() || other.part.empty() || part == other.part);
}

InterPodTerm PodProfile::resolve(InterPodTerm term) const {
  const auto fold = [&](std::vector<std::string>& keys, Operator op) {
    for (const std::string& key : keys) {
      if (const std::string* value = labels.find(key))
        term.pods.labels.push_back({key, op, {*value}});
    }
    keys.clear();
  };
  fold(term.same_labels, Operator::In);
  fold(term.different_labels, Operator::NotIn);
  if (term.pods.namespaces.empty() && !term.pods.namespace_labels) term.pods.namespaces = {ns};
  return term;
}

ExclusiveGroupId PodProfile::group_by(const std::vector<std::string>& group_labels) const {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  const std::hash<std::string> hash;
  uint64_t group = hash(ns);
  for (const std::string& key : group_labels) {
    const std::string* value = labels.find(key);
    group = group * kOddMultiplier + (value ? hash(*value) : 0);
  }
  return ExclusiveGroupId{group};
}

AssignedPod device_holder(std::string node, std::vector<DeviceAllocation> allocations) {
  static const auto nothing =
      std::make_shared<const PodProfile>(PodProfile{std::make_shared<PodShape>()});
  return {.node = std::move(node),
          .profile = nothing,
          .allocations = DeviceAllocations(std::move(allocations))};
}

}  // namespace muster
