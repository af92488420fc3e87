#include "assembly/storage.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::assembly {
namespace {

std::string claim_key(const dialects::Pod& pod, const dialects::ClaimUse& use) {
  return pod.metadata.space + '/' + pod.claim_name(use);
}

// The pods of such a claim shun each other across the whole cluster. No real label has a space.
void allow_one_pod(const dialects::Claim& claim, PodShape& shape, Labels& labels) {
  const std::string label = "claim " + claim.metadata.name;
  labels.set(label, "used");
  shape.peer_terms.push_back({.kind = PeerTerm::Kind::AntiAffinity,
                              .pods = {.labels = {{label, Operator::In, {"used"}}}}});
}

}  // namespace

std::vector<PodId> Storage::set(dialects::Claim claim) {
  std::vector<PodId> users = remove(claim);
  const std::string key = claim.metadata.key();
  claims_by_volume_.emplace(claim.volume, key);
  claims_.emplace(key, std::move(claim));
  return users;
}

std::vector<PodId> Storage::set(dialects::Volume volume) {
  const std::string name = volume.metadata.name;
  volumes_.insert_or_assign(name, std::move(volume));
  return users_of_volume(name);
}

std::vector<PodId> Storage::remove(const dialects::Claim& claim) {
  const std::string key = claim.metadata.key();
  if (const auto known = claims_.extract(key))
    claims_by_volume_.erase({known.mapped().volume, key});
  return users_of_claim(key);
}

std::vector<PodId> Storage::remove(const dialects::Volume& volume) {
  volumes_.erase(volume.metadata.name);
  return users_of_volume(volume.metadata.name);
}

void Storage::add_user(PodId id, const dialects::Pod& pod) {
  for (const auto& use : pod.spec.claims) users_by_claim_.emplace(claim_key(pod, use), id);
}

void Storage::remove_user(PodId id, const dialects::Pod& pod) {
  for (const auto& use : pod.spec.claims) users_by_claim_.erase({claim_key(pod, use), id});
}

std::optional<Blocker> Storage::constrain(const dialects::Pod& pod, PodShape& shape,
                                          Labels& labels) const {
  std::optional<Blocker> blocker;
  for (const dialects::ClaimUse& use : pod.spec.claims) {
    std::string fault = "does not exist";
    if (const auto found = claims_.find(claim_key(pod, use)); found != claims_.end()) {
      const dialects::Claim& claim = found->second;
      if (claim.single_pod) allow_one_pod(claim, shape, labels);
      const bool foreign = use.ephemeral && claim.owner_uid != pod.metadata.uid;
      fault = foreign ? "was not made for this pod" : fault_of(claim);
      if (fault.empty()) {
        std::ranges::copy(volumes_.at(claim.volume).reach,
                          std::back_inserter(shape.node_rules.volumes));
      }
    }
    if (fault.empty() || blocker) continue;
    blocker = {Blocker::Kind::Incomplete,
               fmt::format("needs the claim {}, which {}", pod.claim_name(use), fault)};
  }
  return blocker;
}

std::string Storage::fault_of(const dialects::Claim& claim) const {
  if (!claim.problem.empty()) return "cannot be read: " + claim.problem;
  if (claim.metadata.deleting) return "is being deleted";
  if (claim.lost) return "has lost its volume";
  if (!claim.bound) return "is not bound to a volume";
  const auto volume = volumes_.find(claim.volume);
  if (volume == volumes_.end()) return "is bound to the missing volume " + claim.volume;
  if (volume->second.problem.empty()) return {};
  return "is bound to a volume that cannot be read: " + volume->second.problem;
}

std::vector<PodId> Storage::users_of_claim(const std::string& key) const {
  std::vector<PodId> users;
  for (auto user = users_by_claim_.lower_bound({key, PodId::None});
       user != users_by_claim_.end() && user->first == key; ++user) {
    users.push_back(user->second);
  }
  return users;
}

std::vector<PodId> Storage::users_of_volume(const std::string& name) const {
  std::vector<PodId> users;
  for (auto claim = claims_by_volume_.lower_bound({name, ""});
       claim != claims_by_volume_.end() && claim->first == name; ++claim) {
    std::ranges::copy(users_of_claim(claim->second), std::back_inserter(users));
  }
  return users;
}

}  // namespace muster::assembly
