#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "dialects/muster/defaulting.h"
#include "model/settings.h"

namespace muster::dialects {

// The name of the LocalQueue and of the flavor that represent a namespace's ElasticQuota.
inline constexpr std::string_view kElasticQueue = "elastic-quota";

// Why a queue admits nothing, as its Active condition reports it.
struct InactiveReason {
  std::string reason;
  std::string message;
  bool operator==(const InactiveReason&) const = default;
};

// The ClusterQueue behind a LocalQueue, and whether the namespace's work can use it.
struct QueueRoute {
  std::string cluster_queue = {};
  std::optional<Blocker> blocker = {};
  StopPolicy local_stop = StopPolicy::None;
  StopPolicy cluster_stop = StopPolicy::None;
  std::vector<AdmissionCheckRule> checks = {};
  bool dispatches = false;  // one of the checks is MultiKueue's
  bool operator==(const QueueRoute&) const = default;
};

// Kueue's queues and the objects that they refer to. From them it derives the quota forest, the
// inactive queues and the route of each LocalQueue. Kueue's work names a LocalQueue and is recorded
// in a Workload, so this is not a QueueSource.
class KueueQueues {
 public:
  static constexpr int kMaxDepth = 32;

  explicit KueueQueues(const Settings& settings) : settings_(settings) {}

  // Both ignore the kinds that do not concern queues.
  void set(const Object& object);
  void remove(const Object& object);

  // Derives everything again if an object has changed. Returns whether the forest has changed.
  bool recompute();
  const QueueForest& forest() const { return forest_; }
  // The keys of the LocalQueues whose route has changed since the last call.
  std::vector<std::string> take_rerouted();
  // Goes up whenever a queue's status may have changed.
  uint64_t revision() const { return revision_; }

  QueueRoute route(const std::string& ns, const std::string& local_queue) const;
  UnlabelledPolicy unlabelled_policy(const std::string& ns) const;
  bool has_elastic_quota(const std::string& ns) const { return elastic_quota(ns) != nullptr; }
  // These two return null if there is none. Of several ElasticQuotas, the first by name counts.
  const ElasticQuota* elastic_quota(const std::string& ns) const;
  const InactiveReason* inactive_reason(const std::string& queue) const;
  // The name of the check's ProvisioningRequestConfig, if Muster is its controller.
  const std::string* provisioning_config_of(const std::string& check) const;
  // The name of the check's MultiKueueConfig, if Muster is its controller.
  const std::string* multikueue_config_of(const std::string& check) const;
  const AdmissionCheckState* dispatch_check(const KueueWorkload& workload) const;
  bool is_in_scope(const ClusterQueue& queue) const;
  bool is_in_scope(const Cohort& cohort) const;
  // An error message if the scope includes only part of a cohort, and otherwise empty.
  const std::string& split_cohort_error() const { return split_cohort_error_; }
  static std::string cohort_name(const std::string& name) { return "cohort " + name; }

  std::map<std::string, ClusterQueue> cluster_queues;
  std::map<std::string, Cohort> cohorts;
  std::map<std::string, LocalQueue> local_queues;
  std::map<std::string, ResourceFlavor> flavors;
  std::map<std::string, WorkloadPriorityClass> priorities;
  std::map<std::string, AdmissionCheck> checks;

 private:
  Labels labels_of(const std::string& ns) const;
  // The cohort and its ancestors, nearest first. Nothing if they form a cycle or are too deep.
  std::optional<std::vector<std::string>> ancestry(std::string cohort) const;
  std::optional<InactiveReason> find_inactive_reason(const ClusterQueue& queue) const;
  std::optional<InactiveReason> check_references(const ClusterQueue::Spec& spec) const;
  std::optional<InactiveReason> check_dispatching(const ClusterQueue::Spec& spec) const;
  std::string root_above(const std::string& name, const std::string& cohort) const;
  std::optional<InactiveReason> check_scope(const ClusterQueue& queue) const;
  void find_scope_splits();
  void find_inactive_queues();
  void add_elastic_quota_queues();
  QueueForest build_tree() const;

  const Settings& settings_;
  std::set<std::string> topologies_;
  std::map<std::string, ElasticQuota> elastic_quotas_;
  std::map<std::string, Labels> namespaces_;

  std::map<std::string, InactiveReason> inactive_;   // by the queue's name in the forest
  std::map<std::string, std::string> scope_splits_;  // how the scope splits a tree, by its root
  std::string split_cohort_error_;
  std::map<std::string, QueueRoute> routes_;
  QueueForest forest_;
  bool is_dirty_ = false;
  bool rerouted_ = false;
  uint64_t revision_ = 0;
};

}  // namespace muster::dialects
