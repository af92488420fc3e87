#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "dialects/devices/dra.h"
#include "model/node.h"
#include "scheduler/cache/devices/plugin_cards.h"

namespace muster::cache {

// The devices that pass one set of selectors. They get its attribute, so the engine needs no CEL.
struct SelectorMatch {
  struct Summary {
    std::string error = {};
    size_t most_local = 0;  // usable ones on one node
    bool has_remote = false;
    Amount thousandths = 0;                       // of an accelerator, that the largest of them is
    std::vector<DeviceCapacity> capacities = {};  // of the smallest that can be shared
    std::string resource = {};                    // by which some class offers them as accelerators

    void add(const Summary& other);
    bool operator==(const Summary&) const = default;
  };

  struct PoolMatch {
    std::vector<bool> passes = {};
    Summary summary = {};  // without `most_local`
    std::map<std::string, size_t> by_node = {};
  };

  std::string attribute;
  std::string resource = {};  // that the devices stand in for, on nodes that have none of it
  std::vector<cel::Expression> selectors = {};
  std::vector<Toleration> tolerations = {};
  std::map<std::string, PoolMatch> pools = {};  // by pool
  Summary summary = {};
};

using SelectorMatchRef = std::shared_ptr<const SelectorMatch>;

// What a node's devices are made from, for a node that is yet to be bought.
struct DeviceSources {
  CopyOnWrite<Devices> cards = {};
  std::vector<dialects::ResourceSlice> slices = {};
  bool is_guess = false;  // no such node has been seen, so a vGPU plugin may share its GPUs
};

// The devices that plugins and DRA drivers offer.
class DeviceInventory {
 public:
  using Entry = dialects::ResourceSlice::Entry;

  // Stands for the node of the devices that are on none.
  static inline const std::string kNetwork;

  // What must follow from the changes since the last call.
  struct Changes {
    std::set<std::string> nodes = {};
    bool all_nodes = false;
    bool selectors = false;  // there are new ones
    bool users = false;      // of devices, who may now ask for something else
    bool all_pods = false;   // since other resources are served by DRA
  };

  void set(const dialects::ResourceSlice& slice, bool exists);
  void set(const dialects::DeviceClass& device_class, bool exists);
  void set(const dialects::DeviceTaintRule& rule, bool exists);
  void set(const dialects::MigConfig& config, bool exists);
  // Takes a node as it was decoded, or with only its name if it is gone.
  void set_plugin_cards(const Node& node);
  void set_intel_plugin(const std::string& node, dialects::IntelPlugin plugin);
  // From now on any whole GPU can be shared.
  void share_whole_gpus();
  void decorate_node(Node& node);
  DeviceSources sources_of(const std::string& node) const;
  void decorate_template_node(Node& node, const DeviceSources& sources) const;
  Changes take_changes();
  bool has_changes() const { return changes_.users; }

  // The choice's class must exist.
  SelectorMatchRef match_for(const dialects::ClaimSpec::Choice& choice);
  const std::map<std::string, dialects::DeviceClass>& classes() const { return classes_; }
  // Null unless DRA serves this extended resource.
  const dialects::DeviceClass* class_serving(const std::string& resource) const;
  // Of the nodes that have cards that can be shared and say their memory.
  const std::map<std::string, CardSizes>& card_sizes() const { return sizes_by_node_; }
  // The least of those; zero if there is none.
  Amount smallest_card() const { return smallest_cards_.empty() ? 0 : *smallest_cards_.begin(); }
  Amount memory_factor() const { return cards_.memory_factor(); }
  // Why some pool or device is not used; empty if all are.
  std::string first_error() const { return errors_.empty() ? "" : errors_.begin()->second; }

  // Those of drivers alone.
  Devices devices_on(const std::string& node) const;
  const std::set<std::string>& pools_on(const std::string& node) const;
  // Null for a device that no driver offers.
  const Entry* entry(const std::string& device) const;

 private:
  // A device, with what follows from its pool and the classes.
  struct PoolDevice {
    const Entry* entry = nullptr;
    std::string accelerator = {};  // the resource whose quota it takes; empty if it is none
    Amount thousandths = 0;
    bool is_usable = true;
  };

  struct Pool {
    std::map<std::string, dialects::ResourceSlice> slices = {};
    std::vector<PoolDevice> devices = {};  // of the latest generation
    Amounts counters = {};
    bool is_usable = true;
  };

  void rebuild_pool(const std::string& name, Pool& pool);
  // Returns why the first of them is not used.
  static std::string leave_out_unsupported(Pool& pool);
  void find_accelerators(Pool& pool) const;
  std::string accelerator_name(const Entry& entry) const;
  void match_pool(SelectorMatch& match, const std::string& name, const Pool& pool) const;
  bool is_tainted_by(const dialects::DeviceTaintRule& rule, const Entry& entry) const;
  // Throws cel::Error.
  bool is_matched_by(const Entry& entry, const SelectorMatch& match) const;
  void rematch(const dialects::DeviceTaintRule& rule);
  void rematch(const std::string& name, const Pool& pool);
  // For the last of `devices`. Each set of counters is one card, and `partitioned` has those so
  // far.
  static void count_accelerator(const PoolDevice& pool_device, const Node& node,
                                std::set<std::string_view>& partitioned, Devices& devices);
  void add_pool(const std::string& name, const Node& node, Devices& devices) const;
  void add_plugin_devices(const Node& node, Devices& devices) const;
  void decorate_node(Node& node, CopyOnWrite<Devices> registered);
  void record_card_sizes(const std::string& node, const CardSizes& sizes);

  std::map<std::string, dialects::DeviceClass> classes_;
  std::map<std::string, std::string> served_;  // the class of each extended resource
  std::map<std::string, dialects::DeviceTaintRule> taint_rules_;
  std::map<std::string, Pool> pools_;
  std::map<std::string, std::string> pools_by_slice_;
  std::map<std::string, std::set<std::string>> pools_by_node_;
  std::map<std::string, std::string> errors_;  // by pool
  std::map<std::string, std::shared_ptr<SelectorMatch>> matches_;
  uint64_t last_match_ = 0;
  PluginCards cards_;
  std::map<std::string, CardSizes> sizes_by_node_;
  std::multiset<Amount> smallest_cards_;
  bool pools_changed_ = false;
  Changes changes_;
};

}  // namespace muster::cache
