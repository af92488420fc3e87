#pragma once

#include <map>
#include <set>
#include <string>

#include "dialects/devices/cards.h"
#include "dialects/devices/mig.h"
#include "model/card_charge.h"
#include "model/node.h"

namespace muster::cache {

// The GPU cards that device plugins let pods share, by node.
class PluginCards {
 public:
  // Takes the node as it was decoded, or with only its name if it was deleted.
  void set(const Node& node);
  // Returns whether the ConfigMap is the plugin's own.
  bool set(const dialects::MigConfig& config, bool exists);
  // Returns whether the node's offer has changed.
  bool set_intel_plugin(const std::string& node, dialects::IntelPlugin plugin);
  // Lets every whole GPU be shared from this call on. Returns false if that was already so.
  bool share_whole_gpus() { return !std::exchange(shares_whole_gpus_, true); }

  // The cards as the node's plugin has registered them. Null if there are none.
  CopyOnWrite<Devices> registered(const std::string& node) const;
  // `registered`, or else the node's whole GPUs if those can be shared.
  CopyOnWrite<Devices> whole_cards(const Node& node, CopyOnWrite<Devices> registered);
  // Applies the node's labels to the cards, and divides the cards in MIG mode into partitions.
  CopyOnWrite<Devices> as_offered(const Node& node, CopyOnWrite<Devices> cards) const;
  // The plugin's unit of memory, in MiB.
  Amount memory_factor() const { return config().memory_factor; }
  // A copy that has the configuration and no nodes.
  PluginCards without_nodes() const;

 private:
  const dialects::MigConfig& config() const;

  std::map<std::string, CopyOnWrite<Devices>> registered_;
  std::map<std::string, dialects::MigConfig> configs_;  // by namespace
  std::set<std::string> choice_ignored_;  // nodes whose Intel plugin ignores the choice of card
  bool shares_whole_gpus_ = false;
  CopyOnWrite<Devices> last_whole_gpus_;
};

}  // namespace muster::cache
