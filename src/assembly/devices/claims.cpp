#include "assembly/devices/claims.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::assembly {
namespace {

using namespace dialects;

constexpr Amount kMebibyte = 1 << 20;

std::string fault_of(const ResourceClaim* claim, const Pod& pod, bool is_own) {
  if (!claim) return "does not exist";
  if (!claim->problem.empty()) return "cannot be used: " + claim->problem;
  if (claim->metadata.deleting) return "is being deleted";
  return is_own && claim->owner_uid != pod.metadata.uid ? "was not made for this pod" : "";
}

void ask_for_fraction(const CardWish& cards, ClaimSpec::Choice& choice) {
  const DeviceChoice& asked = cards.devices.requests[0][0];
  choice.count = asked.count;
  choice.millionths = asked.millionths;
  choice.is_fraction = true;
  if (cards.mebibytes > 0)
    choice.amounts[std::string(kMemory)] =
        std::min(cards.mebibytes, kMaxAmount / kMebibyte) * kMebibyte;
}

}  // namespace

// Until a group's claim is made, it goes by the group.
std::string DeviceClaim::shared_name() const {
  if (!is_shared()) return {};
  return key.empty() && group ? group->uid + '/' + entry : key;
}

void Claims::set(const ResourceClaim& claim, bool exists) {
  const std::string key = claim.metadata.key();
  if (const auto former = claims_.extract(key)) index(former.mapped(), false);
  if (exists) index(claims_.emplace(key, claim).first->second, true);
  touch(key);
}

void Claims::index(const ResourceClaim& claim, bool exists) {
  if (!claim.allocation) return;
  for (const Grant& grant : claim.allocation->grants) {
    const std::string pool = pool_of(grant.device);
    claims_by_pool_[pool].erase(claim.metadata.key());
    if (exists) claims_by_pool_[pool].insert(claim.metadata.key());
    if (claims_by_pool_[pool].empty()) claims_by_pool_.erase(pool);
    if (inventory_.pools_on(Inventory::kNetwork).contains(pool)) touch(kRemoteDevices);
  }
}

void Claims::set(const ClaimTemplate& claim_template, bool exists) {
  const std::string key = claim_template.metadata.key();
  templates_.erase(key);
  if (exists) templates_.emplace(key, claim_template);
  touch("template " + key);
}

void Claims::set(const PodGroup& group, bool exists) {
  if (group.type() != kPodGroupType) return;
  const std::string key = group.metadata.key();
  const auto former = groups_.extract(key);
  const bool has_claims = exists && !group.device_claims.empty();
  if (has_claims) groups_.emplace(key, GroupClaims{group.metadata.uid, group.device_claims});
  if (former ? !has_claims || former.mapped() != groups_.at(key) : has_claims)
    touch("group " + key);
}

void Claims::count_users(const Pod& pod, int pods) {
  for (const ClaimEntry& entry : pod.spec.common->device_claims) {
    if (!entry.claim_template.empty() || pod.ended()) continue;
    const std::string& key = *recounted_.insert(pod.metadata.space + '/' + entry.claim).first;
    (pod.metadata.uid.empty() ? users_[key].to_be_made : users_[key].pods) += pods;
  }
}

std::set<Claims::Topic> Claims::take_touched() {
  for (const std::string& key : std::exchange(recounted_, {})) {
    Users& users = users_.at(key);
    if (std::exchange(users.were_several, users.are_several()) != users.are_several()) touch(key);
    if (users.pods == 0 && users.to_be_made == 0) users_.erase(key);
  }
  return std::exchange(touched_, {});
}

// Such a pod has the shape of any other with the same wish, which is far cheaper to place, and it
// can be moved. A claim that is allocated already ties a waiting pod to its devices.
bool Claims::has_one_user(const DeviceClaim& claim, const Pod& pod) const {
  const auto users = users_.find(claim.key);
  if (claim.group || users == users_.end() || (claim.allocation() && !pod.bound())) return false;
  return users->second.pods <= 1 && (!pod.metadata.uid.empty() || users->second.to_be_made <= 1);
}

void Claims::follow(const std::vector<Topic>& topics, PodId user) {
  for (const Topic& topic : topics) followers_[topic].insert(user);
}

void Claims::unfollow(const std::vector<Topic>& topics, PodId user) {
  for (const Topic& topic : topics) {
    std::multiset<PodId>& users = followers_.at(topic);
    users.erase(users.find(user));
    if (users.empty()) followers_.erase(topic);
  }
}

const std::multiset<PodId>& Claims::followers(const Topic& topic) const {
  static const std::multiset<PodId> nobody;
  const auto users = followers_.find(topic);
  return users == followers_.end() ? nobody : users->second;
}

std::vector<DeviceClaim> Claims::of(const Pod& pod, std::vector<Topic>* topics) const {
  std::vector<Topic> unwanted;
  if (!topics) topics = &unwanted;
  std::vector<DeviceClaim> claims;
  claims.reserve(pod.spec.common->device_claims.size());
  for (const ClaimEntry& entry : pod.spec.common->device_claims) {
    DeviceClaim claim = resolve(pod, entry, *topics);
    if (claim.key.empty() || std::ranges::count(claims, claim.key, &DeviceClaim::key) == 0)
      claims.push_back(std::move(claim));
  }
  if (std::optional<DeviceClaim> extended = extended_claim(pod))
    claims.push_back(std::move(*extended));
  for (const DeviceClaim& claim : claims) {
    if (!claim.key.empty()) topics->push_back(claim.key);
  }
  return claims;
}

// Until a claim is made, its template says what it will ask for.
DeviceClaim Claims::resolve(const Pod& pod, const ClaimEntry& entry,
                            std::vector<Topic>& topics) const {
  const std::string prefix = pod.metadata.space + '/';
  DeviceClaim claim{.entry = entry.name, .is_own = !entry.claim_template.empty()};
  std::string name = entry.claim;
  if (pod.spec.common->link && pod.spec.common->link->type == kPodGroupType) {
    topics.push_back("group " + prefix + pod.spec.common->link->name);
    const auto group = groups_.find(prefix + pod.spec.common->link->name);
    for (const ClaimEntry& shared :
         group == groups_.end() ? std::vector<ClaimEntry>() : group->second.entries) {
      if (!shared.is_like(entry)) continue;
      name = shared.claim;
      claim.is_own = false;
      claim.group = {"podgroups", pod.spec.common->link->name, group->second.uid,
                     "scheduling.k8s.io"};
    }
  }
  if (!name.empty()) {
    claim.key = prefix + name;
    claim.object = find(claim.key);
    claim.fault = fault_of(claim.object, pod, claim.is_own);
    if (claim.object) claim.spec = claim.object->spec;
    claim.has_one_user = has_one_user(claim, pod);
  }
  if (claim.object || entry.claim_template.empty()) return claim;
  topics.push_back("template " + prefix + entry.claim_template);
  const auto known = templates_.find(prefix + entry.claim_template);
  if (known == templates_.end()) {
    claim.fault = fmt::format("is made from the missing template {}", entry.claim_template);
  } else if (!known->second.problem.empty()) {
    claim.fault = "cannot be used: " + known->second.problem;
  } else {
    claim.spec = known->second.spec;
    if (!pod.metadata.uid.empty()) claim.fault = "has not been made yet";
  }
  return claim;
}

std::optional<DeviceClaim> Claims::extended_claim(const Pod& pod) const {
  const bool has_fraction = pod.spec.common->cards && pod.spec.common->cards->is_fraction &&
                            !settings_.fraction_class.empty();
  if (inventory_.classes().empty() && !has_fraction) return std::nullopt;
  ClaimSpec spec;
  const auto ask = [&](const ExtendedAsk& one,
                       const std::string& device_class) -> ClaimSpec::Choice& {
    return spec.requests.emplace_back().emplace_back(ClaimSpec::Choice{.name = one.request,
                                                                       .device_class = device_class,
                                                                       .count = one.count,
                                                                       .resource = one.resource});
  };
  const std::string by_fraction = fraction_resource(settings_.fraction_class);
  if (has_fraction) {
    const auto added =
        std::ranges::find(pod.spec.common->extended, by_fraction, &ExtendedAsk::resource);
    const ExtendedAsk expected{.request = "fraction", .resource = by_fraction};
    ask_for_fraction(*pod.spec.common->cards,
                     ask(added == pod.spec.common->extended.end() ? expected : *added,
                         settings_.fraction_class));
  }
  for (const ExtendedAsk& one : pod.spec.common->extended) {
    const DeviceClass* device_class = inventory_.class_serving(one.resource);
    const auto is_its = [&](const auto& request) { return request[0].name == one.request; };
    if (device_class && std::ranges::none_of(spec.requests, is_its) &&
        !(has_fraction && one.resource == by_fraction))
      ask(one, device_class->metadata.name);
  }
  if (spec.requests.empty()) return std::nullopt;
  DeviceClaim claim{.entry = std::string(kExtendedEntry),
                    .spec = std::make_shared<ClaimSpec>(std::move(spec)),
                    .is_own = true};
  // A bound pod that names no claim is served by its node's device plugin.
  if (pod.metadata.uid.empty() || (pod.bound() && !pod.extended_claim)) return claim;
  claim.key = pod.metadata.space + '/' +
              (pod.extended_claim ? *pod.extended_claim : extended_claim_name(pod.metadata));
  claim.object = find(claim.key);
  if (claim.object) claim.fault = fault_of(claim.object, pod, true);
  return claim;
}

const ResourceClaim* Claims::find(const std::string& key) const {
  const auto claim = claims_.find(key);
  return claim == claims_.end() ? nullptr : &claim->second;
}

std::string Claims::node_of(const Allocation& allocation) const {
  for (const Grant& grant : allocation.grants) {
    const Inventory::Entry* entry = inventory_.entry(grant.device);
    if (!entry) return allocation.node;
    if (entry->node != Inventory::kNetwork) return entry->node;
  }
  return Inventory::kNetwork;
}

std::vector<Grant> Claims::grants_of(DeviceClaim claim) const {
  // Work that has no pods yet may join a claim that has one user.
  claim.has_one_user = false;
  std::vector<Grant> grants;
  for (Grant grant : claim.allocation()->grants) {
    const Inventory::Entry* entry = inventory_.entry(grant.device);
    if (entry && entry->node == Inventory::kNetwork) continue;
    grant.choice.insert(0, claim.prefix());
    grant.claim = claim.shared_name();
    grants.push_back(std::move(grant));
  }
  return grants;
}

engine::DeviceUse Claims::use_of(const Devices& devices, const std::string& node) const {
  std::set<std::string> keys;
  for (const std::string& pool : inventory_.pools_on(node)) {
    if (const auto known = claims_by_pool_.find(pool); known != claims_by_pool_.end())
      keys.insert(known->second.begin(), known->second.end());
  }
  engine::DeviceUse use;
  for (const std::string& key : keys) use.count(devices, claims_.at(key).allocation->grants, 1);
  return use;
}

}  // namespace muster::assembly
