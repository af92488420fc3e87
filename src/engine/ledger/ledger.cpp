#include "engine/ledger/ledger.h"

#include <algorithm>

#include "model/check.h"

namespace muster::engine {
namespace {

template <typename Record>
uint32_t take_index(std::vector<Record>& table, std::vector<uint32_t>& unused) {
  if (unused.empty()) {
    table.emplace_back();
    return static_cast<uint32_t>(table.size() - 1);
  }
  const uint32_t index = unused.back();
  unused.pop_back();
  return index;
}

}  // namespace

NodeId Ledger::set_node(Node node) {
  const NodeId id = intern_node(node.name);
  if (nodes_[id].exists && nodes_[id].spec == node) return kNone;
  replace_spec(id, std::move(node), true);
  return id;
}

NodeId Ledger::remove_node(const std::string& name) {
  const NodeId id = find_node(name);
  if (id == kNone || !nodes_[id].exists) return kNone;
  replace_spec(id, {.name = name}, false);
  free_if_unused(id);
  return id;
}

NodeId Ledger::add_hypothetical_node(Node node) {
  const NodeId id = set_node(std::move(node));
  nodes_[id].is_hypothetical = true;
  return id;
}

NodeId Ledger::find_node(const std::string& name) const {
  const auto found = nodes_by_name_.find(name);
  return found == nodes_by_name_.end() ? kNone : found->second;
}

std::span<const NodeId> Ledger::nodes_with_hostname(const std::string& hostname) const {
  const auto found = nodes_by_hostname_.find(hostname);
  return found == nodes_by_hostname_.end() ? std::span<const NodeId>() : found->second;
}

NodeId Ledger::intern_node(const std::string& name) {
  const auto [entry, added] = nodes_by_name_.try_emplace(name);
  if (added) {
    entry->second = take_index(nodes_, unused_nodes_);
    nodes_[entry->second].spec.name = name;
    node_revisions_.resize(nodes_.size());
    node_revisions_[entry->second] = ++revision_;
    free_resources_.resize(nodes_.size());
  }
  return entry->second;
}

std::vector<NodeId> Ledger::set_verdicts(const std::string& name,
                                         const std::optional<NodeVerdicts>& verdicts) {
  static const NodeVerdicts no_verdicts;
  const auto describe = [&](NodeId id) {
    return std::pair<const std::string&, size_t>(nodes_[id].spec.name, nodes_[id].slots.size());
  };
  std::vector<NodeId> changed;
  for (const auto& [id, veto_changed] :
       verdicts_.set(name, verdicts ? *verdicts : no_verdicts, nodes_.size(), describe)) {
    if (exists(id)) touched_.insert(id);
    if (exists(id) && veto_changed) changed.push_back(id);
  }
  if (!verdicts) verdicts_.erase(name);
  return changed;
}

NodeDevices Ledger::devices(NodeId node, const PodShape& shape) const {
  const NodeRecord& record = nodes_[node];
  const Devices& devices = *record.spec.devices;
  return {devices, record.device_use,
          free_resources_.free(devices.resource, node) - shape.requests[devices.resource],
          record.has_equal_devices};
}

Resources Ledger::shared_requests(NodeId node, const PodShape& shape) const {
  Resources sum;
  for (const SharedClaim& claim : shape.shared_claims) {
    for (const Resources::Entry& request : claim.requests) {
      if (!nodes_[node].claim_users.contains({claim.name, request.name})) sum.add({request});
    }
  }
  return sum;
}

void Ledger::allocate_if_needed(Slot& slot) const {
  if (!slot.allocations && !slot.shape().devices.empty() && node(slot.node).devices)
    slot.allocations = choose_devices(devices(slot.node, slot.shape()), slot.shape().devices);
}

SlotId Ledger::add(Slot slot) {
  allocate_if_needed(slot);
  const SlotId id = take_index(slots_, unused_slots_);
  slots_[id] = std::move(slot);
  pod_count_index_.index(id, *slots_[id].profile, 1);
  attach(id, slots_[id].node);
  if (slots_[id].ends != kNever) endings_.emplace(slots_[id].ends, id);
  return id;
}

void Ledger::remove(SlotId id) {
  const NodeId node = slots_[id].node;
  erase(id);
  freed_sooner_.insert(node);
}

void Ledger::erase(SlotId id) {
  const NodeId node = slots_[id].node;
  detach(id);
  pod_count_index_.index(id, *slots_[id].profile, -1);
  set_end(id, kNever);
  slots_[id] = {};
  unused_slots_.push_back(id);
  free_if_unused(node);
}

NodeId Ledger::release(SlotId id) {
  const NodeId node = slots_[id].node;
  detach(id);
  ++nodes_[node].released;
  return node;
}

void Ledger::restore(SlotId id, NodeId node) {
  attach(id, node);
  --nodes_[node].released;
}

void Ledger::set_state(SlotId id, Slot::State state) {
  check(slots_[id].state != Slot::State::Held, "a hold is replaced, and does not change its state");
  pod_count_index_.count(slots_[id], -1);
  slots_[id].state = state;
  pod_count_index_.count(slots_[id], 1);
}

void Ledger::set_allocations(SlotId id, DeviceAllocations allocations) {
  count_resources(slots_[id], -1);
  slots_[id].allocations = std::move(allocations);
  count_resources(slots_[id], 1);
  touched_.insert(slots_[id].node);
}

void Ledger::set_leaving(SlotId id, bool leaving) {
  count_leaving(slots_[id], -1);
  slots_[id].leaving = leaving;
  count_leaving(slots_[id], 1);
}

void Ledger::set_end(SlotId id, Time end) {
  const Time before = std::exchange(slots_[id].ends, end);
  if (before == end) return;
  if (end < before && slots_[id].node != kNone) freed_sooner_.insert(slots_[id].node);
  endings_.erase({before, id});
  if (end != kNever) endings_.emplace(end, id);
}

void Ledger::count_resources(const Slot& slot, int sign) {
  NodeRecord& record = nodes_[slot.node];
  record.changes = ++changes_;
  removal_revision_ += slot.marks_removal ? 1 : 0;
  free_resources_.charge(slot.node, free_resources_.demands_of(slot.profile->shape), sign);
  for (const SharedClaim& claim : slot.shape().shared_claims) count_claim(slot.node, claim, sign);
  if (record.spec.devices && (slot.allocations || slot.shape().devices.thousandths > 0))
    count_devices(slot, sign);
}

void Ledger::count_claim(NodeId node, const SharedClaim& claim, int sign) {
  auto& users = nodes_[node].claim_users;
  for (const Resources::Entry& request : claim.requests) {
    const auto [entry, is_first] = users.try_emplace({claim.name, request.name});
    const bool is_last = (entry->second += sign) == 0;
    if (is_first || is_last) free_resources_.charge(node, Resources{request}, sign);
    if (is_last) users.erase(entry);
  }
}

// A card that is in use, even in part, is no longer a free accelerator.
void Ledger::count_devices(const Slot& slot, int sign) {
  const Devices& devices = *nodes_[slot.node].spec.devices;
  DeviceUse& use = nodes_[slot.node].device_use;
  const auto unlisted_cards = [&] { return whole_cards(use.unlisted()); };
  const Amount gpus_before = use.whole_gpus();
  const Amount cards_before = unlisted_cards();
  use.count(devices, *slot.allocations, sign, slot.state == Slot::State::Held);
  if (!slot.allocations) use.count_unallocated(devices, slot.shape().devices.thousandths, sign);
  if (const Amount gpus = std::abs(use.whole_gpus() - gpus_before); gpus > 0)
    free_resources_.charge(slot.node, Resources{{devices.resource, gpus}}, sign);
  free_resources_.add_free_accelerators(slot.node, cards_before - unlisted_cards());
}

void Ledger::count_leaving(const Slot& slot, int sign) {
  if (!slot.leaving) return;
  Resources& sum = leaving_[slot.node];
  const auto count = [&](const Resources& requests) {
    for (const auto& [name, amount] : requests)
      sum.set(name, std::max<Amount>(0, sum[name] + sign * amount));
  };
  count(slot.shape().requests);
  // A claim that has outlived its pods requests no `pods`, but must keep its node in `leaving_`.
  if (slot.shape().requests[kPods] == 0) count({{std::string(kPods), 1}});
  if (sum[kPods] == 0) leaving_.erase(slot.node);
}

void Ledger::replace_spec(NodeId id, Node spec, bool exists) {
  NodeRecord& record = nodes_[id];
  free_resources_.reset(id, record.spec.allocatable, spec.allocatable);
  index_hostname(id, -1);
  record.spec = std::move(spec);
  index_hostname(id, 1);
  record.changes = ++changes_;
  record.device_use = {};
  record.claim_users.clear();
  free_resources_.add_free_accelerators(id, record.spec.devices->unlisted.accelerators());
  record.has_equal_devices = record.spec.devices && are_identical(*record.spec.devices);
  // A pod may have been seen before its node's devices were. Pods whose devices are known are
  // counted first, so that the others are not given the same ones.
  std::vector<SlotId> slots = record.slots;
  std::ranges::stable_partition(slots, [&](SlotId slot) {
    return slots_[slot].allocations || slots_[slot].shape().devices.empty();
  });
  for (const SlotId slot : slots) {
    allocate_if_needed(slots_[slot]);
    count_resources(slots_[slot], 1);
  }
  if (exists && !record.exists) verdicts_.reset_node(id);
  record.exists = exists;
  node_revisions_[id] = ++revision_;
  touched_.insert(id);
}

void Ledger::index_hostname(NodeId id, int sign) {
  const std::string* hostname = nodes_[id].spec.labels.find(kHostnameLabel);
  if (!hostname) return;
  auto& nodes = nodes_by_hostname_[*hostname];
  if (sign > 0) return nodes.push_back(id);
  nodes.erase(std::ranges::find(nodes, id));
  if (nodes.empty()) nodes_by_hostname_.erase(*hostname);
}

void Ledger::free_if_unused(NodeId id) {
  if (nodes_[id].exists || !nodes_[id].slots.empty() || nodes_[id].released > 0) return;
  nodes_by_name_.erase(nodes_[id].spec.name);
  nodes_[id] = {};
  unused_nodes_.push_back(id);
}

void Ledger::attach(SlotId id, NodeId node) {
  check(!nodes_[node].spec.name.empty(), "a slot is put on a node that the ledger knows");
  Slot& slot = slots_[id];
  slot.node = node;
  nodes_[node].slots.push_back(id);
  count_resources(slot, 1);
  pod_count_index_.count(slot, 1);
  count_leaving(slot, 1);
  touched_.insert(node);
}

void Ledger::detach(SlotId id) {
  Slot& slot = slots_[id];
  check(slot.node != kNone, "a slot is taken off its node once");
  std::vector<SlotId>& neighbours = nodes_[slot.node].slots;
  *std::ranges::find(neighbours.rbegin(), neighbours.rend(), id) = neighbours.back();
  neighbours.pop_back();
  count_resources(slot, -1);
  pod_count_index_.count(slot, -1);
  count_leaving(slot, -1);
  touched_.insert(slot.node);
  slot.node = kNone;
}

}  // namespace muster::engine
