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

// The devices that pass one set of CEL selectors. Each such device is given `attribute`, so the
// engine matches attributes and needs no CEL.
struct SelectorMatch {
  struct Summary {
    std::string error = {};
    size_t max_per_node = 0;  // usable matching devices on any one node
    bool has_remote = false;
    Amount thousandths = 0;                       // of an accelerator, for the largest device
    std::vector<DeviceCapacity> capacities = {};  // of the smallest shareable device
    std::string resource = {};  // under which some class offers the devices as accelerators

    void add(const Summary& other);
    bool operator==(const Summary&) const = default;
  };

  struct PoolMatch {
    std::vector<bool> passes = {};
    Summary summary = {};  // without `max_per_node`
    std::map<std::string, size_t> by_node = {};
  };

  std::string attribute;
  // The extended resource that the devices serve, on nodes whose plugins do not.
  std::string resource = {};
  std::vector<cel::Expression> selectors = {};
  std::vector<Toleration> tolerations = {};
  std::map<std::string, PoolMatch> pools = {};  // by pool
  Summary summary = {};
};

using SelectorMatchRef = std::shared_ptr<const SelectorMatch>;

// What a real node's devices are built from. A template node copies these.
struct DeviceSources {
  CopyOnWrite<Devices> cards = {};
  std::vector<dialects::ResourceSlice> slices = {};
  bool is_guess = false;  // no such node has been seen, so a vGPU plugin may share its GPUs
};

// The devices that device plugins and DRA drivers offer, and the selectors that each device passes.
class DeviceInventory {
 public:
  using Entry = dialects::ResourceSlice::Entry;

  // The node name of network-attached devices.
  static inline const std::string kNetwork;

  // What must be recomputed because of the changes since the last `take_changes`.
  struct Changes {
    std::set<std::string> nodes = {};
    bool all_nodes = false;
    bool future_nodes = false;  // the templates of node groups must be decorated again
    bool selectors = false;     // a SelectorMatch was added
    bool users = false;         // the pods that request devices
    bool all_pods = false;      // the set of extended resources that DRA serves has changed
  };

  void set(const dialects::ResourceSlice& slice, bool exists);
  void set(const dialects::DeviceClass& device_class, bool exists);
  void set(const dialects::DeviceTaintRule& rule, bool exists);
  void set(const dialects::MigConfig& config, bool exists);
  // Takes the node as it was decoded, or with only its name if it was deleted.
  void set_plugin_cards(const Node& node);
  void set_intel_plugin(const std::string& node, dialects::IntelPlugin plugin);
  // Lets every whole GPU be shared from this call on, as a simulation assumes.
  void share_whole_gpus();
  void decorate_node(Node& node);
  DeviceSources sources_of(const std::string& node) const;
  void decorate_template_node(Node& node, const DeviceSources& sources) const;
  Changes take_changes();
  bool has_changes() const { return changes_.users; }

  // Evaluates the choice's selectors, or reuses an earlier evaluation. The choice's DeviceClass
  // must exist.
  SelectorMatchRef match_for(const dialects::ClaimSpec::Choice& choice);
  const std::map<std::string, dialects::DeviceClass>& classes() const { return classes_; }
  // Null unless DRA serves this extended resource.
  const dialects::DeviceClass* class_serving(const std::string& resource) const;
  // By node, for the nodes whose shareable cards report their memory.
  const std::map<std::string, CardSizes>& card_sizes() const { return sizes_by_node_; }
  // The smallest memory in `card_sizes`, or zero if that is empty.
  Amount smallest_card() const { return smallest_cards_.empty() ? 0 : *smallest_cards_.begin(); }
  Amount memory_factor() const { return cards_.memory_factor(); }
  // Why some pool or device is unusable. Empty if all are usable.
  std::string first_error() const { return errors_.empty() ? "" : errors_.begin()->second; }

  // The node's DRA devices, without those of device plugins.
  Devices devices_on(const std::string& node) const;
  const std::set<std::string>& pools_on(const std::string& node) const;
  // Null for a device that no driver offers.
  const Entry* entry(const std::string& device) const;

 private:
  // A device, with what its pool and the DeviceClasses imply for it.
  struct PoolDevice {
    const Entry* entry = nullptr;
    std::string accelerator = {};  // the resource whose quota it takes; empty for other devices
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
  // Marks the devices that Muster cannot use. Returns the reason for the first.
  static std::string leave_out_unsupported(Pool& pool);
  void find_accelerators(Pool& pool) const;
  std::string accelerator_name(const Entry& entry) const;
  void match_pool(SelectorMatch& match, const std::string& name, const Pool& pool) const;
  bool is_tainted_by(const dialects::DeviceTaintRule& rule, const Entry& entry) const;
  // Throws cel::Error.
  bool is_matched_by(const Entry& entry, const SelectorMatch& match) const;
  void rematch(const dialects::DeviceTaintRule& rule);
  void rematch(const std::string& name, const Pool& pool);
  // Counts the last of `devices` as an accelerator. Each counter set is one card, and `partitioned`
  // holds the sets that have been counted.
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
