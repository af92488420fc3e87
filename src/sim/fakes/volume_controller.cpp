#include "sim/fakes/volume_controller.h"

#include <utility>

namespace muster::sim {
namespace {

using dialects::PersistentVolume;
using dialects::PersistentVolumeClaim;
using dialects::StorageRule;

const StorageRule* storage_class_in(const dialects::Object& object) {
  const auto* rule = std::get_if<StorageRule>(&object);
  return rule && rule->kind == StorageRule::Kind::Class ? rule : nullptr;
}

// The volume is reachable from every node that its class allows, since the driver's own limits are
// unknown.
PersistentVolume provision(const PersistentVolumeClaim& claim, const StorageRule& storage_class) {
  PersistentVolume volume{.metadata = {.name = "pvc-" + claim.metadata.uid},
                          .spec = claim.spec,
                          .driver = storage_class.subject};
  if (storage_class.node_selector) volume.node_affinity.push_back(*storage_class.node_selector);
  return volume;
}

}  // namespace

void FakeVolumeController::changed(const dialects::Object& object) {
  if (const auto* claim = std::get_if<PersistentVolumeClaim>(&object)) record(*claim);
  if (const auto* volume = std::get_if<PersistentVolume>(&object)) record(*volume);
  if (const StorageRule* storage_class = storage_class_in(object)) record(*storage_class);
}

void FakeVolumeController::deleted(const dialects::Object& object) {
  if (const auto* claim = std::get_if<PersistentVolumeClaim>(&object)) {
    unbound_.erase(claim->metadata.key());
    claims_by_volume_name_.erase(claim->volume);
  }
  if (const auto* volume = std::get_if<PersistentVolume>(&object))
    unclaimed_.erase(volume->metadata.name);
  if (const StorageRule* storage_class = storage_class_in(object)) {
    classes_.erase(storage_class->metadata.name);
    supply_changed_ = true;
  }
}

void FakeVolumeController::record(const PersistentVolumeClaim& claim) {
  const std::string key = claim.metadata.key();
  unbound_.erase(key);
  if (claim.bound) {
    claims_by_volume_name_[claim.volume] = key;
    to_reserve_.insert(claim.volume);
  } else if (claim.error.empty() && !claim.metadata.deleting) {
    unbound_.insert(key);
    to_sync_.insert(key);
  }
}

void FakeVolumeController::record(const PersistentVolume& volume) {
  const std::string& name = volume.metadata.name;
  unclaimed_.erase(name);
  if (!volume.is_available || !volume.error.empty()) return;
  to_reserve_.insert(name);
  if (volume.claim.empty()) {
    unclaimed_.insert(name);
    supply_changed_ = true;
  } else {
    prebound_[volume.claim].insert(name);
    to_sync_.insert(volume.claim);
  }
}

// A later manifest of a class keeps the class's creation time.
void FakeVolumeController::record(StorageRule storage_class) {
  const std::string name = storage_class.metadata.name;
  const auto former = classes_.extract(name);
  if (Time& created = storage_class.metadata.created; created == Time{})
    created = former ? former.mapped().metadata.created : server_.now();
  if (storage_class.error.empty()) classes_.emplace(name, std::move(storage_class));
  supply_changed_ = true;
}

void FakeVolumeController::run() {
  for (const std::string& name : std::exchange(to_reserve_, {})) reserve(name);
  if (std::exchange(supply_changed_, false)) to_sync_ = unbound_;
  for (const std::string& key : std::exchange(to_sync_, {})) {
    if (unbound_.contains(key)) sync(*server_.volume_claim(key));
  }
}

Time FakeVolumeController::next_deadline() const {
  return to_reserve_.empty() && to_sync_.empty() && !supply_changed_ ? kNever : server_.now();
}

// A volume that a claim names as its volumeName is not offered to other claims.
void FakeVolumeController::reserve(const std::string& name) {
  const PersistentVolume* known = server_.volume(name);
  const auto claim = claims_by_volume_name_.find(name);
  if (!known || !known->is_available || claim == claims_by_volume_name_.end()) return;
  PersistentVolume volume = *known;
  volume.is_available = false;
  volume.claim = claim->second;
  server_.update(std::move(volume));
}

void FakeVolumeController::sync(PersistentVolumeClaim claim) {
  if (const PersistentVolume* volume = prebound_volume(claim))
    return bind(std::move(claim), *volume);
  if (const StorageRule* usual = claim.names_class ? nullptr : default_class()) {
    claim.spec.storage_class = usual->metadata.name;
    claim.names_class = true;
    return server_.update(std::move(claim));
  }
  const auto known = classes_.find(claim.spec.storage_class);
  const StorageRule* storage_class = known == classes_.end() ? nullptr : &known->second;
  if (storage_class && storage_class->holds) {
    // With WaitForFirstConsumer, the scheduler chooses the volume or the node to provision one for.
    if (claim.selected_node.empty()) return;
  } else if (const PersistentVolume* volume = smallest_volume(claim)) {
    return bind(std::move(claim), *volume);
  }
  if (storage_class && storage_class->provisions()) bind(claim, provision(claim, *storage_class));
}

void FakeVolumeController::bind(PersistentVolumeClaim claim, PersistentVolume volume) {
  prebound_.erase(claim.metadata.key());
  volume.is_available = false;
  volume.claim = claim.metadata.key();
  volume.claim_uid = claim.metadata.uid;
  claim.volume = volume.metadata.name;
  claim.bound = true;
  server_.update(std::move(volume));
  server_.update(std::move(claim));
}

// The newest default class wins, and then the first by name.
const StorageRule* FakeVolumeController::default_class() const {
  const StorageRule* newest = nullptr;
  for (const auto& [name, one] : classes_) {
    if (one.is_default && (!newest || one.metadata.created > newest->metadata.created))
      newest = &one;
  }
  return newest;
}

// A volume's claimRef overrides the claim's class, binding mode and selector.
const PersistentVolume* FakeVolumeController::prebound_volume(
    const PersistentVolumeClaim& claim) const {
  const auto names = prebound_.find(claim.metadata.key());
  if (names == prebound_.end()) return nullptr;
  for (const std::string& name : names->second) {
    const PersistentVolume* volume = server_.volume(name);
    if (volume && volume->is_available && volume->claim == names->first &&
        (volume->claim_uid.empty() || volume->claim_uid == claim.metadata.uid) &&
        volume->spec.covers(claim.spec))
      return volume;
  }
  return nullptr;
}

const PersistentVolume* FakeVolumeController::smallest_volume(
    const PersistentVolumeClaim& claim) const {
  const PersistentVolume* smallest = nullptr;
  for (const std::string& name : unclaimed_) {
    const PersistentVolume& volume = *server_.volume(name);
    if (volume.spec.storage_class == claim.spec.storage_class && satisfies_claim(volume, claim) &&
        (!smallest || volume.spec.size < smallest->spec.size))
      smallest = &volume;
  }
  return smallest;
}

}  // namespace muster::sim
