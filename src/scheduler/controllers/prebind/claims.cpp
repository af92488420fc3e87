#include <algorithm>

#include <fmt/format.h>

#include "dialects/devices/allocation.h"
#include "engine/devices/allocator.h"
#include "scheduler/controllers/prebind/task.h"

namespace muster::controllers::prebind {
namespace {

using cache::CacheView;
using cache::DeviceClaim;
using cache::DeviceInventory;
using dialects::ClaimAllocation;
using dialects::ResourceClaim;

TaskFailure failure(const std::string& key, std::string_view what) {
  return {fmt::format("its device claim {} {}", key.substr(key.find('/') + 1), what)};
}

// The devices that stand in for a device plugin's belong to no claim, and are skipped.
void add_allocated_devices(const DeviceInventory& inventory, const DeviceClaim& claim,
                           const DeviceAllocations& device_allocations,
                           ClaimAllocation& allocation) {
  for (const DeviceAllocation& device_allocation :
       device_allocations ? *device_allocations : std::vector<DeviceAllocation>()) {
    if (!device_allocation.choice.starts_with(claim.prefix()) ||
        !inventory.entry(device_allocation.device))
      continue;
    DeviceAllocation own{device_allocation.choice.substr(claim.prefix().size()),
                         device_allocation.device, device_allocation.amounts,
                         device_allocation.admin_access};
    // Every pod of a shared claim lists all the claim's devices.
    if (std::ranges::count(allocation.devices, own) == 0)
      allocation.devices.push_back(std::move(own));
  }
}

// Chooses the claim's network-attached devices. Returns nothing if there are too few.
std::optional<DeviceAllocations> choose_remote(const CacheView& cache, const PlacedPod& pod,
                                               const DeviceClaim& claim,
                                               AssumedResources& assumed) {
  DeviceRequest wanted = pod.record.device_refs->remote;
  std::erase_if(wanted.requests, [&](const std::vector<DeviceChoice>& request) {
    return !request[0].name.starts_with(claim.prefix());
  });
  if (wanted.empty()) return DeviceAllocations();
  Devices devices = cache.device_inventory().devices_on(DeviceInventory::kNetwork);
  for (Device& device : devices.all) {
    const DeviceInventory::Entry& entry = *cache.device_inventory().entry(device.name);
    device.healthy = entry.node_selector_json.empty() || matches(entry.node_selector, pod.node);
  }
  engine::DeviceUse use = cache.resource_claims().use_of(devices, DeviceInventory::kNetwork);
  use.count(devices, assumed.devices, 1);
  DeviceAllocations device_allocations = engine::choose_devices({devices, use}, wanted);
  if (!device_allocations) return std::nullopt;
  std::ranges::copy(*device_allocations, std::back_inserter(assumed.devices));
  return device_allocations;
}

// If the devices have different node selectors, the allocation is tied to the one node that is
// known to reach them all.
void set_node_selector(const DeviceInventory& inventory, const std::string& node,
                       ClaimAllocation& allocation) {
  for (const DeviceAllocation& device_allocation : allocation.devices) {
    const DeviceInventory::Entry& entry = *inventory.entry(device_allocation.device);
    const bool differs = allocation.node_selector && !entry.node_selector_json.empty() &&
                         *allocation.node_selector != entry.node_selector;
    if (entry.node != DeviceInventory::kNetwork || entry.binds_to_node || differs) {
      allocation = {std::move(allocation.devices), node, only_node(node)};
      return;
    }
    if (entry.node_selector_json.empty()) continue;
    allocation.node_selector = entry.node_selector;
    allocation.node_selector_json = entry.node_selector_json;
  }
}

void copy_binding_conditions(const DeviceInventory& inventory, ClaimAllocation& allocation) {
  for (const DeviceAllocation& device_allocation : allocation.devices) {
    const dialects::BindingConditions& conditions =
        inventory.entry(device_allocation.device)->conditions;
    if (!conditions.required.empty()) allocation.conditions[device_allocation.device] = conditions;
  }
}

// Checks the devices' binding conditions. Returns nothing once every device is ready.
std::optional<TaskProgress> await_devices(const ResourceClaim& claim) {
  bool are_ready = true;
  for (const auto& [device, conditions] : claim.allocation->conditions) {
    for (const std::string& type : conditions.failures) {
      if (claim.true_conditions.contains({device, type}))
        return failure(claim.metadata.key(), fmt::format("got {}, which reports {}", device, type));
    }
    for (const std::string& type : conditions.required)
      are_ready = are_ready && claim.true_conditions.contains({device, type});
  }
  return are_ready ? std::nullopt : std::optional<TaskProgress>(TaskWaiting{});
}

// Capacity that was held under an earlier allocation of a shared claim may have added devices.
bool meets_exactly(const ClaimAllocation& allocation, const dialects::ClaimSpec& spec) {
  const auto granted = [&](const dialects::ClaimSpec::Choice& choice) {
    return std::ranges::count(allocation.devices, choice.name, &DeviceAllocation::choice);
  };
  return std::ranges::all_of(
      spec.requests, [&](const std::vector<dialects::ClaimSpec::Choice>& request) {
        const auto chosen = std::ranges::find_if(request, granted);
        return chosen != request.end() && std::ranges::count_if(request, granted) == 1 &&
               (chosen->takes_all || granted(*chosen) == chosen->count);
      });
}

// The API server does not stop one device from being allocated to two claims.
bool is_still_free(const CacheView& cache, const std::string& node,
                   const ClaimAllocation& allocation) {
  std::map<std::string, std::vector<DeviceAllocation>> by_node;
  for (const DeviceAllocation& device_allocation : allocation.devices) {
    const DeviceInventory::Entry* entry = cache.device_inventory().entry(device_allocation.device);
    by_node[entry ? entry->node : node].push_back(device_allocation);
  }
  return std::ranges::all_of(by_node, [&](const auto& entry) {
    const Devices devices = cache.device_inventory().devices_on(entry.first);
    return engine::are_free(devices, cache.resource_claims().use_of(devices, entry.first),
                            entry.second);
  });
}

std::vector<dialects::ClaimConsumer> all_consumers(const ResourceClaim* claim,
                                                   const ClaimTask& task) {
  std::vector<dialects::ClaimConsumer> all =
      claim ? claim->reserved_for : std::vector<dialects::ClaimConsumer>();
  for (const dialects::ClaimConsumer& one : task.consumers) {
    if (std::ranges::count(all, one.uid, &dialects::ClaimConsumer::uid) == 0) all.push_back(one);
  }
  return all;
}

TaskProgress allocate(const CacheView& cache, const ResourceClaim& claim, const Node& node,
                      const ClaimTask& task) {
  if (!claim.spec || !meets_exactly(task.allocation, *claim.spec))
    return failure(task.key, "has changed");
  if (!is_still_free(cache, node.name, task.allocation))
    return failure(task.key, "lost a device to another claim");
  if (std::ranges::count(claim.finalizers, dialects::kClaimFinalizer) == 0) {
    dialects::EditResourceClaim protect{claim.metadata, dialects::EditResourceClaim::Verb::Protect,
                                        claim.finalizers};
    protect.finalizers.emplace_back(dialects::kClaimFinalizer);
    return protect;
  }
  return dialects::EditResourceClaim{
      claim.metadata,
      dialects::EditResourceClaim::Verb::Reserve,
      {},
      all_consumers(&claim, task),
      task.allocation,
      dialects::encode_allocation(claim, task.allocation, cache.device_inventory().classes(),
                                  task.planned)};
}

TaskProgress name_claim(const dialects::Pod& pod, const ResourceClaim& claim) {
  if (*pod.extended_claim == claim.metadata.name) return TaskDone{};
  dialects::SetExtendedClaim name{pod.metadata, claim.metadata.name,
                                  pod.spec.common->extended_requests};
  std::erase_if(name.asks, [&](const dialects::ExtendedResourceRequest& ask) {
    return std::ranges::count(claim.allocation->devices, ask.request, &DeviceAllocation::choice) ==
           0;
  });
  return name;
}

std::optional<TaskFailure> add_pod(const CacheView& cache, const PlacedPod& pod,
                                   const DeviceClaim& claim, AssumedResources& assumed,
                                   PreBindTask& task) {
  auto& own = std::get<ClaimTask>(task.what);
  const dialects::ObjectMeta& name = pod.record.pod.metadata;
  const bool is_first = own.consumers.empty();
  if (is_first || !claim.group)
    own.consumers.push_back(
        claim.group.value_or(dialects::ClaimConsumer{"pods", name.name, name.uid}));
  if (own.consumers.size() > dialects::kMaxReservations)
    return failure(own.key, fmt::format("can serve only {} pods, unless it is their PodGroup's",
                                        dialects::kMaxReservations));
  if (claim.allocation() && !claim.is_own) return std::nullopt;
  add_allocated_devices(cache.device_inventory(), claim, pod.device_allocations, own.allocation);
  if (!is_first) return std::nullopt;
  const std::optional<DeviceAllocations> remote = choose_remote(cache, pod, claim, assumed);
  if (!remote && !claim.allocation())
    return failure(own.key, "finds too few devices on the network");
  add_allocated_devices(cache.device_inventory(), claim, remote.value_or(DeviceAllocations()),
                        own.allocation);
  return std::nullopt;
}

}  // namespace

std::optional<TaskFailure> plan_claims(const CacheView& cache, const std::vector<PlacedPod>& pods,
                                       Time now, AssumedResources& assumed,
                                       std::vector<PreBindTask>& tasks) {
  std::map<std::string, PreBindTask> by_key;
  std::vector<std::pair<std::string, const Node*>> needs;
  for (const PlacedPod& pod : pods) {
    for (const DeviceClaim& claim : cache.resource_claims().claims_of(pod.record.pod)) {
      const ClaimTask fresh{.key = claim.key,
                            .planned = now,
                            .is_own = claim.is_own,
                            .extended = claim.is_extended() ? claim.spec : nullptr};
      PreBindTask& task =
          by_key.try_emplace(claim.key, PreBindTask{pod.record.id, pod.node.name, fresh})
              .first->second;
      if (std::optional<TaskFailure> failed = add_pod(cache, pod, claim, assumed, task))
        return failed;
      needs.emplace_back(claim.key, &pod.node);
    }
  }
  for (auto& [key, task] : by_key) {
    ClaimAllocation& allocation = std::get<ClaimTask>(task.what).allocation;
    set_node_selector(cache.device_inventory(), task.node, allocation);
    copy_binding_conditions(cache.device_inventory(), allocation);
  }
  for (const auto& [key, node] : needs) {
    const std::optional<NodeSelector>& reach =
        std::get<ClaimTask>(by_key.at(key).what).allocation.node_selector;
    if (reach && !matches(*reach, *node))
      return failure(key, "finds no devices that all its pods can reach");
  }
  for (auto& [key, task] : by_key) {
    const bool is_needless = std::get<ClaimTask>(task.what).is_served_by_plugin() &&
                             !cache.pod(task.pod)->pod.extended_claim;
    if (!is_needless) tasks.push_back(std::move(task));
  }
  return std::nullopt;
}

dialects::SetWaiting fence_before_freeing(const dialects::Pod& pod, const ResourceClaim& claim) {
  return fence(pod, "gives up the devices of " + claim.metadata.name);
}

TaskProgress advance(const CacheView& cache, const cache::PodRecord& record, const Node& node,
                     ClaimTask& task) {
  const dialects::ObjectMeta& pod = record.pod.metadata;
  // An earlier plan put the pod on a node with a DRA driver. The claim's name must be cleared, or
  // the kubelet would look for that claim.
  if (task.is_served_by_plugin())
    return record.pod.extended_claim ? TaskProgress(dialects::SetExtendedClaim{pod}) : TaskDone{};
  const ResourceClaim* claim = cache.resource_claims().find(task.key);
  if (!claim && task.extended) {
    return dialects::CreateResourceClaim{
        {pod.ns, dialects::extended_claim_name(pod)},

        dialects::encode_extended_claim(pod, *task.extended, task.allocation)};
  }
  if (!claim || claim->metadata.deleting) return failure(task.key, "is being deleted");
  if (!claim->allocation) return allocate(cache, *claim, node, task);
  if (!task.is_own && claim->allocation->node_selector &&
      !matches(*claim->allocation->node_selector, node))
    return failure(task.key, "was given devices elsewhere");
  // The devices of an earlier plan are never reused, since a write that frees them may be in
  // flight.
  if (task.is_own && !std::ranges::equal(claim->allocation->devices, task.allocation.devices, {},
                                         &DeviceAllocation::device, &DeviceAllocation::device)) {
    if (std::exchange(task.fenced_for, claim->metadata.resource_version) !=
        claim->metadata.resource_version)
      task.fenced = pod.resource_version;
    if (task.fenced == pod.resource_version) return fence_before_freeing(record.pod, *claim);
    return dialects::EditResourceClaim{claim->metadata, dialects::EditResourceClaim::Verb::Free};
  }
  std::vector<dialects::ClaimConsumer> consumers = all_consumers(claim, task);
  if (consumers.size() > dialects::kMaxReservations)
    return failure(task.key, fmt::format("serves {} pods already", claim->reserved_for.size()));
  if (consumers != claim->reserved_for)
    return dialects::EditResourceClaim{
        claim->metadata, dialects::EditResourceClaim::Verb::Reserve, {}, std::move(consumers)};
  if (std::optional<TaskProgress> unready = await_devices(*claim)) return std::move(*unready);
  return task.extended ? name_claim(record.pod, *claim) : TaskDone{};
}

}  // namespace muster::controllers::prebind
