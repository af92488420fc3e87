#include "scheduler/cache/devices/plugin_cards.h"

#include <algorithm>

#include "dialects/telemetry/policy.h"

namespace muster::cache {

void PluginCards::set(const Node& node) {
  registered_.erase(node.name);
  if (node.devices) registered_.emplace(node.name, node.devices);
  if (node.allocatable == Resources{}) choice_ignored_.erase(node.name);
}

bool PluginCards::set_intel_plugin(const std::string& node, dialects::IntelPlugin plugin) {
  return plugin == dialects::IntelPlugin::IgnoresChoice ? choice_ignored_.insert(node).second
                                                        : choice_ignored_.erase(node) > 0;
}

// Anybody can create a ConfigMap of this name, so only one in the plugin's namespaces counts.
bool PluginCards::set(const dialects::MigConfig& config, bool exists) {
  if (!config.is_in_plugin_namespace()) return false;
  const std::string& ns = config.metadata.ns;
  if (!exists) configs_.erase(ns);
  if (exists && config.error.empty()) configs_.insert_or_assign(ns, config);
  return true;
}

const dialects::MigConfig& PluginCards::config() const {
  static const dialects::MigConfig none;
  return configs_.empty() ? none : configs_.begin()->second;
}

PluginCards PluginCards::without_nodes() const {
  PluginCards copy;
  copy.configs_ = configs_;
  copy.shares_whole_gpus_ = shares_whole_gpus_;
  return copy;
}

CopyOnWrite<Devices> PluginCards::registered(const std::string& node) const {
  const auto cards = registered_.find(node);
  return cards == registered_.end() ? CopyOnWrite<Devices>() : cards->second;
}

// Equal nodes tend to arrive one after another, and then share one list.
CopyOnWrite<Devices> PluginCards::whole_cards(const Node& node, CopyOnWrite<Devices> registered) {
  if (registered || !shares_whole_gpus_ || node.allocatable[kGpu] == 0) return registered;
  if (Devices cards = dialects::cards_of_whole_gpus(node, memory_factor());
      !last_whole_gpus_ || *last_whole_gpus_ != cards)
    last_whole_gpus_ = CopyOnWrite(std::move(cards));
  return last_whole_gpus_;
}

CopyOnWrite<Devices> PluginCards::as_offered(const Node& node, CopyOnWrite<Devices> cards) const {
  const auto is_policy_label = [](const Labels::Entry& label) {
    return label.first.starts_with(dialects::kLabelingPrefix);
  };
  if (cards && std::ranges::any_of(node.labels, is_policy_label))
    cards = CopyOnWrite(dialects::apply_card_labels(node.labels, *cards));
  if (cards && choice_ignored_.contains(node.name))
    cards = CopyOnWrite(dialects::without_intel_choices(*cards));
  if (cards && dialects::has_mig_cards(*cards)) cards = CopyOnWrite(partition(*cards, config()));
  return cards;
}

}  // namespace muster::cache
