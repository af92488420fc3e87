#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/intake.h"
#include "dialects/kinds.h"
#include "model/settings.h"

namespace muster::assembly {

// The LocalQueue, and the flavor, that stand for a namespace's ElasticQuota.
inline constexpr std::string_view kElasticQueue = "elastic-quota";

// Why a queue admits nothing, as its condition says it.
struct Fault {
  std::string reason;
  std::string message;
  bool operator==(const Fault&) const = default;
};

// Where a LocalQueue leads, for the work of its namespace.
struct Route {
  std::string cluster_queue = {};
  std::optional<Blocker> blocker = {};
  dialects::Stop local_stop = dialects::Stop::None;
  dialects::Stop cluster_stop = dialects::Stop::None;
  std::vector<dialects::CheckRule> checks = {};
  bool dispatches = false;  // by one of those
  bool operator==(const Route&) const = default;
};

// Kueue's queues and all that they refer to, and what follows from them together.
class QueueBook {
 public:
  static constexpr int kMaxDepth = 32;

  explicit QueueBook(const Settings& settings) : settings_(settings) {}

  // Both ignore the kinds that do not concern queues.
  void set(const dialects::Object& object);
  void remove(const dialects::Object& object);

  // After any change: works out the faults, and returns whether the forest has changed.
  bool settle();
  const QueueForest& forest() const { return forest_; }
  // The LocalQueues, by key, whose route is not what it was at the last call.
  std::vector<std::string> take_rerouted();
  // Goes up whenever a queue's status may have changed.
  uint64_t revision() const { return revision_; }

  Route route(const std::string& space, const std::string& local_queue) const;
  dialects::Unlabelled unlabelled(const std::string& space) const;
  bool has_elastic_quota(const std::string& space) const { return elastic_quota(space) != nullptr; }
  // These are null when there is none. Of several ElasticQuotas, the first by name counts.
  const dialects::ElasticQuota* elastic_quota(const std::string& space) const;
  const Fault* fault_of(const std::string& queue) const;
  // The name of the check's ProvisioningRequestConfig, if Muster is its controller.
  const std::string* provisioning_of(const std::string& check) const;
  // Likewise, of its MultiKueueConfig.
  const std::string* dispatching_of(const std::string& check) const;
  const dialects::CheckState* dispatch_check(const dialects::WorkloadObject& record) const;
  bool is_in_scope(const dialects::ClusterQueue& queue) const;
  bool is_in_scope(const dialects::Cohort& cohort) const;
  // Says so if the scope names only a part of some cohort; else empty.
  const std::string& cut_cohort() const { return cut_cohort_; }
  static std::string cohort_name(const std::string& name) { return "cohort " + name; }

  std::map<std::string, dialects::ClusterQueue> cluster_queues;
  std::map<std::string, dialects::Cohort> cohorts;
  std::map<std::string, dialects::LocalQueue> local_queues;
  std::map<std::string, dialects::FlavorObject> flavors;
  std::map<std::string, dialects::WorkloadPriorityClass> priorities;
  std::map<std::string, dialects::AdmissionCheck> checks;

 private:
  Labels labels_of(const std::string& space) const;
  // Its ancestors, the nearest first; nothing if they go round, or on for too long.
  std::optional<std::vector<std::string>> ancestry(std::string cohort) const;
  std::optional<Fault> find_fault(const dialects::ClusterQueue& queue) const;
  std::optional<Fault> find_missing(const dialects::ClusterQueue::Spec& spec) const;
  std::optional<Fault> find_dispatch_fault(const dialects::ClusterQueue::Spec& spec) const;
  std::string root_above(const std::string& name, const std::string& cohort) const;
  std::optional<Fault> find_scope_fault(const dialects::ClusterQueue& queue) const;
  void find_cuts();
  void find_faults();
  void stand_in_for_elastic_quotas();
  QueueForest plant() const;

  const Settings& settings_;
  std::set<std::string> topologies_;
  std::map<std::string, dialects::ElasticQuota> elastic_quotas_;
  std::map<std::string, Labels> namespaces_;

  std::map<std::string, Fault> faults_;      // by the name in the forest
  std::map<std::string, std::string> cuts_;  // how the scope cuts through a tree, by its root
  std::string cut_cohort_;
  std::map<std::string, Route> routes_;
  QueueForest forest_;
  bool unsettled_ = false;
  bool rerouted_ = false;
  uint64_t revision_ = 0;
};

}  // namespace muster::assembly
