#include "assembly/storage.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/claim_terms.h"

namespace muster::assembly {
namespace {

std::string claim_key(const dialects::Pod& pod, const dialects::ClaimUse& use) {
  return pod.metadata.space + '/' + pod.claim_name(use);
}

std::string fault_of(const dialects::Claim* claim, const dialects::Pod& pod,
                     const dialects::ClaimUse& use) {
  if (!claim) return "does not exist";
  if (use.ephemeral && claim->owner_uid != pod.metadata.uid) return "was not made for this pod";
  if (!claim->problem.empty()) return "cannot be read: " + claim->problem;
  if (claim->metadata.deleting) return "is being deleted";
  return claim->lost ? "has lost its volume" : "";
}

}  // namespace

void Storage::set(const dialects::Claim& claim, bool exists) {
  const std::string key = claim.metadata.key();
  if (const auto known = claims_.extract(key))
    claims_by_volume_.erase({known.mapped().volume, key});
  unbound_.erase(key);
  touch_claim(key);
  if (!exists) return forget_if_unused(key);
  claims_by_volume_.emplace(claim.volume, key);
  claims_.emplace(key, claim);
  if (!claim.bound) unbound_.insert(key);
}

void Storage::set(const dialects::Volume& volume, bool exists) {
  const std::string& name = volume.metadata.name;
  supply_changed_ |= supply_.set(volume, exists, news_.nodes);
  for (auto claim = claims_by_volume_.lower_bound({name, ""});
       claim != claims_by_volume_.end() && claim->first == name; ++claim) {
    touch_claim(claim->second);
  }
}

void Storage::set(const dialects::StorageRule& rule, bool exists) {
  const std::set<std::string> limited = supply_.limited_drivers();
  supply_.set(rule, exists);
  if (rule.kind == dialects::StorageRule::Kind::Node) {
    news_.nodes.insert(rule.metadata.name);
  } else {
    supply_changed_ = true;
  }
  if (limited == supply_.limited_drivers()) return;
  news_.all_nodes = true;
  for (const auto& [key, user] : users_by_claim_) news_.users.insert(user);
}

Storage::News Storage::take_news() {
  if (std::exchange(supply_changed_, false)) {
    for (const std::string& key : unbound_) touch_claim(key);
  }
  return std::exchange(news_, {});
}

void Storage::touch_claim(const std::string& key) {
  for (auto user = users_by_claim_.lower_bound({key, PodId::None});
       user != users_by_claim_.end() && user->first == key; ++user) {
    news_.users.insert(user->second);
  }
}

void Storage::add_user(PodId id, const dialects::Pod& pod) {
  for (const auto& use : pod.spec.common->claims) {
    const std::string key = claim_key(pod, use);
    const auto other = users_by_claim_.lower_bound({key, PodId::None});
    const bool has_other =
        other != users_by_claim_.end() && other->first == key && other->second != id;
    // A template stands for all the pods that will be made from it.
    const bool is_shared = !use.ephemeral && (has_other || pod.metadata.uid.empty());
    if (is_shared && shared_.insert(key).second) touch_claim(key);
    users_by_claim_.emplace(key, id);
  }
}

void Storage::remove_user(PodId id, const dialects::Pod& pod) {
  for (const auto& use : pod.spec.common->claims) {
    const std::string key = claim_key(pod, use);
    users_by_claim_.erase({key, id});
    forget_if_unused(key);
  }
}

// A claim stays shared for as long as it exists, so that its pods' shapes do not change to and fro.
void Storage::forget_if_unused(const std::string& key) {
  const auto user = users_by_claim_.lower_bound({key, PodId::None});
  if (!claims_.contains(key) && (user == users_by_claim_.end() || user->first != key))
    shared_.erase(key);
}

// Only a claim that is shared has its name in the shape, since pods of unlike shapes cost more to
// place.
void Storage::take_room(const dialects::Claim& claim, const Resources& requests,
                        PodShape& shape) const {
  const std::string key = claim.metadata.key();
  if (requests == Resources{} || !shared_.contains(key)) return shape.requests.add(requests);
  shape.shared_claims.push_back({"volume " + key, requests});
}

const dialects::Claim* Storage::claim(const std::string& key) const {
  const auto known = claims_.find(key);
  return known == claims_.end() ? nullptr : &known->second;
}

std::optional<Blocker> Storage::constrain(const dialects::Pod& pod, PodShape& shape,
                                          Labels& labels) const {
  std::optional<Blocker> blocker;
  std::set<const dialects::Claim*> seen;
  for (const dialects::ClaimUse& use : pod.spec.common->claims) {
    const dialects::Claim* known = claim(claim_key(pod, use));
    if (known && !seen.insert(known).second) continue;
    if (known && known->single_pod) allow_one_pod("claim " + known->metadata.name, shape, labels);
    std::string fault = fault_of(known, pod, use);
    if (fault.empty())
      fault = known->bound ? reach_volume(*known, shape) : await_volume(*known, shape, labels);
    if (fault.empty() || blocker) continue;
    blocker = {Blocker::Kind::Incomplete,
               fmt::format("needs the claim {}, which {}", pod.claim_name(use), fault)};
  }
  return blocker;
}

std::string Storage::reach_volume(const dialects::Claim& claim, PodShape& shape) const {
  const dialects::Volume* volume = supply_.volume(claim.volume);
  if (!volume) return "is bound to the missing volume " + claim.volume;
  if (!volume->problem.empty())
    return "is bound to a volume that cannot be read: " + volume->problem;
  std::ranges::copy(volume->reach, std::back_inserter(shape.node_rules.volumes));
  take_room(claim, supply_.attachment(volume->driver), shape);
  return {};
}

std::string Storage::await_volume(const dialects::Claim& claim, PodShape& shape,
                                  Labels& labels) const {
  if (!supply_.waits_for_pod(claim)) return "is not bound to a volume";
  VolumeSupply::Prospect prospect = supply_.prospect_of(claim);
  if (prospect.reach.empty()) return "finds no volume, and no room to make one";
  shape.node_rules.volumes.push_back(std::move(prospect.reach));
  take_room(claim, prospect.requests, shape);
  if (prospect.is_local && shared_.contains(claim.metadata.key()))
    keep_on_one_node("volume " + claim.metadata.name, shape, labels);
  return {};
}

}  // namespace muster::assembly
