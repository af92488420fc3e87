#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>

#include "engine/quota/decayed_usage.h"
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
  using Returns = absl::flat_hash_map<CellId, Amount>;
  using Endings = absl::btree_set<std::pair<Time, const QuotaUsage*>>;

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

  // Adds a usage, or removes it with a sign of -1, for a simulation of a later time. The caller
  // must undo this.
  void simulate(const QuotaUsage& usage, int sign);
  void count_resource_quotas(const QuotaUsage& usage, int sign);
  // The usages that have a known end, in order of it. Those of one instant are in no particular
  // order.
  const Endings& endings() const { return endings_; }
  // The quota that one tree will have got back by `time`. The result is cached and kept up to date
  // until `forget_returns`.
  const Returns& returned_by(QueueId root, Time time);
  void forget_returns() { returns_.clear(); }

  std::optional<LimitExceeded> check_resource_quotas(
      const std::vector<ResourceQuotaUse>& uses) const;
  // The highest fair share of any queue in the tree, or 0 if none borrows.
  double highest_share(QueueId root);
  // Increases when any usage changes in this queue's tree.
  uint64_t revision(QueueId queue) const { return revisions_[quotas_.root(queue)]; }

  QuotaForest& quotas() { return quotas_; }
  const QuotaForest& quotas() const { return quotas_; }
  DecayedUsage& decayed_usage() { return decayed_usage_; }
  const UsageLimitTracker& usage_limits() const { return usage_limits_; }

 private:
  void count(const QuotaUsage& usage, int sign);

  QuotaForest quotas_;
  DecayedUsage decayed_usage_;
  UsageLimitTracker usage_limits_;
  std::map<std::string, std::map<std::string, Amount>> headroom_;
  std::map<std::pair<std::string, std::string>, Amount> promised_;  // by ResourceQuota and resource
  std::vector<double> highest_shares_;                              // by root; empty when stale
  std::vector<uint64_t> revisions_;                                 // by root
  bool freed_ = false;
  Endings endings_;
  std::map<std::pair<QueueId, Time>, Returns> returns_;
};

}  // namespace muster::engine
