#include "sim/fakes/claim_controller.h"

#include <algorithm>

#include "model/overloaded.h"

namespace muster::sim {
namespace {

using namespace dialects;

bool lacks_claims(const std::vector<ClaimEntry>& entries) {
  return std::ranges::any_of(entries, [](const ClaimEntry& entry) { return entry.claim.empty(); });
}

}  // namespace

void FakeClaimController::changed(const Object& object) {
  std::visit(Overloaded{
                 [&](const Pod& pod) {
                   if (pod.ended()) return deleted(object);
                   if (lacks_claims(pod.spec.common->device_claims))
                     to_sync_.insert(pod.metadata.key());
                 },
                 [&](const PodGroup& group) {
                   if (lacks_claims(group.device_claims))
                     to_sync_.insert(FakeApiServer::key_of(group));
                 },
                 [&](const ResourceClaimTemplate& known) {
                   templates_.insert_or_assign(known.metadata.key(), known);
                   to_sync_.merge(awaiting_templates_);
                 },
                 [&](const ResourceClaim& claim) {
                   if (!claim.owner_uid.empty())
                     claims_by_user_[claim.owner_uid].insert(claim.metadata.key());
                   for (const ClaimConsumer& one : claim.reserved_for)
                     claims_by_user_[one.uid].insert(claim.metadata.key());
                 },
                 [](const auto& /*other*/) {},
             },
             object);
}

void FakeClaimController::deleted(const Object& object) {
  const ObjectMeta& metadata = metadata_of(object);
  if (std::holds_alternative<ResourceClaimTemplate>(object)) templates_.erase(metadata.key());
  if (claims_by_user_.contains(metadata.uid)) to_release_.insert(metadata.uid);
}

void FakeClaimController::run() {
  for (const std::string& uid : std::exchange(to_release_, {})) release(uid);
  for (const std::string& key : std::exchange(to_sync_, {})) sync(key);
  volumes_.run();
}

Time FakeClaimController::next_deadline() const {
  return to_release_.empty() && to_sync_.empty() ? volumes_.next_deadline() : server_.now();
}

void FakeClaimController::sync(const std::string& key) {
  if (const Pod* known = server_.pod(key)) {
    Pod pod = *known;
    const GroupLink link = pod.spec.common->link.value_or(GroupLink{});
    const PodGroup* group =
        server_.group(FakeApiServer::key_of(pod.metadata.ns, {std::string(link.type), link.name}));
    if (make_claims(pod.metadata, pod.spec.common.edit().device_claims,
                    group ? group->device_claims : std::vector<ClaimEntry>(), key))
      server_.update(std::move(pod));
  } else if (const PodGroup* owner = server_.group(key)) {
    PodGroup group = *owner;
    if (make_claims(group.metadata, group.device_claims, {}, key)) server_.update(std::move(group));
  }
}

bool FakeClaimController::make_claims(const ObjectMeta& owner, std::vector<ClaimEntry>& entries,
                                      const std::vector<ClaimEntry>& of_group,
                                      const std::string& key) {
  bool has_made = false;
  for (ClaimEntry& entry : entries) {
    const auto is_like = [&](const ClaimEntry& shared) { return shared.is_equivalent_to(entry); };
    if (!entry.claim.empty() || std::ranges::any_of(of_group, is_like)) continue;
    const auto known = templates_.find(owner.ns + '/' + entry.claim_template);
    if (known == templates_.end() || !known->second.error.empty()) {
      awaiting_templates_.insert(key);
      continue;
    }
    entry.claim = owner.name + '-' + entry.name + '-' + owner.uid;
    server_.update(ResourceClaim{
        .metadata = {owner.ns, entry.claim}, .spec = known->second.spec, .owner_uid = owner.uid});
    has_made = true;
  }
  return has_made;
}

void FakeClaimController::release(const std::string& uid) {
  const auto keys = claims_by_user_.extract(uid);
  for (const std::string& key : keys.mapped()) {
    const ResourceClaim* known = server_.device_claim(key);
    if (!known) continue;
    ResourceClaim claim = *known;
    std::erase_if(claim.reserved_for, [&](const ClaimConsumer& one) { return one.uid == uid; });
    if (claim.reserved_for.empty()) claim.allocation.reset();
    const bool is_orphaned = claim.owner_uid == uid;
    server_.perform({.object = std::move(claim), .deletes = is_orphaned});
  }
}

}  // namespace muster::sim
