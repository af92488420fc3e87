#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include <absl/container/btree_set.h>

#include "engine/quota/decayed_usage.h"
#include "engine/quota/quota_endings.h"
#include "engine/quota/quota_forest.h"
#include "engine/quota/quota_usage.h"
#include "engine/quota/usage_limit_tracker.h"
#include "engine/refusal.h"
#include "model/workload.h"

namespace muster::engine {

// The only record of quota usage, as the Ledger is of node capacity. It covers queues, usage
// limits, decayed usage and Kubernetes ResourceQuotas.
class QuotaTracker {
 public:
  explicit QuotaTracker(UsageSharingSettings sharing) : decayed_usage_(std::move(sharing)) {}

  // Every QuotaUsage must have been given back first.
  void set_queues(QueueForest forest, bool shares_fairly);
  void set_capacity(std::map<std::string, double> capacity);
  // Sets what is left of a ResourceQuota, by resource. An empty map removes it.
  void set_resource_quota(const std::string& name, std::map<std::string, Amount> headroom);

  // Gives back `held`, and charges `wanted` in its place. `held` must keep its address while it is
  // charged.
  void replace(QuotaUsage& held, QuotaUsage wanted);
  // Whether any quota was given back, or a ResourceQuota gained headroom, since the last call.
  bool take_freed() { return std::exchange(freed_, false); }

  // The queues whose usage has changed since the last call.
  absl::btree_set<QueueId> take_changed_queues() { return std::exchange(changed_queues_, {}); }

  // Adds a usage, or removes it with a sign of -1, for a simulation of a later time. The caller
  // must undo this.
  void simulate(const QuotaUsage& usage, int sign);
  void count_resource_quotas(const QuotaUsage& usage, int sign);
  const QuotaEndings::Usages& endings() const { return endings_.all(); }
  // Gives back the usages that end by `time`, and charges the others. The caller must undo this, by
  // a call with no time. Returns how many usages changed.
  int64_t go_to(std::optional<Time> time);
  // Whether the charges will fit at `time`, after the work that ends by then.
  bool will_fit(const Charges& charges, Time time, UsageView view);
  // Frees what `will_fit` has cached for times that were not asked about since the last call.
  void forget_unused_times() { endings_.forget_unused(); }

  std::optional<LimitExceeded> check_resource_quotas(
      const std::vector<ResourceQuotaUse>& uses) const;
  // The highest fair share of any queue in the tree, or 0 if none borrows.
  double highest_share(QueueId root) const;
  // The tree's queues that borrow, the highest share first.
  auto borrowers(QueueId root) const {
    return std::ranges::subrange(ordered_shares_.lower_bound({root, 0, 0}),
                                 ordered_shares_.lower_bound({root + 1, 0, 0})) |
           std::views::reverse | std::views::elements<2>;
  }
  // Increases when any usage changes in this queue's tree.
  uint64_t revision(QueueId queue) const { return revisions_[quotas_.root(queue)]; }

  QuotaForest& quotas() { return quotas_; }
  const QuotaForest& quotas() const { return quotas_; }
  DecayedUsage& decayed_usage() { return decayed_usage_; }
  const UsageLimitTracker& usage_limits() const { return usage_limits_; }

 private:
  void count(const QuotaUsage& usage, int sign);
  void charge(const QuotaUsage& usage, int sign);
  void update_share(QueueId queue);

  QuotaForest quotas_;
  DecayedUsage decayed_usage_;
  UsageLimitTracker usage_limits_;
  std::map<std::string, std::map<std::string, Amount>> headroom_;
  std::map<std::pair<std::string, std::string>, Amount> promised_;  // by ResourceQuota and resource
  // Each queue's fair share outside any simulation, and those above zero by their tree's root.
  std::vector<double> shares_;
  absl::btree_set<std::tuple<QueueId, double, QueueId>> ordered_shares_;
  absl::btree_set<QueueId> changed_queues_;
  std::vector<uint64_t> revisions_;  // by root
  bool freed_ = false;
  QuotaEndings endings_{quotas_};
};

}  // namespace muster::engine
