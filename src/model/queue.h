#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/card_charge.h"
#include "model/node_rules.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

inline constexpr Amount kUnlimited = Amount{1} << 61;

// The only flavor of a tree with `Queue::divides_cluster`. No object can have this name.
inline constexpr std::string_view kAnyFlavor = "*";

// A kind of node for which quota is given, as Kueue's ResourceFlavor is.
struct Flavor {
  std::string name;
  Labels node_labels = {};
  std::vector<Taint> taints = {};            // a pod must tolerate these to get the flavor
  std::vector<Toleration> tolerations = {};  // added to the pods that get the flavor
  std::string topology = {};
  bool any_topology = false;
  CardSizes cards = {};  // the GPU sizes on the flavor's nodes
  bool operator==(const Flavor&) const = default;
};

// How much of one resource of one flavor a queue and its descendants may use.
struct Quota {
  std::string flavor;
  std::string resource;
  Amount guaranteed = 0;  // never lent to other queues
  Amount nominal = 0;     // usage above this is borrowed
  Amount max = kUnlimited;
  bool operator==(const Quota&) const = default;
};

// Resources that a pod set must take from one flavor, and the flavors in order of preference.
struct ResourceGroup {
  std::vector<std::string> resources;
  std::vector<std::string> flavors;
  bool operator==(const ResourceGroup&) const = default;
};

// Which workloads a queue's own may preempt.
struct PreemptionPolicy {
  enum class Scope { Never, LowerPriority, LowerOrNewer, NoHigher, Any };

  // `within` applies to the workloads of the queue itself, and `borrowers` to those of other queues
  // that borrow.
  Scope within = Scope::Never;
  Scope borrowers = Scope::Never;
  // If set, a workload that must borrow may evict borrowers of lower priority, up to this priority.
  std::optional<int32_t> while_borrowing = {};
  bool by_pod_priority = true;  // may evict unqueued work whose PriorityClass is lower
  bool for_fairness = true;     // under fair sharing, may also preempt while borrowing
  Duration delay = {};          // how long a workload must wait before it preempts

  bool evicts_queued_work() const { return within != Scope::Never || borrowers != Scope::Never; }
  bool operator==(const PreemptionPolicy&) const = default;
};

// Whether the search of flavors continues past one that fits only by borrowing, or only by
// preempting.
struct FlavorFungibility {
  bool past_borrowing = false;
  bool past_preemption = true;
  bool prefers_preemption = false;  // over borrowing
  bool operator==(const FlavorFungibility&) const = default;
};

// A node of the quota forest. Workloads wait only in leaves, so only leaves use the fields from
// `groups` on.
struct Queue {
  std::string name;
  std::string parent = {};
  std::vector<Quota> quotas = {};
  double weight = 1;
  // Set on a root that has no quota of its own, and whose queues share the whole cluster fairly.
  // Only such a tree uses the next three fields.
  bool divides_cluster = false;
  int32_t priority = 0;        // orders siblings, before their shares are compared
  bool adds_priority = false;  // the priority of its first workload is added to `priority`
  // Its use of a resource for which it lists no quota never counts as borrowing.
  bool owns_unlisted = false;
  bool fenced = false;    // its workloads evict nothing outside it
  bool shielded = false;  // no workload outside it evicts its workloads

  std::vector<ResourceGroup> groups = {};
  bool strict = false;         // strict FIFO: no workload passes the first
  bool by_past_usage = false;  // the account with the least decayed usage goes first
  PreemptionPolicy preemption = {};
  FlavorFungibility fungibility = {};
  bool ignores_uncovered = false;  // as in `ChargingSettings`, for this queue alone
  bool covers_all = false;         // its first resource group covers every resource but `pods`
  NodeRules node_rules = {};       // added to the rules of its pods
  bool operator==(const Queue&) const = default;
};

// All queues and flavors, in the one form into which every dialect is translated.
struct QueueForest {
  std::vector<Queue> queues = {};  // parents come before their children
  std::vector<Flavor> flavors = {};
  bool operator==(const QueueForest&) const = default;
};

// An average of past resource usage, in which older usage decays.
struct PastUsage {
  std::map<std::string, double> amounts = {};
  Time as_of = {};
  bool operator==(const PastUsage&) const = default;
};

// The quota that one pod set was given.
struct PodSetAssignment {
  std::string pod_set;
  int pods = 0;
  Resources usage = {};                             // the total for all `pods`
  std::map<std::string, std::string> flavors = {};  // the flavor of each resource
  // The usage when only `left` of the pods remain.
  Amount usage_of(const std::string& resource, int64_t left) const {
    return left >= pods ? usage[resource] : usage[resource] / pods * left;
  }

  bool operator==(const PodSetAssignment&) const = default;
};

// The quota that a workload was given.
struct Admission {
  std::string queue;
  std::vector<PodSetAssignment> pod_sets = {};
  Time since = {};

  const PodSetAssignment* find(const std::string& pod_set) const;
  bool operator==(const Admission&) const = default;
};

// What each pod that does not exist yet will take from a Kubernetes ResourceQuota.
struct ResourceQuotaUse {
  std::string name;
  Resources amounts;
  std::string pod_set = {};  // empty if it applies to all pod sets
  auto operator<=>(const ResourceQuotaUse&) const = default;
};

// A limit on the total usage of a user, group or application, across queues.
struct UsageLimit {
  std::string name;  // as it appears in messages
  std::map<std::string, Amount> max_resources = {};
  std::optional<int> max_applications = {};
  bool orders_by_share =
      // Within a queue, the limit whose workloads use the smallest part of the cluster goes first.
      false;

  bool has_limits() const { return !max_resources.empty() || max_applications; }
  auto operator<=>(const UsageLimit&) const = default;
};

// The usage limits that apply to one workload, and the application that it belongs to.
struct UsageLimits {
  std::vector<UsageLimit> all = {};  // the widest scope first
  std::string application = {};

  auto operator<=>(const UsageLimits&) const = default;
};

// A PodDisruptionBudget: how many of the selected pods may be evicted.
struct DisruptionBudget {
  std::string ns;
  Selector pods = {};
  // The disruptions allowed, if the status reports them. Otherwise they are computed from `amount`,
  // which is a count or a percentage, and is either minAvailable or maxUnavailable.
  std::optional<int> allowed = {};
  int amount = 0;
  bool percent = false;
  bool is_min_available = false;
  bool operator==(const DisruptionBudget&) const = default;
};

}  // namespace muster
