#include "faults/claim_collector.h"

namespace muster::faults {

void ClaimCollector::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object); pod && pod->ended()) deleted(object);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) {
    event_schedule_.at(cluster_.now() + std::chrono::seconds(1),
                       [this, key = claim->metadata.key()] { collect(key); });
  }
}

void ClaimCollector::deleted(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) ended_.insert(pod->metadata.uid);
}

void ClaimCollector::collect(const std::string& key) {
  const dialects::ResourceClaim* known = cluster_.device_claim(key);
  if (!known) return;
  dialects::ResourceClaim claim = *known;
  const bool is_orphan = ended_.contains(claim.owner_uid);
  const auto has_ended = [&](const dialects::ClaimConsumer& one) {
    return ended_.contains(one.uid);
  };
  if (std::erase_if(claim.reserved_for, has_ended) == 0 && !is_orphan) return;
  if (claim.reserved_for.empty()) claim.allocation.reset();
  cluster_.perform({.object = std::move(claim), .deletes = is_orphan});
}

}  // namespace muster::faults
