#pragma once

#include <optional>
#include <vector>

#include "model/workload.h"
#include "scheduler/cache/devices/resource_claim_cache.h"

namespace muster::cache {

// What a pod's DeviceRequest was built from. Holding the matches keeps them in the inventory.
struct DeviceRefs {
  std::vector<ResourceClaimCache::DependencyKey> dependencies = {};
  std::vector<SelectorMatchRef> matches = {};
  DeviceRequest remote = {};  // network-attached devices, which are chosen once the pod has a node
};

// Translates a pod's ResourceClaims, extended resources and shared-GPU requests into the one
// DeviceRequest that the engine knows.
class DeviceRequestBuilder {
 public:
  DeviceRequestBuilder(DeviceInventory& inventory, const ResourceClaimCache& claims,
                       const Settings& settings)
      : inventory_(inventory), claims_(claims), settings_(settings) {}

  bool applies_to(const dialects::PodTemplate& pods) const;
  // Adds the pod's device request and its constraints to the shape and labels. Returns why the pod
  // must wait, if it must.
  std::optional<Blocker> constrain(const dialects::Pod& pod, PodShape& shape, Labels& labels,
                                   DeviceRefs& refs);

 private:
  struct ClaimRequest {
    DeviceRequest local = {};
    DeviceRequest remote = {};
    Resources charges = {};
    std::vector<CardCharge> card_charges = {};
    Amount thousandths = 0;
    std::string error = {};
  };

  std::optional<Blocker> add_cards(const dialects::Pod& pod, PodShape& shape);
  void count_vgpus(const dialects::Pod& pod, const DeviceRequest& device_request,
                   PodShape& shape) const;
  std::string add_claim(const DeviceClaim& claim, PodShape& shape, Labels& labels,
                        DeviceRefs& refs);
  ClaimRequest read(const DeviceClaim& claim, DeviceRefs& refs);
  void read_request(const DeviceClaim& claim,
                    const std::vector<dialects::ClaimSpec::Choice>& request,
                    ClaimRequest& claim_request, DeviceRefs& refs);
  // Raises `charges`, which belong to the choice's request, to cover this choice.
  void count_choice(const dialects::ClaimSpec::Choice& choice,
                    const SelectorMatch::Summary& devices, bool is_counted, Resources& charges,
                    ClaimRequest& claim_request) const;
  std::string constrain_remote(const DeviceRequest& device_request, PodShape& shape) const;

  DeviceInventory& inventory_;
  const ResourceClaimCache& claims_;
  const Settings& settings_;
};

}  // namespace muster::cache
