// The assembler's part in nodes: their network, their health, and the advice about them.

#include <algorithm>

#include "scheduler/cache/cache.h"

namespace muster::cache {
namespace {

// No object can have this name.
constexpr const char* kRecognised = "(from node labels)";

}  // namespace

void Cache::set_node(dialects::NodeObject object, bool exists) {
  const std::string& name = object.metadata.name;
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId known = ledger.find_node(name);
  if (known != engine::kNone && ledger.exists(known))
    network_labels_.count(ledger.node(known).labels, -1);
  telemetry_.set(object, exists);
  network_changed_ = true;
  if (!exists) {
    cards_changed_ |= inventory_.card_sizes().contains(name);
    inventory_.set_plugin_cards({.name = name});
    if (health_.not_ready_since(name) != kNever) note_readiness(name);
    health_.forget(name);
    recast_gangs_on(name);
    return engine_.remove_node(name);
  }
  const bool was_failing = health_.is_failing(name);
  if (health_.set(object)) note_readiness(name);
  const bool is_back = known != engine::kNone && !ledger.exists(known);
  if (is_back || health_.is_failing(name) != was_failing) recast_gangs_on(name);
  network_labels_.count(object.node.labels, 1);
  hyper_nodes_.label(object.node);
  inventory_.set_plugin_cards(object.node);
  interner_.share(object.node.labels);
  furnish(std::move(object.node));
}

void Cache::set_topology(dialects::TopologyObject object, bool exists) {
  network_changed_ = true;
  if (exists && object.error.empty()) {
    topologies_.insert(object.metadata.name);
    engine_.set_topology(std::move(object.topology));
  } else {
    topologies_.erase(object.metadata.name);
    engine_.remove_topology(object.metadata.name);
  }
}

void Cache::furnish(Node node) {
  bool has_cards = inventory_.card_sizes().contains(node.name);
  inventory_.decorate_node(node);
  has_cards |= inventory_.card_sizes().contains(node.name);
  volume_claim_cache_.decorate_node(node);
  health_.decorate_node(node);
  const uint64_t before = engine_.ledger().revision();
  engine_.set_node(std::move(node));
  if (before == engine_.ledger().revision()) return;
  scaling_objects_.mark_dirty();
  cards_changed_ |= has_cards;
}

CardSizes Cache::cards_in(const Flavor& flavor) const {
  const engine::Ledger& ledger = engine_.ledger();
  CardSizes sizes;
  for (const auto& [name, own] : inventory_.card_sizes()) {
    if (std::ranges::includes(ledger.node(ledger.find_node(name)).labels, flavor.node_labels))
      sizes.add(own);
  }
  return sizes;
}

void Cache::refurnish(const DeviceInventory::Changes& changes) {
  // The nodes that could be bought are furnished anew as well.
  if (changes.selectors || changes.all_nodes) scaling_objects_.mark_dirty();
  const engine::Ledger& ledger = engine_.ledger();
  const auto again = [&](engine::NodeId node) {
    if (node != engine::kNone && ledger.exists(node)) furnish(ledger.node(node));
  };
  for (engine::NodeId node = 0; changes.all_nodes && node < ledger.node_limit(); ++node)
    again(node);
  for (const std::string& name : changes.all_nodes ? std::set<std::string>() : changes.nodes)
    again(ledger.find_node(name));
}

void Cache::settle_nodes(Time now) {
  settle_health(now);
  changes_.telemetry = telemetry_.recompute(now);
  if (!std::exchange(network_changed_, false)) return;
  std::vector<std::string> levels =
      topologies_.empty() ? network_labels_.levels() : std::vector<std::string>();
  levels.empty() ? engine_.remove_topology(kRecognised)
                 : engine_.set_topology({kRecognised, std::move(levels)});
}

// Another scheduler's pods heed nothing here.
bool Cache::is_advised(const PodRecord& record) const {
  return (record.root_owner || record.id == PodId::None) &&
         (!settings_.extenders.empty() || telemetry_.applies_to(record.pod.spec));
}

void Cache::advise(PodRecord& record, PodShape& shape) {
  shape.node_rules.verdict_names = telemetry_.policies_for(record.pod);
  if (settings_.extenders.empty()) return;
  const bool is_mould = record.id == PodId::None;
  const WorkloadEntry& home =
      is_mould ? *assemblies_by_id_.at(record.template_of) : *record.root_owner;
  const bool waits = is_mould
                         ? !home.recorded_admission() && is_ours(home) &&
                               !home.run_state.has_started && !home.is_draft && !home.is_dispatched
                         : record.waiting();
  record.extender_call = extender_calls_.add_pod(record.pod, home.id, waits, shape);
}

}  // namespace muster::cache
