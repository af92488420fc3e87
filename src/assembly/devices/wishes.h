#pragma once

#include <optional>
#include <vector>

#include "assembly/devices/claims.h"
#include "model/workload.h"

// What a pod asks of devices in any dialect, as the one wish that the engine knows.
namespace muster::assembly {

// What a pod's wish was made from.
struct DeviceTies {
  std::vector<Claims::Topic> topics = {};
  std::vector<TraitRef> traits = {};
  DeviceWish remote = {};  // for devices on no node, which are chosen once the pod has one
};

class Wishes {
 public:
  Wishes(Inventory& inventory, const Claims& claims, const Settings& settings)
      : inventory_(inventory), claims_(claims), settings_(settings) {}

  bool concern(const dialects::PodTemplate& pods) const;
  // Adds to the pod's shape and labels what its devices demand, or says why it must wait.
  std::optional<Blocker> constrain(const dialects::Pod& pod, PodShape& shape, Labels& labels,
                                   DeviceTies& ties);

 private:
  struct Asked {
    DeviceWish local = {};
    DeviceWish remote = {};
    Resources charges = {};
    std::vector<CardCharge> card_charges = {};
    Amount thousandths = 0;
    std::string fault = {};
  };

  std::optional<Blocker> add_cards(const dialects::Pod& pod, PodShape& shape);
  void count_vgpus(const dialects::Pod& pod, const DeviceWish& wish, PodShape& shape) const;
  std::string add_claim(const DeviceClaim& claim, PodShape& shape, Labels& labels,
                        DeviceTies& ties);
  Asked read(const DeviceClaim& claim, DeviceTies& ties);
  void read_request(const DeviceClaim& claim,
                    const std::vector<dialects::ClaimSpec::Choice>& request, Asked& asked,
                    DeviceTies& ties);
  // Raises `charges`, which are those of the choice's request.
  void count_choice(const dialects::ClaimSpec::Choice& choice, const Trait::Verdict& devices,
                    bool is_counted, Resources& charges, Asked& asked) const;
  std::string reach_remote(const DeviceWish& wish, PodShape& shape) const;

  Inventory& inventory_;
  const Claims& claims_;
  const Settings& settings_;
};

}  // namespace muster::assembly
