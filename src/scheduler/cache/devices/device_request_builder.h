#pragma once

#include <optional>
#include <vector>

#include "model/workload.h"
#include "scheduler/cache/devices/resource_claim_cache.h"

// What a pod asks of devices in any dialect, as the one wish that the engine knows.
namespace muster::cache {

// What a pod's wish was made from.
struct DeviceRefs {
  std::vector<ResourceClaimCache::DependencyKey> dependencies = {};
  std::vector<SelectorMatchRef> matches = {};
  DeviceRequest remote = {};  // for devices on no node, which are chosen once the pod has one
};

class DeviceRequestBuilder {
 public:
  DeviceRequestBuilder(DeviceInventory& inventory, const ResourceClaimCache& resource_claim_cache,
                       const Settings& settings)
      : inventory_(inventory), resource_claim_cache_(resource_claim_cache), settings_(settings) {}

  bool applies_to(const dialects::PodTemplate& pods) const;
  // Adds to the pod's shape and labels what its devices demand, or says why it must wait.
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
  // Raises `charges`, which are those of the choice's request.
  void count_choice(const dialects::ClaimSpec::Choice& choice,
                    const SelectorMatch::Summary& devices, bool is_counted, Resources& charges,
                    ClaimRequest& claim_request) const;
  std::string constrain_remote(const DeviceRequest& device_request, PodShape& shape) const;

  DeviceInventory& inventory_;
  const ResourceClaimCache& resource_claim_cache_;
  const Settings& settings_;
};

}  // namespace muster::cache
