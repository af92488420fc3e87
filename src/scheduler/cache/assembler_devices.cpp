// The assembler's part in devices and volumes: what they add to nodes and to pods.

#include <algorithm>

#include "model/overloaded.h"
#include "scheduler/cache/cache.h"

namespace muster::cache {
namespace {

using namespace dialects;

// How long a controller may take to free the claim of a pod that is gone.
constexpr Duration kTimeToFree = std::chrono::seconds(30);

}  // namespace

bool Cache::set_for_devices(const Object& object, bool exists) {
  bool is_taken = true;
  std::visit(
      Overloaded{
          [&](const DeviceClass& known) { inventory_.set(known, exists); },
          [&](const dialects::DeviceTaintRule& rule) { inventory_.set(rule, exists); },
          [&](const MigConfig& config) { inventory_.set(config, exists); },
          [&](const ResourceSlice& slice) { inventory_.set(slice, exists); },
          [&](const ResourceClaim& claim) { resource_claim_cache_.set(claim, exists); },
          [&](const ResourceClaimTemplate& known) { resource_claim_cache_.set(known, exists); },
          [&](const PersistentVolumeClaim& claim) { volume_claim_cache_.set(claim, exists); },
          [&](const PersistentVolume& volume) { volume_claim_cache_.set(volume, exists); },
          [&](const StorageRule& rule) { volume_claim_cache_.set(rule, exists); },
          [&](const auto& other) {
            if constexpr (std::is_same_v<decltype(other), const PodGroup&>)
              resource_claim_cache_.set(other, exists);
            is_taken = false;
          },
      },
      object);
  return is_taken;
}

std::optional<Blocker> Cache::constrain(PodRecord& record, PodProfile& profile) {
  const Pod& pod = record.pod;
  const bool has_devices = device_request_builder_.applies_to(pod.spec);
  if (!has_devices) untie(record);
  const bool has_advice = is_advised(record);
  if (!has_devices && !has_advice && pod.spec.common->claims.empty()) return std::nullopt;
  PodShape shape = *pod.spec.shape;
  if (has_advice) advise(record, shape);
  std::optional<Blocker> blocker = volume_claim_cache_.constrain(pod, shape, profile.labels);
  if (has_devices) {
    auto ties = std::make_shared<DeviceRefs>();
    std::optional<Blocker> own =
        device_request_builder_.constrain(pod, shape, profile.labels, *ties);
    if (!blocker) blocker = std::move(own);
    resource_claim_cache_.add_dependant(ties->dependencies, record.user());
    untie(record);
    record.device_refs = std::move(ties);
  }
  profile.shape = interner_.shapes().intern(shape);
  return blocker;
}

void Cache::untie(PodRecord& record) {
  if (const auto ties = std::exchange(record.device_refs, nullptr))
    resource_claim_cache_.remove_dependant(ties->dependencies, record.user());
}

void Cache::forget_user(PodRecord& record) {
  volume_claim_cache_.remove_user(record.user(), record.pod);
  resource_claim_cache_.count_users(
      record.pod, record.id == PodId::None ? -std::exchange(record.template_count, 0) : -1);
  touch_claims(record);
  untie(record);
}

// Whether a claim needs an occupant of its own goes by its users.
void Cache::touch_claims(const PodRecord& record) {
  if (!record.device_refs || record.id == PodId::None) return;
  for (const ResourceClaimCache::DependencyKey& dependency : record.device_refs->dependencies) {
    const ResourceClaim* claim = resource_claim_cache_.find(dependency);
    if (!claim) continue;
    const bool is_remote = claim->allocation ? resource_claim_cache_.node_of(*claim->allocation) ==
                                                   DeviceInventory::kNetwork
                                             : !record.device_refs->remote.empty();
    if (!is_remote) claims_to_seat_.insert(dependency);
  }
}

// Deriving may ask for new traits, and furnishing may tell the size of a card.
void Cache::settle_devices() {
  for (bool is_settled = false; !is_settled;) {
    DeviceInventory::Changes changes = inventory_.take_changes();
    VolumeClaimCache::Changes stored = volume_claim_cache_.take_changes();
    changes.nodes.merge(stored.nodes);
    changes.all_nodes |= stored.all_nodes;
    refurnish(changes);
    if (changes.users) resource_claim_cache_.mark_dirty(ResourceClaimCache::kAnyDevice);
    const std::set<ResourceClaimCache::DependencyKey> dependencies =
        resource_claim_cache_.take_dirty();
    std::set<PodId>& users = stored.users;
    for (const ResourceClaimCache::DependencyKey& dependency : dependencies)
      users.insert(resource_claim_cache_.dependants(dependency).begin(),
                   resource_claim_cache_.dependants(dependency).end());
    if (std::exchange(rederives_all_, false) || changes.all_pods) add_extended_users(users);
    for (const PodId id : users) derive_again(id);
    claims_to_seat_.insert(dependencies.begin(), dependencies.end());
    for (const std::string& key : std::exchange(claims_to_seat_, {})) seat_claim(key);
    is_settled =
        dependencies.empty() && users.empty() && changes.nodes.empty() && !changes.all_nodes;
  }
}

// What follows from that for pods is left to the next flush.
void Cache::furnish_for_moulds() { refurnish(inventory_.take_changes()); }

void Cache::add_extended_users(std::set<PodId>& users) const {
  for (const auto& [id, record] : pods_) {
    if (!record.pod.spec.common->extended_requests.empty() || record.device_refs) users.insert(id);
  }
  for (const auto& [id, entry] : assemblies_by_id_) {
    if (entry->template_pod || entry->gang_state) users.insert(static_cast<PodId>(id));
  }
}

void Cache::derive_again(PodId user) {
  if (const auto owner = assemblies_by_id_.find(static_cast<WorkloadId>(user));
      owner != assemblies_by_id_.end())
    return mark_changed(*owner->second);
  PodRecord* record = pods_.find(user);
  if (!record) return;
  derive(*record);
  occupy(*record, false);
  if (record->entry) changes_.pods.push_back(user);
}

// A claim's devices are taken by its bound pods, so that evicting all of those is seen to free
// them. While it has none, the claim is an occupant of its own.
void Cache::seat_claim(const std::string& key) {
  const ResourceClaim* claim = resource_claim_cache_.find(key);
  const ClaimAllocation* allocation = claim && claim->allocation ? &*claim->allocation : nullptr;
  const std::string node =
      allocation ? resource_claim_cache_.node_of(*allocation) : DeviceInventory::kNetwork;
  if (allocation) changes_.claims.push_back(key);
  const auto runs_there = [&](PodId id) {
    const PodRecord* user = pod(id);
    return user && !user->pod.ended() && user->pod.spec.node == node;
  };
  ClaimSeat& seat = claim_seats_[key];
  const bool is_on_node = node != DeviceInventory::kNetwork;
  if (is_on_node && std::ranges::none_of(resource_claim_cache_.dependants(key), runs_there)) {
    if (seat.occupant == PodId::None) seat.occupant = PodId{++last_id_};
    AssignedPod assigned_pod =
        device_holder(node, resource_claim_cache_.grants_of({.key = key, .object = claim}));
    if (seat.has_had_pods) assigned_pod.state = AssignedPod::State::Terminating;
    assigned_pod.grace_period = kTimeToFree;
    assigned_pod.is_expected = std::ranges::any_of(resource_claim_cache_.dependants(key),
                                                   [&](PodId id) { return engine_.is_placed(id); });
    return engine_.set_assigned_pod(seat.occupant, assigned_pod);
  }
  if (seat.occupant != PodId::None)
    is_on_node ? engine_.remove_duplicate_pod(seat.occupant)
               : engine_.remove_assigned_pod(seat.occupant);
  seat = {.has_had_pods = true};
  if (!is_on_node) claim_seats_.erase(key);
}

DeviceAllocations Cache::grants_of(const PodRecord& record) const {
  if (!record.device_refs) return record.pod.card_allocations;
  std::vector<DeviceAllocation> device_allocations = *record.pod.card_allocations;
  for (const DeviceClaim& claim : resource_claim_cache_.claims_of(record.pod)) {
    if (claim.allocation())
      std::ranges::copy(resource_claim_cache_.grants_of(claim),
                        std::back_inserter(device_allocations));
  }
  return DeviceAllocations::unless_default(std::move(device_allocations));
}

double Cache::accelerators_of(const PodRecord& record) const {
  auto thousandths = static_cast<double>(record.shape().thousandths());
  for (const SharedClaim& claim : record.shape().shared_claims) {
    if (claim.thousandths == 0) continue;
    const auto users = std::ranges::count_if(resource_claim_cache_.dependants(claim.name),
                                             [&](PodId id) { return engine_.is_placed(id); });
    if (users > 1)
      thousandths -=
          static_cast<double>(claim.thousandths * (users - 1)) / static_cast<double>(users);
  }
  return thousandths / kWholeCard;
}

std::vector<std::string> Cache::devices_of(const PodRecord& record) const {
  if (!record.device_refs) return {};
  std::set<std::string> names;
  const DeviceAllocations held = engine_.devices_of(record.id);
  const DeviceAllocations cards = record.pod.card_allocations || !held
                                      ? record.pod.card_allocations
                                      : card_allocations_among(*held);
  for (const DeviceAllocation& device_allocation : cards ? *cards : std::vector<DeviceAllocation>())
    names.insert(device_allocation.device);
  const std::set<std::string>& pools = inventory_.pools_on(record.pod.spec.node);
  for (const DeviceClaim& claim : resource_claim_cache_.claims_of(record.pod)) {
    for (const DeviceAllocation& device_allocation :
         claim.allocation() ? claim.allocation()->devices : std::vector<DeviceAllocation>()) {
      const bool is_plain = pools.size() == 1 && pools.contains(pool_of(device_allocation.device));
      names.insert(
          device_allocation.device.substr(is_plain ? device_allocation.device.rfind('/') + 1 : 0));
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace muster::cache
