#include <algorithm>

#include <fmt/format.h>

#include "control/preparation/task.h"
#include "dialects/devices/allocation.h"
#include "engine/devices/allocator.h"

namespace muster::control::preparation {
namespace {

using assembly::Assembler;
using assembly::DeviceClaim;
using assembly::Inventory;
using dialects::Allocation;
using dialects::ResourceClaim;

Failure failure(const std::string& key, std::string_view what) {
  return {fmt::format("its device claim {} {}", key.substr(key.find('/') + 1), what)};
}

// The stand-ins for a plugin's devices belong to no claim.
void take_grants(const Inventory& inventory, const DeviceClaim& claim, const Grants& grants,
                 Allocation& allocation) {
  for (const Grant& grant : grants ? *grants : std::vector<Grant>()) {
    if (!grant.choice.starts_with(claim.prefix()) || !inventory.entry(grant.device)) continue;
    Grant own{grant.choice.substr(claim.prefix().size()), grant.device, grant.amounts,
              grant.only_observes};
    // Each pod of a shared claim has all its devices.
    if (std::ranges::count(allocation.grants, own) == 0)
      allocation.grants.push_back(std::move(own));
  }
}

// Nothing if there are too few.
std::optional<Grants> choose_remote(const Assembler& cache, const Placed& pod,
                                    const DeviceClaim& claim, Promises& promises) {
  DeviceWish wish = pod.record.ties->remote;
  std::erase_if(wish.requests, [&](const std::vector<DeviceChoice>& request) {
    return !request[0].name.starts_with(claim.prefix());
  });
  if (wish.empty()) return Grants();
  Devices devices = cache.inventory().devices_on(Inventory::kNetwork);
  for (Device& device : devices.all) {
    const Inventory::Entry& entry = *cache.inventory().entry(device.name);
    device.healthy = entry.reach_source.empty() || matches(entry.reach, pod.node);
  }
  engine::DeviceUse use = cache.claims().use_of(devices, Inventory::kNetwork);
  use.count(devices, promises.devices, 1);
  Grants grants = engine::choose_devices({devices, use}, wish);
  if (!grants) return std::nullopt;
  std::ranges::copy(*grants, std::back_inserter(promises.devices));
  return grants;
}

// Devices that are reached in different ways are tied to the node, which reaches all.
void settle_reach(const Inventory& inventory, const std::string& node, Allocation& allocation) {
  for (const Grant& grant : allocation.grants) {
    const Inventory::Entry& entry = *inventory.entry(grant.device);
    const bool differs =
        allocation.reach && !entry.reach_source.empty() && *allocation.reach != entry.reach;
    if (entry.node != Inventory::kNetwork || entry.binds_to_node || differs) {
      allocation = {std::move(allocation.grants), node, only_node(node)};
      return;
    }
    if (entry.reach_source.empty()) continue;
    allocation.reach = entry.reach;
    allocation.reach_source = entry.reach_source;
  }
}

void copy_binding_conditions(const Inventory& inventory, Allocation& allocation) {
  for (const Grant& grant : allocation.grants) {
    const dialects::BindingConditions& conditions = inventory.entry(grant.device)->conditions;
    if (!conditions.required.empty()) allocation.conditions[grant.device] = conditions;
  }
}

// Nothing once every device is ready.
std::optional<Progress> await_devices(const ResourceClaim& claim) {
  bool are_ready = true;
  for (const auto& [device, conditions] : claim.allocation->conditions) {
    for (const std::string& type : conditions.failures) {
      if (claim.true_conditions.contains({device, type}))
        return failure(claim.metadata.key(), fmt::format("got {}, which reports {}", device, type));
    }
    for (const std::string& type : conditions.required)
      are_ready = are_ready && claim.true_conditions.contains({device, type});
  }
  return are_ready ? std::nullopt : std::optional<Progress>(Waiting{});
}

// Room that was held under an earlier allocation of a shared claim may have added devices.
bool meets_exactly(const Allocation& allocation, const dialects::ClaimSpec& spec) {
  const auto granted = [&](const dialects::ClaimSpec::Choice& choice) {
    return std::ranges::count(allocation.grants, choice.name, &Grant::choice);
  };
  return std::ranges::all_of(
      spec.requests, [&](const std::vector<dialects::ClaimSpec::Choice>& request) {
        const auto chosen = std::ranges::find_if(request, granted);
        return chosen != request.end() && std::ranges::count_if(request, granted) == 1 &&
               (chosen->takes_all || granted(*chosen) == chosen->count);
      });
}

// The API server would let one device be given to two claims.
bool is_still_free(const Assembler& cache, const std::string& node, const Allocation& allocation) {
  std::map<std::string, std::vector<Grant>> by_node;
  for (const Grant& grant : allocation.grants) {
    const Inventory::Entry* entry = cache.inventory().entry(grant.device);
    by_node[entry ? entry->node : node].push_back(grant);
  }
  return std::ranges::all_of(by_node, [&](const auto& entry) {
    const Devices devices = cache.inventory().devices_on(entry.first);
    return engine::are_free(devices, cache.claims().use_of(devices, entry.first), entry.second);
  });
}

std::vector<dialects::Reserver> all_reservers(const ResourceClaim* claim, const ClaimTask& task) {
  std::vector<dialects::Reserver> all =
      claim ? claim->reservers : std::vector<dialects::Reserver>();
  for (const dialects::Reserver& one : task.reservers) {
    if (std::ranges::count(all, one.uid, &dialects::Reserver::uid) == 0) all.push_back(one);
  }
  return all;
}

Progress allocate(const Assembler& cache, const ResourceClaim& claim, const Node& node,
                  const ClaimTask& task) {
  if (!claim.spec || !meets_exactly(task.allocation, *claim.spec))
    return failure(task.key, "has changed");
  if (!is_still_free(cache, node.name, task.allocation))
    return failure(task.key, "lost a device to another claim");
  if (std::ranges::count(claim.finalizers, dialects::kClaimFinalizer) == 0) {
    EditClaim protect{claim.metadata, EditClaim::Verb::Protect, claim.finalizers};
    protect.finalizers.emplace_back(dialects::kClaimFinalizer);
    return protect;
  }
  return EditClaim{claim.metadata,
                   EditClaim::Verb::Reserve,
                   {},
                   all_reservers(&claim, task),
                   task.allocation,
                   dialects::encode_allocation(claim, task.allocation, cache.inventory().classes(),
                                               task.planned)};
}

Progress name_claim(const dialects::Pod& pod, const ResourceClaim& claim) {
  if (*pod.extended_claim == claim.metadata.name) return Done{};
  NameClaim name{pod.metadata, claim.metadata.name, pod.spec.common->extended};
  std::erase_if(name.asks, [&](const dialects::ExtendedAsk& ask) {
    return std::ranges::count(claim.allocation->grants, ask.request, &Grant::choice) == 0;
  });
  return name;
}

std::optional<Failure> add_pod(const Assembler& cache, const Placed& pod, const DeviceClaim& claim,
                               Promises& promises, Task& task) {
  auto& own = std::get<ClaimTask>(task.what);
  const dialects::Metadata& name = pod.record.pod.metadata;
  const bool is_first = own.reservers.empty();
  if (is_first || !claim.group)
    own.reservers.push_back(claim.group.value_or(dialects::Reserver{"pods", name.name, name.uid}));
  if (own.reservers.size() > dialects::kMaxReservations)
    return failure(own.key, fmt::format("can serve only {} pods, unless it is their PodGroup's",
                                        dialects::kMaxReservations));
  if (claim.allocation() && !claim.is_own) return std::nullopt;
  take_grants(cache.inventory(), claim, pod.grants, own.allocation);
  if (!is_first) return std::nullopt;
  const std::optional<Grants> remote = choose_remote(cache, pod, claim, promises);
  if (!remote && !claim.allocation())
    return failure(own.key, "finds too few devices on the network");
  take_grants(cache.inventory(), claim, remote.value_or(Grants()), own.allocation);
  return std::nullopt;
}

}  // namespace

std::optional<Failure> plan_claims(const Assembler& cache, const std::vector<Placed>& pods,
                                   Time now, Promises& promises, std::vector<Task>& tasks) {
  std::map<std::string, Task> by_key;
  std::vector<std::pair<std::string, const Node*>> needs;
  for (const Placed& pod : pods) {
    for (const DeviceClaim& claim : cache.claims().of(pod.record.pod)) {
      const ClaimTask fresh{.key = claim.key,
                            .planned = now,
                            .is_own = claim.is_own,
                            .extended = claim.is_extended() ? claim.spec : nullptr};
      Task& task =
          by_key.try_emplace(claim.key, Task{pod.record.id, pod.node.name, fresh}).first->second;
      if (std::optional<Failure> failed = add_pod(cache, pod, claim, promises, task)) return failed;
      needs.emplace_back(claim.key, &pod.node);
    }
  }
  for (auto& [key, task] : by_key) {
    Allocation& allocation = std::get<ClaimTask>(task.what).allocation;
    settle_reach(cache.inventory(), task.node, allocation);
    copy_binding_conditions(cache.inventory(), allocation);
  }
  for (const auto& [key, node] : needs) {
    const std::optional<NodeSelector>& reach =
        std::get<ClaimTask>(by_key.at(key).what).allocation.reach;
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

SetWaiting fence_before_freeing(const dialects::Pod& pod, const ResourceClaim& claim) {
  return fence(pod, "gives up the devices of " + claim.metadata.name);
}

Progress advance(const Assembler& cache, const assembly::PodRecord& record, const Node& node,
                 ClaimTask& task) {
  const dialects::Metadata& pod = record.pod.metadata;
  // An earlier plan had the pod on a node with a driver. Its kubelet would look for that claim.
  if (task.is_served_by_plugin())
    return record.pod.extended_claim ? Progress(NameClaim{pod}) : Done{};
  const ResourceClaim* claim = cache.claims().find(task.key);
  if (!claim && task.extended) {
    return Manage{{pod.space, dialects::extended_claim_name(pod)},
                  Manage::Verb::Create,
                  "resource.k8s.io/v1",
                  "resourceclaims",
                  dialects::encode_extended_claim(pod, *task.extended, task.allocation)};
  }
  if (!claim || claim->metadata.deleting) return failure(task.key, "is being deleted");
  if (!claim->allocation) return allocate(cache, *claim, node, task);
  if (!task.is_own && claim->allocation->reach && !matches(*claim->allocation->reach, node))
    return failure(task.key, "was given devices elsewhere");
  // The devices of an earlier plan are never taken over, since a write to free them may be on its
  // way.
  if (task.is_own && !std::ranges::equal(claim->allocation->grants, task.allocation.grants, {},
                                         &Grant::device, &Grant::device)) {
    if (std::exchange(task.fenced_for, claim->metadata.version) != claim->metadata.version)
      task.fenced = pod.version;
    if (task.fenced == pod.version) return fence_before_freeing(record.pod, *claim);
    return EditClaim{claim->metadata, EditClaim::Verb::Free};
  }
  std::vector<dialects::Reserver> reservers = all_reservers(claim, task);
  if (reservers.size() > dialects::kMaxReservations)
    return failure(task.key, fmt::format("serves {} pods already", claim->reservers.size()));
  if (reservers != claim->reservers)
    return EditClaim{claim->metadata, EditClaim::Verb::Reserve, {}, std::move(reservers)};
  if (std::optional<Progress> unready = await_devices(*claim)) return std::move(*unready);
  return task.extended ? name_claim(record.pod, *claim) : Done{};
}

}  // namespace muster::control::preparation
