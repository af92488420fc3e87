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

// The one flavor of the trees that divide the cluster. No object can have this name.
inline constexpr std::string_view kAnyFlavor = "*";

// A kind of node that quota is given for.
struct Flavor {
  std::string name;
  Labels node_labels = {};
  std::vector<Taint> taints = {};            // that a pod must tolerate to get it
  std::vector<Toleration> tolerations = {};  // that a pod gains with it
  std::string topology = {};
  bool any_topology = false;
  CardSizes cards = {};  // on its nodes
  bool operator==(const Flavor&) const = default;
};

// What a queue, with all below it, may use of one resource of one flavor.
struct Quota {
  std::string flavor;
  std::string resource;
  Amount guaranteed = 0;  // never lent
  Amount nominal = 0;     // what is above this is borrowed
  Amount max = kUnlimited;
  bool operator==(const Quota&) const = default;
};

// Resources that a pod set must take from one flavor, and the flavors in order of preference.
struct ResourceGroup {
  std::vector<std::string> resources;
  std::vector<std::string> flavors;
  bool operator==(const ResourceGroup&) const = default;
};

// Whom a queue's work may evict.
struct PreemptionPolicy {
  enum class Scope { Never, LowerPriority, LowerOrNewer, NoHigher, Any };

  Scope within = Scope::Never;
  Scope borrowers = Scope::Never;
  // Work that must borrow may evict borrowers of lower priority, up to this one.
  std::optional<int32_t> while_borrowing = {};
  bool by_pod_priority = true;  // it evicts work with no queue whose PriorityClass is lower
  bool for_fairness = true;     // under fair sharing, also while it borrows
  Duration delay = {};          // that the work must have waited

  bool evicts_queued_work() const { return within != Scope::Never || borrowers != Scope::Never; }
  bool operator==(const PreemptionPolicy&) const = default;
};

// When the scan of flavors goes on past one that would do.
struct FlavorFungibility {
  bool past_borrowing = false;
  bool past_preemption = true;
  bool prefers_preemption = false;  // to borrowing
  bool operator==(const FlavorFungibility&) const = default;
};

// A node of the quota forest. Work waits only in leaves, and only they use the fields from
// `groups`.
struct Queue {
  std::string name;
  std::string parent = {};
  std::vector<Quota> quotas = {};
  double weight = 1;
  // Of a root with no quota of its own, whose queues share the cluster fairly. Only such a tree
  // uses the next three fields.
  bool divides_cluster = false;
  int32_t priority = 0;        // among its siblings, ahead of their shares
  bool adds_priority = false;  // that of its first workload counts too
  bool owns_unlisted = false;  // it never borrows a resource that it has no quota for
  bool fenced = false;         // its work evicts nothing outside it
  bool shielded = false;       // nothing outside it evicts its work

  std::vector<ResourceGroup> groups = {};
  bool strict = false;         // nobody passes the first in line
  bool by_past_usage = false;  // the account that has used least goes first
  PreemptionPolicy preemption = {};
  FlavorFungibility fungibility = {};
  bool ignores_uncovered = false;  // whatever the settings say
  bool covers_all = false;         // its first group takes every resource but `pods`
  NodeRules node_rules = {};       // that its pods gain
  bool operator==(const Queue&) const = default;
};

struct QueueForest {
  std::vector<Queue> queues = {};  // parents before their children
  std::vector<Flavor> flavors = {};
  bool operator==(const QueueForest&) const = default;
};

// An average of what was in use, in which the past fades.
struct PastUsage {
  std::map<std::string, double> amounts = {};
  Time as_of = {};
  bool operator==(const PastUsage&) const = default;
};

// The quota that one pod set was given.
struct PodSetAssignment {
  std::string pod_set;
  int pods = 0;
  Resources usage = {};                             // of all those pods
  std::map<std::string, std::string> flavors = {};  // by resource
  // For when only some of its pods are left.
  Amount usage_of(const std::string& resource, int64_t left) const {
    return left >= pods ? usage[resource] : usage[resource] / pods * left;
  }

  bool operator==(const PodSetAssignment&) const = default;
};

struct Admission {
  std::string queue;
  std::vector<PodSetAssignment> pod_sets = {};
  Time since = {};

  const PodSetAssignment* find(const std::string& pod_set) const;
  bool operator==(const Admission&) const = default;
};

// What each pod that is still to be created will take of a limit that the world enforces.
struct ResourceQuotaUse {
  std::string name;
  Resources amounts;
  std::string pod_set = {};  // empty for all
  auto operator<=>(const ResourceQuotaUse&) const = default;
};

// What some work holds together, across queues: a user's, say, or an application's.
struct UsageLimit {
  std::string name;  // as a message would say it
  std::map<std::string, Amount> max_resources = {};
  std::optional<int> max_applications = {};
  bool orders_by_share =
      false;  // within the queue, the tab with the smallest part of the cluster goes first

  bool has_limits() const { return !max_resources.empty() || max_applications; }
  auto operator<=>(const UsageLimit&) const = default;
};

struct UsageLimits {
  std::vector<UsageLimit> all = {};  // the widest first
  std::string application = {};

  auto operator<=>(const UsageLimits&) const = default;
};

// How many of some pods their owner can spare.
struct DisruptionBudget {
  std::string ns;
  Selector pods = {};
  // As the world has counted. Failing that, a number or a percentage that must stay, or may go.
  std::optional<int> allowed = {};
  int amount = 0;
  bool percent = false;
  bool is_min_available = false;
  bool operator==(const DisruptionBudget&) const = default;
};

}  // namespace muster
