#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include "dialects/catalog.h"
#include "dialects/core/network_labels.h"
#include "engine/engine.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/devices/device_cache.h"
#include "scheduler/cache/health/flaky_node_detector.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/network_tiers.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/scaling_objects.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Hands the engine its nodes and topologies. Each node is first *decorated* with its devices, its
// volume limits and its health, and is decorated again whenever one of those changes.
class NodeCache {
 public:
  NodeCache(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries,
            const PodStore& pods, DeviceCache& devices, Interner& interner);

  void set_node(dialects::NodeObject object);
  void remove_node(const std::string& name);
  // Takes topologies, network tiers and the objects that autoscaling reads, and ignores the rest.
  void set(const dialects::Object& object, bool exists);

  // Decorates the nodes that `changes` names again.
  void redecorate(const DeviceInventory::Changes& changes);
  // Dates health changes, and has workloads avoid the nodes on which their pods keep failing.
  void sync_health(Time now);
  // In a cluster without a Topology object, gives the engine one made from well-known node labels.
  void sync_default_topology();
  // Fills in `node_readiness` and `nodes_to_set_aside`.
  void take_changes(CacheChanges& changes);
  Time next_deadline() const;

  // The sizes of the shareable cards on the flavor's nodes.
  CardSizes card_sizes_in(const Flavor& flavor) const;
  // Whether `card_sizes_in` may have changed for some flavor since the last call.
  bool take_cards_changed() { return std::exchange(cards_changed_, false); }
  bool have_cards_changed() const { return cards_changed_; }

  const NodeHealth& health() const { return health_; }
  FlakyNodeDetector& flaky_nodes() { return flaky_nodes_; }
  NetworkTiers& tiers() { return tiers_; }
  const ScalingObjects& scaling_objects() const { return scaling_objects_; }

 private:
  void set_topology(const dialects::TopologyObject& object, bool exists);
  void decorate_and_set(Node node);
  void uncount_network_labels(const std::string& node);
  void on_readiness_changed(const std::string& node);
  void mark_gangs_dirty(const std::string& node);
  // Marks the entry of each pod on the node that passes `filter`.
  void mark_entries_dirty(const std::string& node,
                          absl::FunctionRef<bool(const PodRecord&)> filter);

  engine::Engine& engine_;
  WorkloadEntryStore& entries_;
  const PodStore& pods_;
  DeviceCache& devices_;
  Interner& interner_;
  NodeHealth health_;
  FlakyNodeDetector flaky_nodes_;
  NetworkTiers tiers_;
  ScalingObjects scaling_objects_;
  dialects::NetworkLabels network_labels_;
  std::set<std::string> topologies_;
  bool network_changed_ = false;
  bool cards_changed_ = false;
  std::set<std::string> readiness_changed_;
  std::vector<std::string> nodes_to_set_aside_;
};

}  // namespace muster::cache
