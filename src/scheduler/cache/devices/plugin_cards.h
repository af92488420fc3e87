#pragma once

#include <map>
#include <set>
#include <string>

#include "dialects/devices/cards.h"
#include "dialects/devices/mig.h"
#include "model/card_charge.h"
#include "model/node.h"

namespace muster::cache {

// The cards that device plugins share, by node.
class PluginCards {
 public:
  // Takes a node as it was decoded, or with only its name if it is gone.
  void set(const Node& node);
  // Returns whether it is the plugin's own configuration.
  bool set(const dialects::MigConfig& config, bool exists);
  // Returns whether that changes what the node offers.
  bool set_intel_plugin(const std::string& node, dialects::IntelPlugin plugin);
  // From now on any whole GPU can be shared. Returns whether that is new.
  bool share_whole_gpus() { return !std::exchange(shares_whole_gpus_, true); }

  // As the node's plugin has registered them; null if there are none.
  CopyOnWrite<Devices> registered(const std::string& node) const;
  // Those, or else the node's whole GPUs if they can be shared.
  CopyOnWrite<Devices> whole_cards(const Node& node, CopyOnWrite<Devices> registered);
  // Applies the node's labels to them, and cuts those in MIG mode into partitions.
  CopyOnWrite<Devices> as_offered(const Node& node, CopyOnWrite<Devices> cards) const;
  // The MiB in the unit in which the plugin counts memory.
  Amount memory_factor() const { return config().memory_factor; }
  // With the same configuration.
  PluginCards without_nodes() const;

 private:
  const dialects::MigConfig& config() const;

  std::map<std::string, CopyOnWrite<Devices>> registered_;
  std::map<std::string, dialects::MigConfig> configs_;  // by namespace
  std::set<std::string> choice_ignored_;                // nodes, by their Intel plugin
  bool shares_whole_gpus_ = false;
  CopyOnWrite<Devices> last_whole_gpus_;
};

}  // namespace muster::cache
