#include "sim/claim_controller.h"

#include <algorithm>

#include "model/overloaded.h"

namespace muster::sim {
namespace {

using namespace dialects;

bool lacks_claims(const std::vector<ClaimEntry>& entries) {
  return std::ranges::any_of(entries, [](const ClaimEntry& entry) { return entry.claim.empty(); });
}

}  // namespace

void ClaimController::changed(const Object& object) {
  std::visit(Overloaded{
                 [&](const Pod& pod) {
                   if (pod.ended()) return deleted(object);
                   if (lacks_claims(pod.spec.common->device_claims))
                     to_serve_.insert(pod.metadata.key());
                 },
                 [&](const PodGroup& group) {
                   if (lacks_claims(group.device_claims)) to_serve_.insert(Cluster::key_of(group));
                 },
                 [&](const ClaimTemplate& known) {
                   templates_.insert_or_assign(known.metadata.key(), known);
                   to_serve_.merge(lack_templates_);
                 },
                 [&](const ResourceClaim& claim) {
                   if (!claim.owner_uid.empty())
                     claims_by_user_[claim.owner_uid].insert(claim.metadata.key());
                   for (const Reserver& one : claim.reservers)
                     claims_by_user_[one.uid].insert(claim.metadata.key());
                 },
                 [](const auto& /*other*/) {},
             },
             object);
}

void ClaimController::deleted(const Object& object) {
  const Metadata& metadata = metadata_of(object);
  if (std::holds_alternative<ClaimTemplate>(object)) templates_.erase(metadata.key());
  if (claims_by_user_.contains(metadata.uid)) to_release_.insert(metadata.uid);
}

void ClaimController::run() {
  for (const std::string& uid : std::exchange(to_release_, {})) release(uid);
  for (const std::string& key : std::exchange(to_serve_, {})) serve(key);
  volumes_.run();
}

Time ClaimController::wake() const {
  return to_release_.empty() && to_serve_.empty() ? volumes_.wake() : cluster_.now();
}

void ClaimController::serve(const std::string& key) {
  if (const Pod* known = cluster_.pod(key)) {
    Pod pod = *known;
    const GroupLink link = pod.spec.common->link.value_or(GroupLink{});
    const PodGroup* group =
        cluster_.group(Cluster::key_of(pod.metadata.space, {std::string(link.type), link.name}));
    if (make_claims(pod.metadata, pod.spec.common.edit().device_claims,
                    group ? group->device_claims : std::vector<ClaimEntry>(), key))
      cluster_.update(std::move(pod));
  } else if (const PodGroup* owner = cluster_.group(key)) {
    PodGroup group = *owner;
    if (make_claims(group.metadata, group.device_claims, {}, key))
      cluster_.update(std::move(group));
  }
}

bool ClaimController::make_claims(const Metadata& owner, std::vector<ClaimEntry>& entries,
                                  const std::vector<ClaimEntry>& of_group, const std::string& key) {
  bool has_made = false;
  for (ClaimEntry& entry : entries) {
    const auto is_like = [&](const ClaimEntry& shared) { return shared.is_like(entry); };
    if (!entry.claim.empty() || std::ranges::any_of(of_group, is_like)) continue;
    const auto known = templates_.find(owner.space + '/' + entry.claim_template);
    if (known == templates_.end() || !known->second.problem.empty()) {
      lack_templates_.insert(key);
      continue;
    }
    entry.claim = owner.name + '-' + entry.name + '-' + owner.uid;
    cluster_.update(ResourceClaim{.metadata = {owner.space, entry.claim},
                                  .spec = known->second.spec,
                                  .owner_uid = owner.uid});
    has_made = true;
  }
  return has_made;
}

void ClaimController::release(const std::string& uid) {
  const auto keys = claims_by_user_.extract(uid);
  for (const std::string& key : keys.mapped()) {
    const ResourceClaim* known = cluster_.device_claim(key);
    if (!known) continue;
    ResourceClaim claim = *known;
    std::erase_if(claim.reservers, [&](const Reserver& one) { return one.uid == uid; });
    if (claim.reservers.empty()) claim.allocation.reset();
    const bool is_orphaned = claim.owner_uid == uid;
    cluster_.perform({.object = std::move(claim), .deletes = is_orphaned});
  }
}

}  // namespace muster::sim
