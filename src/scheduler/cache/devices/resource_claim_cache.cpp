#include "scheduler/cache/devices/resource_claim_cache.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {
namespace {

using namespace dialects;

constexpr Amount kMebibyte = 1 << 20;

std::string claim_error(const ResourceClaim* claim, const Pod& pod, bool is_own) {
  if (!claim) return "does not exist";
  if (!claim->error.empty()) return "cannot be used: " + claim->error;
  if (claim->metadata.deleting) return "is being deleted";
  return is_own && claim->owner_uid != pod.metadata.uid ? "was not made for this pod" : "";
}

void ask_for_fraction(const SharedGpuRequest& cards, ClaimSpec::Choice& choice) {
  const DeviceChoice& asked = cards.devices.requests[0][0];
  choice.count = asked.count;
  choice.millionths = asked.millionths;
  choice.is_fraction = true;
  if (cards.mebibytes > 0)
    choice.amounts[std::string(kMemory)] =
        std::min(cards.mebibytes, kMaxAmount / kMebibyte) * kMebibyte;
}

}  // namespace

// A PodGroup's claim is named after the group until a controller has created the claim.
std::string DeviceClaim::shared_name() const {
  if (!is_shared()) return {};
  return key.empty() && group ? group->uid + '/' + entry : key;
}

void ResourceClaimCache::set(const ResourceClaim& claim, bool exists) {
  const std::string key = claim.metadata.key();
  if (const auto former = claims_.extract(key)) index(former.mapped(), false);
  if (exists) index(claims_.emplace(key, claim).first->second, true);
  mark_dirty(key);
}

void ResourceClaimCache::index(const ResourceClaim& claim, bool exists) {
  if (!claim.allocation) return;
  for (const DeviceAllocation& allocated : claim.allocation->devices) {
    const std::string pool = pool_of(allocated.device);
    claims_by_pool_[pool].erase(claim.metadata.key());
    if (exists) claims_by_pool_[pool].insert(claim.metadata.key());
    if (claims_by_pool_[pool].empty()) claims_by_pool_.erase(pool);
    if (inventory_.pools_on(DeviceInventory::kNetwork).contains(pool)) mark_dirty(kRemoteDevices);
  }
}

void ResourceClaimCache::set(const ResourceClaimTemplate& claim_template, bool exists) {
  const std::string key = claim_template.metadata.key();
  templates_.erase(key);
  if (exists) templates_.emplace(key, claim_template);
  mark_dirty("template " + key);
}

void ResourceClaimCache::set(const PodGroup& group, bool exists) {
  if (group.type() != kPodGroupType) return;
  const std::string key = group.metadata.key();
  const auto former = groups_.extract(key);
  const bool has_claims = exists && !group.device_claims.empty();
  if (has_claims) groups_.emplace(key, GroupClaims{group.metadata.uid, group.device_claims});
  if (former ? !has_claims || former.mapped() != groups_.at(key) : has_claims)
    mark_dirty("group " + key);
}

void ResourceClaimCache::count_users(const Pod& pod, int pods) {
  for (const ClaimEntry& entry : pod.spec.common->device_claims) {
    if (!entry.claim_template.empty() || pod.ended()) continue;
    const std::string& key = *recounted_.insert(pod.metadata.ns + '/' + entry.claim).first;
    (pod.metadata.uid.empty() ? users_[key].to_be_made : users_[key].pods) += pods;
  }
}

std::set<ResourceClaimCache::DependencyKey> ResourceClaimCache::take_dirty() {
  for (const std::string& key : std::exchange(recounted_, {})) {
    Users& users = users_.at(key);
    if (std::exchange(users.were_several, users.are_several()) != users.are_several())
      mark_dirty(key);
    if (users.pods == 0 && users.to_be_made == 0) users_.erase(key);
  }
  return std::exchange(dirty_, {});
}

// A claim's only user gets the same shape as any pod with the same request, which is far cheaper to
// place and lets the pod be moved. An allocated claim does not qualify while its pod waits, since
// it ties the pod to its devices.
bool ResourceClaimCache::has_one_user(const DeviceClaim& claim, const Pod& pod) const {
  const auto users = users_.find(claim.key);
  if (claim.group || users == users_.end() || (claim.allocation() && !pod.bound())) return false;
  return users->second.pods <= 1 && (!pod.metadata.uid.empty() || users->second.to_be_made <= 1);
}

void ResourceClaimCache::add_dependant(const std::vector<DependencyKey>& dependencies,
                                       PodOrWorkloadId user) {
  for (const DependencyKey& dependency : dependencies) dependants_[dependency].insert(user);
}

void ResourceClaimCache::remove_dependant(const std::vector<DependencyKey>& dependencies,
                                          PodOrWorkloadId user) {
  for (const DependencyKey& dependency : dependencies) {
    std::multiset<PodOrWorkloadId>& users = dependants_.at(dependency);
    users.erase(users.find(user));
    if (users.empty()) dependants_.erase(dependency);
  }
}

const std::multiset<PodOrWorkloadId>& ResourceClaimCache::dependants(
    const DependencyKey& dependency) const {
  static const std::multiset<PodOrWorkloadId> nobody;
  const auto users = dependants_.find(dependency);
  return users == dependants_.end() ? nobody : users->second;
}

std::vector<DeviceClaim> ResourceClaimCache::claims_of(
    const Pod& pod, std::vector<DependencyKey>* dependencies) const {
  std::vector<DependencyKey> unwanted;
  if (!dependencies) dependencies = &unwanted;
  std::vector<DeviceClaim> claims;
  claims.reserve(pod.spec.common->device_claims.size());
  for (const ClaimEntry& entry : pod.spec.common->device_claims) {
    DeviceClaim claim = resolve(pod, entry, *dependencies);
    if (claim.key.empty() || std::ranges::count(claims, claim.key, &DeviceClaim::key) == 0)
      claims.push_back(std::move(claim));
  }
  if (std::optional<DeviceClaim> extended = extended_claim(pod))
    claims.push_back(std::move(*extended));
  for (const DeviceClaim& claim : claims) {
    if (!claim.key.empty()) dependencies->push_back(claim.key);
  }
  return claims;
}

// Until a claim has been created, its template says what it will request.
DeviceClaim ResourceClaimCache::resolve(const Pod& pod, const ClaimEntry& entry,
                                        std::vector<DependencyKey>& dependencies) const {
  const std::string prefix = pod.metadata.ns + '/';
  DeviceClaim claim{.entry = entry.name, .is_own = !entry.claim_template.empty()};
  std::string name = entry.claim;
  if (pod.spec.common->link && pod.spec.common->link->type == kPodGroupType) {
    dependencies.push_back("group " + prefix + pod.spec.common->link->name);
    const auto group = groups_.find(prefix + pod.spec.common->link->name);
    for (const ClaimEntry& shared :
         group == groups_.end() ? std::vector<ClaimEntry>() : group->second.entries) {
      if (!shared.is_equivalent_to(entry)) continue;
      name = shared.claim;
      claim.is_own = false;
      claim.group = {"podgroups", pod.spec.common->link->name, group->second.uid,
                     "scheduling.k8s.io"};
    }
  }
  if (!name.empty()) {
    claim.key = prefix + name;
    claim.object = find(claim.key);
    claim.error = claim_error(claim.object, pod, claim.is_own);
    if (claim.object) claim.spec = claim.object->spec;
    claim.has_one_user = has_one_user(claim, pod);
  }
  if (claim.object || entry.claim_template.empty()) return claim;
  dependencies.push_back("template " + prefix + entry.claim_template);
  const auto known = templates_.find(prefix + entry.claim_template);
  if (known == templates_.end()) {
    claim.error = fmt::format("is made from the missing template {}", entry.claim_template);
  } else if (!known->second.error.empty()) {
    claim.error = "cannot be used: " + known->second.error;
  } else {
    claim.spec = known->second.spec;
    if (!pod.metadata.uid.empty()) claim.error = "has not been made yet";
  }
  return claim;
}

std::optional<DeviceClaim> ResourceClaimCache::extended_claim(const Pod& pod) const {
  const bool has_fraction = pod.spec.common->cards && pod.spec.common->cards->is_fraction &&
                            !settings_.fraction_class.empty();
  if (inventory_.classes().empty() && !has_fraction) return std::nullopt;
  ClaimSpec spec;
  const auto ask = [&](const ExtendedResourceRequest& one,
                       const std::string& device_class) -> ClaimSpec::Choice& {
    return spec.requests.emplace_back().emplace_back(ClaimSpec::Choice{.name = one.request,
                                                                       .device_class = device_class,
                                                                       .count = one.count,
                                                                       .resource = one.resource});
  };
  const std::string by_fraction = fraction_resource(settings_.fraction_class);
  if (has_fraction) {
    const auto added = std::ranges::find(pod.spec.common->extended_requests, by_fraction,
                                         &ExtendedResourceRequest::resource);
    const ExtendedResourceRequest expected{.request = "fraction", .resource = by_fraction};
    ask_for_fraction(*pod.spec.common->cards,
                     ask(added == pod.spec.common->extended_requests.end() ? expected : *added,
                         settings_.fraction_class));
  }
  for (const ExtendedResourceRequest& one : pod.spec.common->extended_requests) {
    const DeviceClass* device_class = inventory_.class_serving(one.resource);
    const auto has_same_name = [&](const auto& request) { return request[0].name == one.request; };
    if (device_class && std::ranges::none_of(spec.requests, has_same_name) &&
        !(has_fraction && one.resource == by_fraction))
      ask(one, device_class->metadata.name);
  }
  if (spec.requests.empty()) return std::nullopt;
  DeviceClaim claim{.entry = std::string(kExtendedEntry),
                    .spec = std::make_shared<ClaimSpec>(std::move(spec)),
                    .is_own = true};
  // A bound pod whose status names no claim was served by its node's device plugin.
  if (pod.metadata.uid.empty() || (pod.bound() && !pod.extended_claim)) return claim;
  claim.key = pod.metadata.ns + '/' +
              (pod.extended_claim ? *pod.extended_claim : extended_claim_name(pod.metadata));
  claim.object = find(claim.key);
  if (claim.object) claim.error = claim_error(claim.object, pod, true);
  return claim;
}

const ResourceClaim* ResourceClaimCache::find(const std::string& key) const {
  const auto claim = claims_.find(key);
  return claim == claims_.end() ? nullptr : &claim->second;
}

std::string ResourceClaimCache::node_of(const ClaimAllocation& allocation) const {
  for (const DeviceAllocation& allocated : allocation.devices) {
    const DeviceInventory::Entry* entry = inventory_.entry(allocated.device);
    if (!entry) return allocation.node;
    if (entry->node != DeviceInventory::kNetwork) return entry->node;
  }
  return DeviceInventory::kNetwork;
}

std::vector<DeviceAllocation> ResourceClaimCache::local_allocations_of(DeviceClaim claim) const {
  // The claim is treated as shared, since a workload that has no pods yet may join its one user.
  claim.has_one_user = false;
  std::vector<DeviceAllocation> local;
  for (DeviceAllocation allocated : claim.allocation()->devices) {
    const DeviceInventory::Entry* entry = inventory_.entry(allocated.device);
    if (entry && entry->node == DeviceInventory::kNetwork) continue;
    allocated.choice.insert(0, claim.prefix());
    allocated.claim = claim.shared_name();
    local.push_back(std::move(allocated));
  }
  return local;
}

engine::DeviceUse ResourceClaimCache::use_of(const Devices& devices,
                                             const std::string& node) const {
  std::set<std::string> keys;
  for (const std::string& pool : inventory_.pools_on(node)) {
    if (const auto known = claims_by_pool_.find(pool); known != claims_by_pool_.end())
      keys.insert(known->second.begin(), known->second.end());
  }
  engine::DeviceUse use;
  for (const std::string& key : keys) use.count(devices, claims_.at(key).allocation->devices, 1);
  return use;
}

}  // namespace muster::cache
