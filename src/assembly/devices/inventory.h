#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "dialects/devices/dra.h"
#include "dialects/devices/mig.h"
#include "model/node.h"

namespace muster::assembly {

// The devices that pass one set of selectors. They get its attribute, so the engine needs no CEL.
struct Trait {
  struct Verdict {
    std::string error = {};
    size_t most_local = 0;  // usable ones in one pool
    bool has_remote = false;

    bool operator==(const Verdict&) const = default;
  };

  struct Finding {
    std::vector<bool> passes = {};
    Verdict verdict = {};
  };

  std::string attribute;
  std::string resource = {};  // that the devices stand in for, on nodes that have none of it
  std::vector<cel::Expression> selectors = {};
  std::vector<Toleration> tolerations = {};
  std::map<std::string, Finding> findings = {};  // by pool
  Verdict verdict = {};
};

using TraitRef = std::shared_ptr<const Trait>;

// The devices that plugins and DRA drivers offer.
class Inventory {
 public:
  using Entry = dialects::ResourceSlice::Entry;

  // Stands for the node of the devices that are on none.
  static inline const std::string kNetwork;

  // What must follow from the changes since the last call.
  struct News {
    std::set<std::string> nodes = {};
    bool all_nodes = false;
    bool users = false;     // of devices, who may now ask for something else
    bool all_pods = false;  // since other resources are served by DRA
  };

  void set(const dialects::ResourceSlice& slice, bool exists);
  void set(const dialects::DeviceClass& device_class, bool exists);
  void set(const dialects::DeviceTaintRule& rule, bool exists);
  void set(const dialects::MigConfig& config, bool exists);
  // Takes a node as it was decoded, or with only its name if it is gone.
  void note_cards(const Node& node);
  // From now on any whole GPU can be shared.
  void share_whole_gpus();
  void furnish(Node& node);
  bool shares_whole_gpus() const { return shares_whole_gpus_; }
  News take_news();
  bool has_news() const { return news_.users; }

  // The choice's class must exist.
  TraitRef trait_for(const dialects::ClaimSpec::Choice& choice);
  const std::map<std::string, dialects::DeviceClass>& classes() const { return classes_; }
  // Null unless DRA serves this extended resource.
  const dialects::DeviceClass* class_serving(const std::string& resource) const;
  // The memory of the smallest card that is shared, in MiB. Zero if there is none that says.
  Amount smallest_card() const { return card_sizes_.empty() ? 0 : card_sizes_.begin()->first; }
  // Why some pool is not used; empty if all are.
  std::string fault() const { return faults_.empty() ? "" : faults_.begin()->second; }

  // Those of drivers alone.
  Devices devices_on(const std::string& node) const;
  const std::set<std::string>& pools_on(const std::string& node) const;
  // Null for a device that no driver offers.
  const Entry* entry(const std::string& device) const;

 private:
  struct Pool {
    std::map<std::string, dialects::ResourceSlice> slices = {};
    std::vector<const Entry*> entries = {};  // of the latest generation
    Amounts counters = {};
  };

  void gather(const std::string& name, Pool& pool);
  void examine(Trait& trait, const std::string& name, const Pool& pool) const;
  bool is_tainted_by(const dialects::DeviceTaintRule& rule, const Entry& entry) const;
  // Throws cel::Error.
  bool has_trait(const Entry& entry, const Trait& trait) const;
  void examine_again(const dialects::DeviceTaintRule& rule);
  void add_pool(const std::string& name, const Node& node, Devices& devices) const;
  void add_stand_ins(const Node& node, Devices& devices) const;
  Boxed<Devices> cards_of(const Node& node);
  void note_size(const std::string& node, const Devices* cards);

  std::map<std::string, dialects::DeviceClass> classes_;
  std::map<std::string, std::string> served_;  // the class of each extended resource
  std::map<std::string, dialects::DeviceTaintRule> taint_rules_;
  std::map<std::string, Pool> pools_;
  std::map<std::string, std::string> pools_by_slice_;
  std::map<std::string, std::set<std::string>> pools_by_node_;
  std::map<std::string, std::string> faults_;  // by pool
  std::map<std::string, std::shared_ptr<Trait>> traits_;
  uint64_t last_trait_ = 0;
  std::map<std::string, Boxed<Devices>> plugin_cards_;  // by node
  std::map<std::string, Amount> sizes_by_node_;
  std::map<Amount, int> card_sizes_;
  std::map<std::string, dialects::MigConfig> mig_configs_;  // by namespace
  bool shares_whole_gpus_ = false;
  Boxed<Devices> last_whole_gpus_;
  bool pools_changed_ = false;
  News news_;
};

}  // namespace muster::assembly
