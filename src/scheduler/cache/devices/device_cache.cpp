#include "scheduler/cache/devices/device_cache.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "model/overloaded.h"

namespace muster::cache {
namespace {

// How long Kubernetes' controller may take to deallocate the claim of a pod that is gone.
constexpr Duration kTimeToDeallocate = std::chrono::seconds(30);

bool is_template(const PodRecord& record) { return record.id == PodId::None; }

// A template pod has no id, so its workload stands for it.
PodOrWorkloadId user_of(const PodRecord& record) {
  return is_template(record) ? PodOrWorkloadId(record.template_of) : PodOrWorkloadId(record.id);
}

// Adds the nodes that have one of the labels.
void add_nodes_with(const std::set<Labels::Entry>& labels, const engine::Ledger& ledger,
                    std::set<std::string>& names) {
  std::set<std::string_view> keys;
  for (const auto& [key, value] : labels) {
    if (key != kHostnameLabel) {
      keys.insert(key);
      continue;
    }
    for (const engine::NodeId id : ledger.nodes_with_hostname(value))
      names.insert(ledger.node(id).name);
  }
  for (const std::string_view key : keys) {
    for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
      const std::string* value = ledger.node(id).labels.find(key);
      if (value && labels.contains({std::string(key), *value})) names.insert(ledger.node(id).name);
    }
  }
}

}  // namespace

DeviceCache::DeviceCache(engine::Engine& engine, const Settings& settings, IdSequence& ids,
                         const PodStore& pods)
    : engine_(engine),
      ids_(ids),
      pods_(pods),
      resource_claims_(inventory_, settings),
      request_builder_(inventory_, resource_claims_, settings) {}

void DeviceCache::set(const dialects::Object& object, bool exists) {
  using namespace dialects;
  std::visit(Overloaded{
                 [&](const DeviceClass& known) { inventory_.set(known, exists); },
                 [&](const DeviceTaintRule& rule) { inventory_.set(rule, exists); },
                 [&](const MigConfig& config) { inventory_.set(config, exists); },
                 [&](const ResourceSlice& slice) { inventory_.set(slice, exists); },
                 [&](const ResourceClaim& claim) { resource_claims_.set(claim, exists); },
                 [&](const ResourceClaimTemplate& known) { resource_claims_.set(known, exists); },
                 [&](const PodGroup& group) { resource_claims_.set(group, exists); },
                 [&](const PersistentVolumeClaim& claim) { volume_claims_.set(claim, exists); },
                 [&](const PersistentVolume& volume) { volume_claims_.set(volume, exists); },
                 [&](const StorageRule& rule) { volume_claims_.set(rule, exists); },
                 [](const auto& /*other*/) {},
             },
             object);
}

void DeviceCache::add_user(const PodRecord& record) {
  const dialects::Pod& pod = record.pod;
  if (pod.spec.common->intel_plugin != dialects::IntelPlugin::None && !is_template(record) &&
      record.running())
    inventory_.set_intel_plugin(pod.spec.node, pod.spec.common->intel_plugin);
  volume_claims_.add_user(user_of(record), pod);
  resource_claims_.count_users(pod, is_template(record) ? record.template_count : 1);
}

void DeviceCache::begin_update(const PodRecord& record) {
  volume_claims_.remove_user(user_of(record), record.pod);
  resource_claims_.count_users(record.pod, is_template(record) ? -record.template_count : -1);
}

void DeviceCache::remove_user(PodRecord& record) {
  begin_update(record);
  // The template of a role that its owner has dropped is removed again at every rebuild.
  record.template_count = 0;
  mark_claims_dirty(record);
  drop_device_refs(record);
}

bool DeviceCache::applies_to(const PodRecord& record) const {
  return record.device_refs || !record.pod.spec.common->claims.empty() ||
         request_builder_.applies_to(record.pod.spec);
}

std::optional<Blocker> DeviceCache::constrain(PodRecord& record, PodShape& shape, Labels& labels) {
  std::optional<Blocker> volume_blocker = volume_claims_.constrain(record.pod, shape, labels);
  if (!request_builder_.applies_to(record.pod.spec)) {
    drop_device_refs(record);
    return volume_blocker;
  }
  auto refs = std::make_shared<DeviceRefs>();
  std::optional<Blocker> device_blocker =
      request_builder_.constrain(record.pod, shape, labels, *refs);
  resource_claims_.add_dependant(refs->dependencies, user_of(record));
  drop_device_refs(record);
  record.device_refs = std::move(refs);
  return volume_blocker ? std::move(volume_blocker) : std::move(device_blocker);
}

void DeviceCache::drop_device_refs(PodRecord& record) {
  if (const auto refs = std::exchange(record.device_refs, nullptr))
    resource_claims_.remove_dependant(refs->dependencies, user_of(record));
}

void DeviceCache::decorate_node(Node& node) {
  inventory_.decorate_node(node);
  volume_claims_.decorate_node(node);
}

DeviceCache::Invalidated DeviceCache::take_invalidated() {
  VolumeClaimCache::Changes volumes = volume_claims_.take_changes();
  Invalidated invalidated{inventory_.take_changes(), std::move(volumes.users)};
  invalidated.inventory.nodes.merge(volumes.nodes);
  add_nodes_with(volumes.node_labels, engine_.ledger(), invalidated.inventory.nodes);
  invalidated.inventory.all_nodes |= volumes.all_nodes;
  invalidated.inventory.future_nodes |= !volumes.node_labels.empty();
  if (invalidated.inventory.users) resource_claims_.mark_dirty(ResourceClaimCache::kAnyDevice);
  for (const ResourceClaimCache::DependencyKey& key : resource_claims_.take_dirty()) {
    const auto& dependants = resource_claims_.dependants(key);
    invalidated.users.insert(dependants.begin(), dependants.end());
    invalidated.has_dirty_claims = true;
    dirty_claims_.insert(key);
  }
  return invalidated;
}

void DeviceCache::mark_claims_dirty(const PodRecord& record) {
  if (!record.device_refs || is_template(record)) return;
  for (const ResourceClaimCache::DependencyKey& key : record.device_refs->dependencies) {
    const dialects::ResourceClaim* claim = resource_claims_.find(key);
    if (!claim) continue;
    const bool is_remote = claim->allocation ? resource_claims_.node_of(*claim->allocation) ==
                                                   DeviceInventory::kNetwork
                                             : !record.device_refs->remote.empty();
    if (!is_remote) dirty_claims_.insert(key);
  }
}

void DeviceCache::sync_claims() {
  for (const std::string& key : std::exchange(dirty_claims_, {})) sync_claim(key);
}

// A claim's devices are held by its bound pods, so that the engine sees that evicting them all
// frees the devices. While the claim has no bound pod, a stand-in pod holds the devices.
void DeviceCache::sync_claim(const std::string& key) {
  const dialects::ResourceClaim* claim = resource_claims_.find(key);
  const bool is_allocated = claim && claim->allocation;
  if (is_allocated) changed_allocated_claims_.push_back(key);
  const std::string node =
      is_allocated ? resource_claims_.node_of(*claim->allocation) : DeviceInventory::kNetwork;
  const bool is_local = node != DeviceInventory::kNetwork;
  const auto is_bound_there = [&](PodId id) {
    const PodRecord* user = pods_.find(id);
    return user && !user->pod.ended() && user->pod.spec.node == node;
  };

  LocalClaim& state = local_claims_[key];
  if (is_local && std::ranges::none_of(resource_claims_.dependant_pods(key), is_bound_there)) {
    if (state.holder == PodId::None) state.holder = ids_.next_pod();
    AssignedPod holder =
        device_holder(node, resource_claims_.local_allocations_of({.key = key, .object = claim}));
    if (state.has_had_pods) holder.state = AssignedPod::State::Terminating;
    holder.grace_period = kTimeToDeallocate;
    holder.is_expected = std::ranges::any_of(resource_claims_.dependant_pods(key),
                                             [&](PodId id) { return engine_.is_placed(id); });
    return engine_.set_assigned_pod(state.holder, holder);
  }
  if (state.holder != PodId::None)
    is_local ? engine_.remove_duplicate_pod(state.holder)
             : engine_.remove_assigned_pod(state.holder);
  state = {.has_had_pods = true};
  if (!is_local) local_claims_.erase(key);
}

void DeviceCache::take_changes(CacheChanges& changes) {
  changes.claims = std::exchange(changed_allocated_claims_, {});
}

DeviceAllocations DeviceCache::allocations_of(const PodRecord& record) const {
  if (!record.device_refs) return record.pod.card_allocations;
  std::vector<DeviceAllocation> allocations = *record.pod.card_allocations;
  for (const DeviceClaim& claim : resource_claims_.claims_of(record.pod)) {
    if (claim.allocation())
      std::ranges::copy(resource_claims_.local_allocations_of(claim),
                        std::back_inserter(allocations));
  }
  return DeviceAllocations::unless_default(std::move(allocations));
}

std::vector<std::string> DeviceCache::device_names_of(const PodRecord& record) const {
  if (!record.device_refs) return {};
  const dialects::Pod& pod = record.pod;
  std::set<std::string> names;
  const DeviceAllocations planned = engine_.devices_of(record.id);
  const DeviceAllocations cards = pod.card_allocations || !planned
                                      ? pod.card_allocations
                                      : dialects::card_allocations_among(*planned);
  for (const DeviceAllocation& card : *cards) names.insert(card.device);

  const std::set<std::string>& pools = inventory_.pools_on(pod.spec.node);
  for (const DeviceClaim& claim : resource_claims_.claims_of(pod)) {
    if (!claim.allocation()) continue;
    for (const DeviceAllocation& allocation : claim.allocation()->devices) {
      const std::string& name = allocation.device;
      const bool is_in_only_pool = pools.size() == 1 && pools.contains(dialects::pool_of(name));
      names.insert(name.substr(is_in_only_pool ? name.rfind('/') + 1 : 0));
    }
  }
  return {names.begin(), names.end()};
}

double DeviceCache::accelerators_of(const PodRecord& record) const {
  auto thousandths = static_cast<double>(record.shape().thousandths());
  for (const SharedClaim& claim : record.shape().shared_claims) {
    if (claim.thousandths == 0) continue;
    const auto users = std::ranges::count_if(resource_claims_.dependant_pods(claim.name),
                                             [&](PodId id) { return engine_.is_placed(id); });
    if (users > 1)
      thousandths -=
          static_cast<double>(claim.thousandths * (users - 1)) / static_cast<double>(users);
  }
  return thousandths / kWholeCard;
}

}  // namespace muster::cache
