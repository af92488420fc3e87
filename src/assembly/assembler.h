#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "assembly/caps.h"
#include "assembly/casting/cast.h"
#include "assembly/chronicle.h"
#include "assembly/classes.h"
#include "assembly/devices/wishes.h"
#include "assembly/dry_runs.h"
#include "assembly/fleet.h"
#include "assembly/health/blame.h"
#include "assembly/health/node_health.h"
#include "assembly/hyper_nodes.h"
#include "assembly/pod_store.h"
#include "assembly/queue_book.h"
#include "assembly/records.h"
#include "assembly/shelf.h"
#include "assembly/storage.h"
#include "assembly/telemetry/inquiries.h"
#include "assembly/telemetry/telemetry.h"
#include "assembly/tenants/volcano_queues.h"
#include "assembly/tenants/yunikorn_queues.h"
#include "assembly/thrift.h"
#include "dialects/cloud_labels.h"
#include "dialects/kinds.h"
#include "engine/engine.h"
#include "model/agenda.h"
#include "model/serial_hash.h"

namespace muster::assembly {

// What is different since the last flush. Any of it may be gone.
struct Changes {
  std::vector<PodId> pods = {};       // only those of a workload; one may be listed twice
  std::vector<PodId> vgpu_pods = {};  // any that has or had vGPUs left to allocate
  std::vector<WorkloadId> workloads = {};
  std::vector<WorkloadId> touched = {};  // those, and the workloads of those pods
  std::vector<WorkloadId> groups = {};   // whose object or whose pods have changed
  std::set<std::string> histories = {};  // by namespace
  std::vector<std::string> claims = {};  // the ResourceClaims among them that are allocated
  std::set<std::string> readiness = {};  // nodes that have begun or ceased to be ready
  std::vector<std::string> blamed = {};  // nodes that should be set aside
  Telemetry::News telemetry = {};
  std::vector<std::string> cron_jobs = {};  // Volcano's
  bool shelf = false;
  bool placeholders = false;
  bool tenant_queues = false;
};

// Joins objects, in any order of arrival, into what the engine knows: nodes, the pods that take
// room on them, and workloads. It is also the cache that the control steps read.
class Assembler {
 public:
  Assembler(engine::Engine& engine, const Settings& settings);
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;
  ~Assembler();

  void set(dialects::Object object);
  // Reads only the object's type and name.
  void remove(const dialects::Object& object);
  // Whether the world can be asked for the objects of this type, as an Owner names it.
  void set_served(const std::string& type, bool is_served);

  // Hands the engine the workloads whose objects changed.
  Changes flush(Time now);
  // What the engine would be given for a Job or a framework that does not exist. Call `flush`
  // first.
  Workload draft(dialects::Object owner, Time now);
  // Has the quorum of a workload chosen anew at the next flush, without these ranks if it can be.
  void regroup(WorkloadId id, const std::vector<int>& avoided);
  // Tells the engine since when gangs are broken. Call it once, before its first decision.
  void recall_breaches(Time now);
  // Returns the workloads that have waited for it in vain.
  std::vector<WorkloadId> note_dry_run(uint64_t key, const DryRuns::Answer& answer, Time now);
  void note_failed_write(WorkloadId id, FailedWrite::Kind kind, std::string message, Time now);
  void forget_failed_write(WorkloadId id);
  // When to flush even if no object changes.
  Time wake() const {
    return inventory_.has_news()
               ? Time::min()
               : std::min({alarms_.wake(), telemetry_.wake(), health_.wake(), blame_.wake()});
  }

  // All null for what does not exist. A result lasts until the next change.
  const PodRecord* pod(PodId id) const { return pods_.find(id); }
  const PodRecord* pod(const std::string& key) const;
  const Assembly* assembly(WorkloadId id) const;
  const Assembly* assembly(const Identity& identity) const;
  // What users see as the workload: the gang of an increment, and otherwise the assembly itself.
  const Assembly& whole_of(const Assembly& part) const {
    return *assemblies_by_id_.at(part.is_increment() ? part.annex->parent : part.id);
  }
  const dialects::Job* job_of(const dialects::Pod& pod) const;
  // The Volcano PodGroup that was made for it.
  const Assembly* sponsoring(const Assembly& owner) const;
  // Whether its controller is of a kind that Muster reads, and has not been seen.
  bool lacks_controller(const dialects::PodGroup& group) const;
  // The pods that it owns or groups, whichever workload they are in.
  std::vector<const PodRecord*> pods_under(const Identity& owner) const;
  bool is_in_scope(const PodRecord& record) const {
    return settings_.pilot.covers(record.pod.metadata.space);
  }
  int64_t waiting_pods() const { return waiting_pods_; }
  const QueueBook& queues() const { return book_; }
  const VolcanoQueues& volcano_queues() const { return volcano_; }
  const YuniKornQueues& yunikorn_queues() const { return yunikorn_; }
  Telemetry& telemetry() { return telemetry_; }
  const Telemetry& telemetry() const { return telemetry_; }
  const NodeHealth& health() const { return health_; }
  Inquiries& inquiries() { return inquiries_; }
  DryRuns& dry_runs() { return dry_runs_; }
  const DryRuns& dry_runs() const { return dry_runs_; }
  const Inventory& inventory() const { return inventory_; }
  const Claims& claims() const { return claims_; }
  const Storage& storage() const { return storage_; }
  // Those that a bound pod shares or has claimed, by names that are unique within its node.
  std::vector<std::string> devices_of(const PodRecord& record) const;
  // With an equal part of each claim that it shares with other pods that have nodes.
  double accelerators_of(const PodRecord& record) const;
  const Shelf& shelf() const { return shelf_; }
  const Fleet& fleet() const { return fleet_; }
  const std::map<Identity, Assembly>& assemblies() const { return assemblies_; }
  const Chronicle& chronicle() const { return chronicle_; }
  // By the key of their LocalQueue, which need not exist.
  const std::map<std::string, std::set<WorkloadId>>& queued() const { return queued_; }

 private:
  // Of a claim whose devices are on a node.
  struct ClaimSeat {
    PodId occupant = PodId::None;  // that holds them while none of its pods is bound
    bool has_had_pods = false;
  };

  // assembler.cpp
  bool set_placeholder(const dialects::Pod& pod, bool exists);
  void set_pod(dialects::Pod pod);
  void remove_pod(const dialects::Metadata& pod);
  void derive(PodRecord& record);
  void occupy(const PodRecord& record, bool was_nominated);
  void count_waiting(const PodRecord& record, int sign);
  Assembly& assembly_for(Identity identity);
  void mark_changed(Assembly& assembly);
  void mark_all(const std::vector<WorkloadId>& workloads);
  void mark_namespace(const std::string& space);
  std::vector<WorkloadId> list_touched() const;
  bool is_ours(const Assembly& assembly) const;
  void rebuild(Assembly& assembly, Time now);
  void rebuild_changed(Time now);
  void share_terms(Assembly& gang, const Workload& workload);
  std::optional<Workload> compose(Assembly& assembly, Time now);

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
  Grants grants_of(const PodRecord& record) const;

  // assembler_nodes.cpp
  void set_node(dialects::NodeObject object, bool exists);
  void set_topology(dialects::TopologyObject object, bool exists);
  void furnish(Node node);
  CardSizes cards_in(const Flavor& flavor) const;
  void refurnish(const Inventory::News& news);
  void settle_nodes(Time now);
  bool is_advised(const PodRecord& record) const;
  void advise(PodRecord& record, PodShape& shape);

  // assembler_recovery.cpp
  static void settle_phase(const dialects::Pod* before, dialects::Pod& pod);
  bool holds_up_replacement(const PodRecord& record) const;
  void await_stuck_pod(Assembly& assembly, Workload& workload) const;
  void back_off_replicas(Assembly& owner, Cast& cast, Time now) const;
  void recast_gangs_on(const std::string& node);
  void note_readiness(const std::string& node);
  void settle_health(Time now);

  // assembler_owners.cpp
  void set_owner(dialects::Object object);
  void give_owner(Assembly& assembly, dialects::Object object);
  void remove_owner(const dialects::Submission& owner);
  void set_runtime(const dialects::TrainingRuntime& runtime, bool exists);
  void note_groups(const PodRecord& record);

  // assembler_lineage.cpp
  Assembly* find(const Identity& identity);
  Assembly* climb(const std::string& space, const dialects::Owner& first, const Labels& of_pod,
                  bool is_queued, Lineage& lineage);
  Assembly* climb_by_label(const std::string& space, const Labels& of_pod, bool is_queued,
                           Lineage& lineage);
  Assembly* top_owner(const dialects::Pod& pod, Lineage& lineage);
  Identity top_group(const dialects::Pod& pod, Lineage& lineage);
  Identity home_of(const dialects::Pod& pod, Lineage& lineage);
  bool may_move(const dialects::Pod& pod, const Identity& home) const;
  void enrol(PodRecord& record, Assembly* former_home);
  void leave(PodRecord& record);
  void follow(const Lineage& lineage, uint64_t follower);
  void unfollow(Lineage& lineage, uint64_t follower);
  void unsettle(const Identity& owner);
  void resettle();
  void follow_owner(Assembly& assembly);
  void await_owner(Assembly& assembly, Workload& workload, Time now);

  // assembler_casting.cpp
  Stage stage_at(Time now);
  void add_arrivals(Time now);
  void cast_changed(Time now);
  void cast_home(Assembly& home, Time now);
  void cast(Assembly& assembly, const Records& pods, Time now);
  Assembly& keep_annex(const Assembly& parent, Cast::Extra& extra, Time now);
  void drop_annex(WorkloadId id, WorkloadId parent);
  void forget_casting(Assembly& assembly);
  void move(PodRecord& record, Assembly& to);
  void cast_role_moulds(Assembly& assembly);
  std::optional<int32_t> priority_of(const dialects::PodGroup& group) const;
  void follow_group(const Assembly& assembly, Workload& workload) const;

  // assembler_queues.cpp
  void set_record(dialects::WorkloadObject workload);
  void remove_record(const std::string& key);
  void set_policy(const dialects::Object& object, bool exists);
  void set_brake(const dialects::BrakeObject& brake);
  void recount_caps(const std::string& space);
  void follow_queues();
  void mark_queued();
  void file_under_queue(Assembly& assembly);
  void cast_mould(Assembly& assembly);
  void shape_mould(PodRecord& mould, dialects::Pod pod, Assembly& owner, const std::string& role,
                   int pods);

  // assembler_tenants.cpp
  bool set_for_tenants(const dialects::Object& object, bool exists);
  void note_namespace(const std::string& name, Labels annotations);
  void note_sponsor(const dialects::PodGroup& group, bool exists);
  const dialects::PodGroup* sponsor_of(const Assembly& assembly) const;
  void find_tenant(Assembly& assembly);
  void mark_tenants();
  void plant_queues();
  void follow_application(Assembly& assembly, Time now);
  void time_application(Assembly& assembly, Time now);

  // assembler_time.cpp
  void set_history(const dialects::History& history, bool exists);
  void follow_course(Assembly& assembly, Time now);
  void note_fate(const Assembly& assembly, dialects::Fate fate, Time now);
  void add_timing(const Assembly& assembly, Workload& workload) const;

  // assembler_writes.cpp. Both return whether the engine must take back its admission.
  bool follow_dry_run(Assembly& assembly, Workload& workload) const;
  bool follow_failed_write(Assembly& assembly, Workload& workload, Time now);

  engine::Engine& engine_;
  const Settings& settings_;
  dialects::JobKinds kinds_;
  std::vector<const dialects::JobKind*> found_by_label_;
  dialects::Runtimes runtimes_;
  QueueBook book_;
  VolcanoQueues volcano_{settings_.volcano};
  YuniKornQueues yunikorn_{settings_.yunikorn};
  HyperNodes hyper_nodes_{engine_};
  Shelf shelf_;
  Fleet fleet_{settings_.autoscaling};
  Caps caps_;
  Classes classes_{settings_};
  DryRuns dry_runs_{classes_};
  Thrift thrift_;
  Storage storage_;
  Telemetry telemetry_{engine_, settings_};
  Inquiries inquiries_{engine_, settings_};
  NodeHealth health_;
  Blame blame_;
  dialects::NetworkLabels network_labels_;
  std::set<std::string> topologies_;
  bool network_changed_ = false;
  bool rederives_all_ = false;  // that have accelerators
  Inventory inventory_;
  Claims claims_{inventory_, settings_};
  Wishes wishes_{inventory_, claims_, settings_};
  std::map<std::string, ClaimSeat> claim_seats_;
  std::set<std::string> claims_to_seat_;
  std::vector<Flavor> flavors_;  // as the engine has them
  bool cards_changed_ = false;   // or the labels of their nodes
  Dependencies dependencies_;
  Chronicle chronicle_{engine_, dependencies_};

  PodStore pods_;
  std::map<Identity, Assembly> assemblies_;
  absl::flat_hash_map<WorkloadId, Assembly*, SerialHash> assemblies_by_id_;
  absl::flat_hash_map<std::string, Assembly*> assemblies_by_record_;
  std::map<std::string, std::set<WorkloadId>> queued_;
  // The pods and assemblies that have looked an owner up, other than the pods whose home it is.
  std::map<Identity, absl::btree_set<uint64_t>> followers_;
  std::set<Identity> unsettled_;
  std::set<std::string> served_types_;
  std::map<Identity, std::string> sponsors_;  // the Volcano PodGroup that each owner has
  std::map<std::string, Labels> namespace_annotations_;
  std::set<WorkloadId> untimed_;  // applications of which no part has had room yet
  uint64_t gains_ = 0;
  bool forest_changed_ = false;
  std::vector<WorkloadId> to_cast_;
  std::vector<PodId> arrivals_;  // at gangs that are settled
  Agenda<WorkloadId> alarms_;
  Changes changes_;
  uint64_t last_id_ = 0;
  int64_t waiting_pods_ = 0;
};

}  // namespace muster::assembly
