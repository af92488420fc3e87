#pragma once

#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "engine/engine.h"
#include "scheduler/cache/application_tracker.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/controller_object_cache.h"
#include "scheduler/cache/devices/device_cache.h"
#include "scheduler/cache/gang_tracker.h"
#include "scheduler/cache/history_tracker.h"
#include "scheduler/cache/id_sequence.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/node_cache.h"
#include "scheduler/cache/owner_cache.h"
#include "scheduler/cache/owner_index.h"
#include "scheduler/cache/owner_resolver.h"
#include "scheduler/cache/pod_cache.h"
#include "scheduler/cache/pod_profile_builder.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/queue_cache.h"
#include "scheduler/cache/telemetry/extender_calls.h"
#include "scheduler/cache/telemetry/telemetry_policies.h"
#include "scheduler/cache/template_pod_builder.h"
#include "scheduler/cache/workload_builder.h"
#include "scheduler/cache/workload_entry_store.h"
#include "scheduler/cache/write_feedback.h"

namespace muster::cache {

// Joins the cluster's objects, in any order of arrival, into what the engine knows: nodes, the pods
// assigned to them, queues and workloads.
//
// `set` and `remove` route each object to the part that keeps it, and that part marks the affected
// workload entries dirty. `flush` then builds each dirty entry once, however many of its objects
// have changed. Everything that only reads the cache does so through CacheView.
class Cache final : public CacheView {
 public:
  Cache(engine::Engine& engine, const Settings& settings);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  // Adds the object, or replaces its previous version.
  void set(dialects::Object object);
  // Reads only the object's type and name.
  void remove(const dialects::Object& object);
  // Whether the API server serves this type, spelled as in OwnerReference::kind.
  void set_served(const std::string& type, bool is_served);

  // Brings the engine up to date, and returns what has changed for the controllers.
  CacheChanges flush(Time now);
  // When to flush even if no object changes.
  Time next_deadline() const;

  // The workload that the engine would get if this Job or framework's job were created. Call
  // `flush` first.
  Workload preview_workload(dialects::Object owner, Time now);
  // Has a gang's quorum chosen again at the next flush, without these ranks if possible.
  void reselect_quorum(WorkloadId id, const std::vector<int>& avoided);
  // Tells the engine since when each gang has been partial, so that a restart resets no timeout.
  // Call this once, before the first decision.
  void restore_partial_gangs(Time now);

  // The parts that take answers from the API server, metric sources and extenders.
  WriteFeedback& write_feedback() { return write_feedback_; }
  using CacheView::telemetry;
  TelemetryPolicies& telemetry() { return telemetry_; }
  ExtenderCalls& extender_calls() { return extender_calls_; }

 private:
  void set_pod(dialects::Pod pod);
  // Shows an object other than a pod to every part that reads it without taking it over.
  void route(const dialects::Object& object, bool exists);
  void set_namespace(const dialects::Namespace& ns, bool exists);
  void set_brake(const dialects::BrakeObject& brake);
  void on_pod_defaults_changed();

  // The steps of `flush` that alternate between several parts.
  void sync_devices();
  void split_gangs(Time now);
  void redecorate_for_templates();

  engine::Engine& engine_;
  const Settings& settings_;

  // A part refers only to parts that are declared above it.
  IdSequence ids_;
  Interner interner_;
  PodStore pod_store_;
  WorkloadEntryStore entries_;
  ControllerObjectCache controller_objects_;
  OwnerResolver resolver_;
  OwnerIndex owner_index_;
  OwnerCache owners_;
  DeviceCache devices_;
  NodeCache nodes_;
  TelemetryPolicies telemetry_;
  ExtenderCalls extender_calls_;
  QueueCache queues_;
  PodProfileBuilder profiles_;
  PodCache pods_;
  TemplatePodBuilder templates_;
  ApplicationTracker applications_;
  GangTracker gangs_;
  HistoryTracker history_;
  WorkloadBuilder builder_;
  WriteFeedback write_feedback_;

  // Cluster-wide telemetry policies apply to every pod that has accelerators.
  bool cluster_policies_changed_ = false;
};

}  // namespace muster::cache
