#include "scheduler/cache/node_cache.h"

#include <algorithm>

namespace muster::cache {
namespace {

// No Kubernetes object can have this name.
constexpr const char* kDefaultTopology = "(from node labels)";

}  // namespace

NodeCache::NodeCache(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries,
                     const PodStore& pods, DeviceCache& devices, Interner& interner)
    : engine_(engine),
      entries_(entries),
      pods_(pods),
      devices_(devices),
      interner_(interner),
      tiers_(engine),
      scaling_objects_(settings.autoscaling) {}

void NodeCache::set_node(dialects::NodeObject object) {
  const std::string& name = object.metadata.name;
  const engine::NodeId known = engine_.ledger().find_node(name);
  const bool has_returned = known != engine::kNone && !engine_.ledger().exists(known);
  const bool was_failing = health_.is_failing(name);
  if (health_.set(object)) on_readiness_changed(name);
  if (has_returned || health_.is_failing(name) != was_failing) mark_gangs_dirty(name);

  uncount_network_labels(name);
  network_labels_.count(object.node.labels, 1);
  tiers_.label(object.node);
  devices_.inventory().set_plugin_cards(object.node);
  interner_.share(object.node.labels);
  decorate_and_set(std::move(object.node));
}

void NodeCache::remove_node(const std::string& name) {
  uncount_network_labels(name);
  cards_changed_ |= devices_.inventory().card_sizes().contains(name);
  devices_.inventory().set_plugin_cards({.name = name});
  if (health_.not_ready_since(name) != kNever) on_readiness_changed(name);
  health_.forget(name);
  mark_gangs_dirty(name);
  engine_.remove_node(name);
}

void NodeCache::set(const dialects::Object& object, bool exists) {
  scaling_objects_.set(object, exists);
  tiers_.set(object, exists);
  if (const auto* topology = std::get_if<dialects::TopologyObject>(&object))
    set_topology(*topology, exists);
}

void NodeCache::set_topology(const dialects::TopologyObject& object, bool exists) {
  network_changed_ = true;
  scaling_objects_.mark_dirty();
  if (exists && object.error.empty()) {
    topologies_.insert(object.metadata.name);
    engine_.set_topology(object.topology);
  } else {
    topologies_.erase(object.metadata.name);
    engine_.remove_topology(object.metadata.name);
  }
}

void NodeCache::redecorate(const DeviceInventory::Changes& changes) {
  if (changes.selectors || changes.all_nodes || changes.future_nodes) scaling_objects_.mark_dirty();
  const engine::Ledger& ledger = engine_.ledger();
  const auto redecorate_one = [&](engine::NodeId node) {
    if (node != engine::kNone && ledger.exists(node)) decorate_and_set(ledger.node(node));
  };
  if (changes.all_nodes) {
    for (engine::NodeId node = 0; node < ledger.node_limit(); ++node) redecorate_one(node);
  } else {
    for (const std::string& name : changes.nodes) redecorate_one(ledger.find_node(name));
  }
}

void NodeCache::decorate_and_set(Node node) {
  const auto& card_sizes = devices_.inventory().card_sizes();
  const bool had_cards = card_sizes.contains(node.name);
  devices_.decorate_node(node);
  const bool has_cards = card_sizes.contains(node.name);
  health_.decorate_node(node);
  const uint64_t revision = engine_.ledger().revision();
  const std::string name = node.name;
  engine_.set_node(std::move(node));
  if (engine_.ledger().revision() == revision) return;
  scaling_objects_.mark_dirty(name);
  cards_changed_ |= had_cards || has_cards;
}

void NodeCache::sync_health(Time now) {
  redecorate({.nodes = health_.recompute(now)});
  FlakyNodeDetector::Findings findings = flaky_nodes_.recompute(pods_, health_, now);
  nodes_to_set_aside_ = std::move(findings.nodes_to_set_aside);
  for (const auto& [id, node] : findings.nodes_to_avoid) {
    WorkloadEntry* entry = entries_.find(id);
    if (!entry) continue;
    entry->avoid_node(node);
    entries_.mark_dirty(*entry);
  }
}

void NodeCache::sync_default_topology() {
  if (!std::exchange(network_changed_, false)) return;
  std::vector<std::string> levels =
      topologies_.empty() ? network_labels_.levels() : std::vector<std::string>();
  if (levels.empty()) return engine_.remove_topology(kDefaultTopology);
  engine_.set_topology({kDefaultTopology, std::move(levels)});
}

void NodeCache::take_changes(CacheChanges& changes) {
  changes.node_readiness = std::exchange(readiness_changed_, {});
  changes.nodes_to_set_aside = std::exchange(nodes_to_set_aside_, {});
}

Time NodeCache::next_deadline() const {
  return std::min(health_.next_deadline(), flaky_nodes_.next_deadline());
}

CardSizes NodeCache::card_sizes_in(const Flavor& flavor) const {
  const engine::Ledger& ledger = engine_.ledger();
  CardSizes sizes;
  for (const auto& [name, on_node] : devices_.inventory().card_sizes()) {
    if (std::ranges::includes(ledger.node(ledger.find_node(name)).labels, flavor.node_labels))
      sizes.add(on_node);
  }
  return sizes;
}

void NodeCache::uncount_network_labels(const std::string& node) {
  network_changed_ = true;
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  if (id != engine::kNone && ledger.exists(id)) network_labels_.count(ledger.node(id).labels, -1);
}

// A terminating pod is stuck for as long as its node is not ready.
void NodeCache::on_readiness_changed(const std::string& node) {
  readiness_changed_.insert(node);
  mark_entries_dirty(node, [](const PodRecord& record) { return record.pod.metadata.deleting; });
}

// The gangs are split again, so that an increment on a healthy node can take the place of a member
// on a failing one.
void NodeCache::mark_gangs_dirty(const std::string& node) {
  mark_entries_dirty(node,
                     [](const PodRecord& record) { return record.entry->gang_state != nullptr; });
}

void NodeCache::mark_entries_dirty(const std::string& node,
                                   absl::FunctionRef<bool(const PodRecord&)> filter) {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  if (id == engine::kNone) return;
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const PodRecord* record = pods_.find(ledger.slot(slot).pod);
    if (record && record->entry && filter(*record)) entries_.mark_dirty(*record->entry);
  }
}

}  // namespace muster::cache
