#include "scheduler/cache/volume_claim_cache.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/claim_terms.h"

namespace muster::cache {
namespace {

std::string claim_key(const dialects::Pod& pod, const dialects::ClaimUse& use) {
  return pod.metadata.ns + '/' + pod.claim_name(use);
}

std::string claim_error(const dialects::PersistentVolumeClaim* claim, const dialects::Pod& pod,
                        const dialects::ClaimUse& use) {
  if (!claim) return "does not exist";
  if (use.ephemeral && claim->owner_uid != pod.metadata.uid) return "was not made for this pod";
  if (!claim->error.empty()) return "cannot be read: " + claim->error;
  if (claim->metadata.deleting) return "is being deleted";
  return claim->lost ? "has lost its volume" : "";
}

}  // namespace

void VolumeClaimCache::set(const dialects::PersistentVolumeClaim& claim, bool exists) {
  const std::string key = claim.metadata.key();
  if (const auto known = claims_.extract(key))
    claims_by_volume_.erase({known.mapped().volume, key});
  unbound_.erase(key);
  unbound_with_selectors_.erase(key);
  mark_users_dirty(key);
  if (!exists) return forget_if_unused(key);
  claims_by_volume_.emplace(claim.volume, key);
  claims_.emplace(key, claim);
  if (!claim.bound) unbound_.insert(key);
  if (!claim.bound && !claim.volumes.empty()) unbound_with_selectors_.insert(key);
}

void VolumeClaimCache::set(const dialects::PersistentVolume& volume, bool exists) {
  const std::string& name = volume.metadata.name;
  volumes_.set(volume, exists);
  for (auto claim = claims_by_volume_.lower_bound({name, ""});
       claim != claims_by_volume_.end() && claim->first == name; ++claim) {
    mark_users_dirty(claim->second);
  }
}

void VolumeClaimCache::set(const dialects::StorageRule& rule, bool exists) {
  const std::set<std::string> limited = volumes_.limited_drivers();
  volumes_.set(rule, exists);
  if (rule.kind == dialects::StorageRule::Kind::Node) changes_.nodes.insert(rule.metadata.name);
  if (limited == volumes_.limited_drivers()) return;
  changes_.all_nodes = true;
  for (const auto& [key, user] : users_by_claim_) changes_.users.insert(user);
}

VolumeClaimCache::Changes VolumeClaimCache::take_changes() {
  VolumeCache::Changes volumes = volumes_.take_changes();
  for (const std::string& key : volumes.claims) mark_users_dirty(key);
  if (volumes.unbound_claims || volumes.claims_with_selectors) {
    for (const std::string& key : volumes.unbound_claims ? unbound_ : unbound_with_selectors_)
      mark_users_dirty(key);
  }
  changes_.node_labels = std::move(volumes.node_labels);
  return std::exchange(changes_, {});
}

void VolumeClaimCache::mark_users_dirty(const std::string& key) {
  for (auto user = users_by_claim_.lower_bound({key, PodOrWorkloadId()});
       user != users_by_claim_.end() && user->first == key; ++user) {
    changes_.users.insert(user->second);
  }
}

void VolumeClaimCache::add_user(PodOrWorkloadId id, const dialects::Pod& pod) {
  for (const auto& use : pod.spec.common->claims) {
    const std::string key = claim_key(pod, use);
    const auto other = users_by_claim_.lower_bound({key, PodOrWorkloadId()});
    const bool has_other =
        other != users_by_claim_.end() && other->first == key && other->second != id;
    // A template pod, which has no uid, stands for all the pods that will be made from it.
    const bool is_shared = !use.ephemeral && (has_other || pod.metadata.uid.empty());
    if (is_shared && shared_.insert(key).second) mark_users_dirty(key);
    users_by_claim_.emplace(key, id);
  }
}

void VolumeClaimCache::remove_user(PodOrWorkloadId id, const dialects::Pod& pod) {
  for (const auto& use : pod.spec.common->claims) {
    const std::string key = claim_key(pod, use);
    users_by_claim_.erase({key, id});
    forget_if_unused(key);
  }
}

// A claim stays shared for as long as it exists, so that its pods' shapes do not change back and
// forth.
void VolumeClaimCache::forget_if_unused(const std::string& key) {
  const auto user = users_by_claim_.lower_bound({key, PodOrWorkloadId()});
  if (!claims_.contains(key) && (user == users_by_claim_.end() || user->first != key))
    shared_.erase(key);
}

// Only a shared claim puts its name in the shape, since pods with different shapes cost more to
// place.
void VolumeClaimCache::add_requests(const dialects::PersistentVolumeClaim& claim,
                                    const Resources& requests, PodShape& shape) const {
  const std::string key = claim.metadata.key();
  if (requests == Resources{} || !shared_.contains(key)) return shape.requests.add(requests);
  shape.shared_claims.push_back({"volume " + key, requests});
}

const dialects::PersistentVolumeClaim* VolumeClaimCache::claim(const std::string& key) const {
  const auto known = claims_.find(key);
  return known == claims_.end() ? nullptr : &known->second;
}

std::optional<Blocker> VolumeClaimCache::constrain(const dialects::Pod& pod, PodShape& shape,
                                                   Labels& labels) const {
  std::optional<Blocker> blocker;
  std::set<const dialects::PersistentVolumeClaim*> seen;
  for (const dialects::ClaimUse& use : pod.spec.common->claims) {
    const dialects::PersistentVolumeClaim* known = claim(claim_key(pod, use));
    if (known && !seen.insert(known).second) continue;
    if (known && known->single_pod) allow_one_pod("claim " + known->metadata.name, shape, labels);
    std::string error = claim_error(known, pod, use);
    if (error.empty())
      error =
          known->bound ? constrain_bound(*known, shape) : constrain_unbound(*known, shape, labels);
    if (error.empty() || blocker) continue;
    blocker = {Blocker::Kind::Incomplete,
               fmt::format("needs the claim {}, which {}", pod.claim_name(use), error)};
  }
  return blocker;
}

std::string VolumeClaimCache::constrain_bound(const dialects::PersistentVolumeClaim& claim,
                                              PodShape& shape) const {
  const dialects::PersistentVolume* volume = volumes_.volume(claim.volume);
  if (!volume) return "is bound to the missing volume " + claim.volume;
  if (!volume->error.empty()) return "is bound to a volume that cannot be read: " + volume->error;
  std::ranges::copy(volume->node_affinity, std::back_inserter(shape.node_rules.volumes));
  add_requests(claim, volumes_.attachment(volume->driver), shape);
  return {};
}

std::string VolumeClaimCache::constrain_unbound(const dialects::PersistentVolumeClaim& claim,
                                                PodShape& shape, Labels& labels) const {
  if (!volumes_.waits_for_first_consumer(claim)) return "is not bound to a volume";
  VolumeCache::NodeRequirements needs = volumes_.requirements_of(claim);
  if (needs.node_affinity.empty()) return "finds no volume, and no room to make one";
  shape.node_rules.volumes.push_back(std::move(needs.node_affinity));
  add_requests(claim, needs.requests, shape);
  if (needs.is_local && shared_.contains(claim.metadata.key()))
    keep_on_one_node("volume " + claim.metadata.name, shape, labels);
  return {};
}

}  // namespace muster::cache
