#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "dialects/catalog.h"
#include "dialects/core/network_labels.h"
#include "dialects/kueue/queues.h"
#include "dialects/queue_sources.h"
#include "engine/engine.h"
#include "model/serial_hash.h"
#include "model/timer_queue.h"
#include "scheduler/cache/controller_objects.h"
#include "scheduler/cache/devices/device_request_builder.h"
#include "scheduler/cache/dry_run_cache.h"
#include "scheduler/cache/gangs/gang_split.h"
#include "scheduler/cache/health/flaky_node_detector.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/history_store.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/network_tiers.h"
#include "scheduler/cache/pod_defaults.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/resource_quota_cache.h"
#include "scheduler/cache/scaling_objects.h"
#include "scheduler/cache/telemetry/extender_calls.h"
#include "scheduler/cache/telemetry/telemetry_policies.h"
#include "scheduler/cache/volume_claim_cache.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// What is different since the last flush. Any of it may be gone.
struct CacheChanges {
  std::vector<PodId> pods = {};       // only those of a workload; one may be listed twice
  std::vector<PodId> vgpu_pods = {};  // any that has or had vGPUs left to allocate
  std::vector<WorkloadId> workloads = {};
  std::vector<WorkloadId> touched = {};       // those, and the workloads of those pods
  std::vector<WorkloadId> pod_groups = {};    // whose object or whose pods have changed
  std::set<std::string> histories = {};       // by namespace
  std::vector<std::string> claims = {};       // the ResourceClaims among them that are allocated
  std::set<std::string> node_readiness = {};  // nodes that have begun or ceased to be ready
  std::vector<std::string> nodes_to_set_aside = {};  // nodes that should be set aside
  TelemetryPolicies::Changes telemetry = {};
  std::vector<std::string> cron_jobs = {};  // Volcano's
  bool controller_objects = false;
  bool placeholders = false;
  bool queue_sources = false;
};

// Joins objects, in any order of arrival, into what the engine knows: nodes, the pods that take
// room on them, and workloads. It is also the cache that the control steps read.
class Cache {
 public:
  Cache(engine::Engine& engine, const Settings& settings);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  void set(dialects::Object object);
  // Reads only the object's type and name.
  void remove(const dialects::Object& object);
  // Whether the world can be asked for the objects of this type, as an OwnerReference names it.
  void set_served(const std::string& type, bool is_served);

  // Hands the engine the workloads whose objects changed.
  CacheChanges flush(Time now);
  // What the engine would be given for a Job or a framework that does not exist. Call `flush`
  // first.
  Workload preview_workload(dialects::Object owner, Time now);
  // Has the quorum of a workload chosen anew at the next flush, without these ranks if it can be.
  void reselect_quorum(WorkloadId id, const std::vector<int>& avoided);
  // Tells the engine since when gangs are broken. Call it once, before its first decision.
  void restore_partial_gangs(Time now);
  // Returns the workloads that have waited for it in vain.
  std::vector<WorkloadId> record_dry_run(uint64_t key, const DryRunCache::Result& result, Time now);
  void record_failed_write(WorkloadId id, FailedWrite::Kind kind, std::string message, Time now);
  void clear_failed_write(WorkloadId id);
  // When to flush even if no object changes.
  Time next_deadline() const {
    return inventory_.has_changes()
               ? Time::min()
               : std::min({alarms_.next_deadline(), telemetry_.next_deadline(),
                           health_.next_deadline(), flaky_node_detector_.next_deadline()});
  }

  // All null for what does not exist. A result lasts until the next change.
  const PodRecord* pod(PodId id) const { return pods_.find(id); }
  const PodRecord* pod(const std::string& key) const;
  const WorkloadEntry* workload(WorkloadId id) const;
  const WorkloadEntry* workload(const WorkloadKey& key) const;
  // What users see as the workload: the gang of an increment, and otherwise the assembly itself.
  const WorkloadEntry& top_level_workload(const WorkloadEntry& part) const {
    return *assemblies_by_id_.at(part.is_increment() ? part.as_child->parent : part.id);
  }
  const dialects::Job* job_of(const dialects::Pod& pod) const;
  // The Volcano PodGroup that was made for it.
  const WorkloadEntry* owned_pod_group(const WorkloadEntry& owner) const;
  // Whether its controller is of a kind that Muster reads, and has not been seen.
  bool lacks_controller(const dialects::PodGroup& group) const;
  // The pods that it owns or groups, whichever workload they are in.
  std::vector<const PodRecord*> pods_under(const WorkloadKey& owner) const;
  bool is_in_scope(const PodRecord& record) const {
    return settings_.scope.covers(record.pod.metadata.ns);
  }
  int64_t waiting_pods() const { return waiting_pods_; }
  const dialects::KueueQueues& queues() const { return book_; }
  const dialects::QueueSources& queue_sources() const { return sources_; }
  TelemetryPolicies& telemetry() { return telemetry_; }
  const TelemetryPolicies& telemetry() const { return telemetry_; }
  const NodeHealth& node_health() const { return health_; }
  ExtenderCalls& extender_calls() { return extender_calls_; }
  DryRunCache& dry_run_cache() { return dry_run_cache_; }
  const DryRunCache& dry_run_cache() const { return dry_run_cache_; }
  const DeviceInventory& device_inventory() const { return inventory_; }
  const ResourceClaimCache& resource_claims() const { return resource_claim_cache_; }
  const VolumeClaimCache& volume_claims() const { return volume_claim_cache_; }
  // Those that a bound pod shares or has claimed, by names that are unique within its node.
  std::vector<std::string> devices_of(const PodRecord& record) const;
  // With an equal part of each claim that it shares with other pods that have nodes.
  double accelerators_of(const PodRecord& record) const;
  const ControllerObjects& controller_objects() const { return controller_objects_; }
  const ScalingObjects& scaling_objects() const { return scaling_objects_; }
  const std::map<WorkloadKey, WorkloadEntry>& workloads() const { return assemblies_; }
  const HistoryStore& history() const { return history_store_; }
  // By the key of their LocalQueue, which need not exist.
  const std::map<std::string, std::set<WorkloadId>>& workloads_by_queue() const { return queued_; }

 private:
  // Of a claim whose devices are on a node.
  struct ClaimSeat {
    PodId occupant = PodId::None;  // that holds them while none of its pods is bound
    bool has_had_pods = false;
  };

  // assembler.cpp
  bool set_placeholder(const dialects::Pod& pod, bool exists);
  void set_pod(dialects::Pod pod);
  void remove_pod(const dialects::ObjectMeta& pod);
  void derive(PodRecord& record);
  void occupy(const PodRecord& record, bool was_nominated);
  void count_waiting(const PodRecord& record, int sign);
  WorkloadEntry& assembly_for(WorkloadKey key);
  void mark_changed(WorkloadEntry& entry);
  void mark_all(const std::vector<WorkloadId>& workloads);
  void mark_namespace(const std::string& ns);
  std::vector<WorkloadId> list_touched() const;
  bool is_ours(const WorkloadEntry& entry) const;
  void rebuild(WorkloadEntry& entry, Time now);
  void rebuild_changed(Time now);
  void share_terms(WorkloadEntry& gang, const Workload& workload);
  std::optional<Workload> compose(WorkloadEntry& entry, Time now);

  // assembler_devices.cpp
  bool set_for_devices(const dialects::Object& object, bool exists);
  std::optional<Blocker> constrain(PodRecord& record, PodProfile& profile);
  void untie(PodRecord& record);
  void forget_user(PodRecord& record);
  void touch_claims(const PodRecord& record);
  void settle_devices();
  void furnish_for_moulds();
  void add_extended_users(std::set<PodId>& users) const;
  void derive_again(PodId user);
  void seat_claim(const std::string& key);
  DeviceAllocations grants_of(const PodRecord& record) const;

  // assembler_nodes.cpp
  void set_node(dialects::NodeObject object, bool exists);
  void set_topology(dialects::TopologyObject object, bool exists);
  void furnish(Node node);
  CardSizes cards_in(const Flavor& flavor) const;
  void refurnish(const DeviceInventory::Changes& changes);
  void settle_nodes(Time now);
  bool is_advised(const PodRecord& record) const;
  void advise(PodRecord& record, PodShape& shape);

  // assembler_recovery.cpp
  static void settle_phase(const dialects::Pod* before, dialects::Pod& pod);
  bool holds_up_replacement(const PodRecord& record) const;
  void await_stuck_pod(WorkloadEntry& entry, Workload& workload) const;
  void back_off_replicas(WorkloadEntry& owner, GangSplit& split, Time now) const;
  void recast_gangs_on(const std::string& node);
  void note_readiness(const std::string& node);
  void settle_health(Time now);

  // assembler_owners.cpp
  void set_owner(dialects::Object object);
  void give_owner(WorkloadEntry& entry, dialects::Object object);
  void remove_owner(const dialects::OwnerObject& owner);
  void set_runtime(const dialects::TrainingRuntime& runtime, bool exists);
  void note_groups(const PodRecord& record);

  // assembler_lineage.cpp
  WorkloadEntry* find(const WorkloadKey& key);
  WorkloadEntry* climb(const std::string& ns, const dialects::OwnerReference& first,
                       const Labels& of_pod, bool is_queued, OwnerChain& owner_chain);
  WorkloadEntry* climb_by_label(const std::string& ns, const Labels& of_pod, bool is_queued,
                                OwnerChain& owner_chain);
  WorkloadEntry* top_owner(const dialects::Pod& pod, OwnerChain& owner_chain);
  WorkloadKey top_group(const dialects::Pod& pod, OwnerChain& owner_chain);
  WorkloadKey home_of(const dialects::Pod& pod, OwnerChain& owner_chain);
  bool may_move(const dialects::Pod& pod, const WorkloadKey& home) const;
  void enrol(PodRecord& record, WorkloadEntry* former_home);
  void leave(PodRecord& record);
  void follow(const OwnerChain& owner_chain, uint64_t follower);
  void unfollow(OwnerChain& owner_chain, uint64_t follower);
  void unsettle(const WorkloadKey& owner);
  void resettle();
  void follow_owner(WorkloadEntry& entry);
  void await_owner(WorkloadEntry& entry, Workload& workload, Time now);

  // assembler_casting.cpp
  SplitContext stage_at(Time now);
  void add_arrivals(Time now);
  void cast_changed(Time now);
  void cast_home(WorkloadEntry& home, Time now);
  void cast(WorkloadEntry& entry, const PodRecords& pods, Time now);
  WorkloadEntry& keep_annex(const WorkloadEntry& parent, GangSplit::Child& child, Time now);
  void drop_annex(WorkloadId id, WorkloadId parent);
  void forget_casting(WorkloadEntry& entry);
  void move(PodRecord& record, WorkloadEntry& to);
  void cast_role_moulds(WorkloadEntry& entry);
  std::optional<int32_t> priority_of(const dialects::PodGroup& group) const;
  void follow_group(const WorkloadEntry& entry, Workload& workload) const;

  // assembler_queues.cpp
  void set_record(dialects::KueueWorkload workload);
  void remove_record(const std::string& key);
  void set_policy(const dialects::Object& object, bool exists);
  void set_brake(const dialects::BrakeObject& brake);
  void recount_caps(const std::string& ns);
  void follow_queues();
  void mark_queued();
  void file_under_queue(WorkloadEntry& entry);
  void cast_mould(WorkloadEntry& entry);
  void shape_mould(PodRecord& template_pod, dialects::Pod pod, WorkloadEntry& owner,
                   const std::string& role, int pods);

  // assembler_tenants.cpp
  bool set_for_tenants(const dialects::Object& object, bool exists);
  void note_sponsor(const dialects::PodGroup& group, bool exists);
  const dialects::PodGroup* sponsor_of(const WorkloadEntry& entry) const;
  void find_tenant(WorkloadEntry& entry);
  void mark_tenants();
  void plant_queues();
  void follow_application(WorkloadEntry& entry, Time now);
  void time_application(WorkloadEntry& entry, Time now);

  // assembler_time.cpp
  void set_history(const dialects::HistoryObject& history, bool exists);
  void follow_course(WorkloadEntry& entry, Time now);
  void note_fate(const WorkloadEntry& entry, dialects::RunOutcome run_outcome, Time now);
  void add_timing(const WorkloadEntry& entry, Workload& workload) const;

  // assembler_writes.cpp. Both return whether the engine must take back its admission.
  bool follow_dry_run(WorkloadEntry& entry, Workload& workload) const;
  bool follow_failed_write(WorkloadEntry& entry, Workload& workload, Time now);

  engine::Engine& engine_;
  const Settings& settings_;
  dialects::JobKinds kinds_;
  std::vector<const dialects::JobKind*> found_by_label_;
  dialects::TrainingRuntimes runtimes_;
  dialects::KueueQueues book_;
  dialects::QueueSources sources_{settings_};
  NetworkTiers hyper_nodes_{engine_};
  ControllerObjects controller_objects_;
  ScalingObjects scaling_objects_{settings_.autoscaling};
  ResourceQuotaCache resource_quota_cache_;
  PodDefaults pod_defaults_{settings_};
  DryRunCache dry_run_cache_{pod_defaults_};
  Interner interner_;
  VolumeClaimCache volume_claim_cache_;
  TelemetryPolicies telemetry_{engine_, settings_};
  ExtenderCalls extender_calls_{engine_, settings_};
  NodeHealth health_;
  FlakyNodeDetector flaky_node_detector_;
  dialects::NetworkLabels network_labels_;
  std::set<std::string> topologies_;
  bool network_changed_ = false;
  bool rederives_all_ = false;  // that have accelerators
  DeviceInventory inventory_;
  ResourceClaimCache resource_claim_cache_{inventory_, settings_};
  DeviceRequestBuilder device_request_builder_{inventory_, resource_claim_cache_, settings_};
  std::map<std::string, ClaimSeat> claim_seats_;
  std::set<std::string> claims_to_seat_;
  std::vector<Flavor> flavors_;  // as the engine has them
  bool cards_changed_ = false;   // or the labels of their nodes
  DependencyGraph dependency_graph_;
  HistoryStore history_store_{engine_, dependency_graph_};

  PodStore pods_;
  std::map<WorkloadKey, WorkloadEntry> assemblies_;
  absl::flat_hash_map<WorkloadId, WorkloadEntry*, SerialHash> assemblies_by_id_;
  absl::flat_hash_map<std::string, WorkloadEntry*> assemblies_by_record_;
  std::map<std::string, std::set<WorkloadId>> queued_;
  // The pods and assemblies that have looked an owner up, other than the pods whose home it is.
  std::map<WorkloadKey, absl::btree_set<uint64_t>> followers_;
  std::set<WorkloadKey> unsettled_;
  std::set<std::string> served_types_;
  std::map<WorkloadKey, std::string> sponsors_;  // the Volcano PodGroup that each owner has
  std::set<WorkloadId> untimed_;                 // applications of which no part has had room yet
  uint64_t gains_ = 0;
  bool forest_changed_ = false;
  std::vector<WorkloadId> to_cast_;
  std::vector<PodId> arrivals_;  // at gangs that are settled
  TimerQueue<WorkloadId> alarms_;
  CacheChanges changes_;
  uint64_t last_id_ = 0;
  int64_t waiting_pods_ = 0;
};

}  // namespace muster::cache
