#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include "engine/quota/decayed_usage.h"
#include "engine/quota/quota_forest.h"
#include "engine/quota/usage_limit_tracker.h"
#include "engine/refusal.h"
#include "model/workload.h"

namespace muster::engine {

// All that one workload is charged.
struct QuotaUsage {
  Charges charges = {};
  bool is_current = false;
  bool is_after_preemption = false;
  std::string account = {};  // only where past usage counts
  std::vector<ResourceQuotaUse> resource_quotas =
      {};  // for all its pods that are still to be created
  Time ends = kNever;
  UsageLimits usage_limits = {};
  bool operator==(const QuotaUsage&) const = default;
};

// What the vacancies that count will take of each cap, together, once they have pods.
std::vector<ResourceQuotaUse> pending_resource_quota_use(
    const Workload& workload, absl::FunctionRef<bool(const Member&)> counts);

// The one record of quota, as the ledger is of room.
class QuotaTracker {
 public:
  using Returns = absl::flat_hash_map<CellId, Amount>;
  using Endings = absl::btree_set<std::pair<Time, const QuotaUsage*>>;

  explicit QuotaTracker(UsageSharingSettings sharing) : decayed_usage_(std::move(sharing)) {}

  // Every holding must have been given back.
  void set_queues(QueueForest forest, bool shares_fairly);
  void set_capacity(std::map<std::string, double> capacity);
  // What is left under the cap, by resource; none when the cap is gone.
  void set_resource_quota(const std::string& name, std::map<std::string, Amount> headroom);

  void replace(QuotaUsage& held, QuotaUsage wanted);
  // Whether anything was given back, or a cap raised, since this was last asked.
  bool take_freed() { return std::exchange(freed_, false); }

  // Counts a holding, or with a sign of -1 leaves it out, for a look at a later time.
  void simulate(const QuotaUsage& usage, int sign);
  void count_resource_quotas(const QuotaUsage& usage, int sign);
  // The holdings that have a known end. Those of one instant are in no particular order.
  const Endings& endings() const { return endings_; }
  // What one tree will have been given back by then. It is kept up to date until it is forgotten.
  const Returns& returned_by(QueueId root, Time time);
  void forget_returns() { returns_.clear(); }

  std::optional<LimitExceeded> check_resource_quotas(
      const std::vector<ResourceQuotaUse>& usages) const;
  // Of any queue in the tree; 0 when none borrows.
  double highest_share(QueueId root);
  // Goes up when any use changes in the tree of this queue.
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
  std::map<std::pair<std::string, std::string>, Amount> promised_;  // by cap and resource
  std::vector<double> highest_shares_;                              // by root; empty when stale
  std::vector<uint64_t> revisions_;                                 // by root
  bool freed_ = false;
  Endings endings_;
  std::map<std::pair<QueueId, Time>, Returns> returns_;
};

}  // namespace muster::engine
