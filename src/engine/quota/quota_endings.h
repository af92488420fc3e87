#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/quota/quota_forest.h"
#include "engine/quota/quota_usage.h"

namespace muster::engine {

// When quota is expected to come back. The totals for the times that were asked about are kept up
// to date, so that asking again costs the same however much work runs.
class QuotaEndings {
 public:
  using Usages = absl::btree_set<std::pair<Time, const QuotaUsage*>>;

  explicit QuotaEndings(const QuotaForest& quotas) : quotas_(quotas) {}

  // A sign of 1 adds the usage and -1 removes it. It must not count as ended.
  void count(const QuotaUsage& usage, int sign);
  // The usages that have a known end, in order of it. Those of one instant are in no particular
  // order.
  const Usages& all() const { return usages_; }

  // Has all usages count as ended whose end is at or before `time`; or none, without a time. Calls
  // `charge` with -1 for each that ends, and with 1 for each that comes back.
  void go_to(std::optional<Time> time, absl::FunctionRef<void(const QuotaUsage&, int)> charge);

  // What to give back, so that the cells of `charges` and their ancestors show their usage at
  // `time`. Some amounts may be negative. Guests are not expected to give anything back.
  std::vector<Charge> returned_by(Time time, UsageView view, const Charges& charges);
  // Drops the totals that were not asked for since the last call.
  void forget_unused();
  void forget_all() { totals_.clear(); }

 private:
  // Quota that one tree gets back. What comes back to a cell with no guarantee passes on to its
  // parent in full, so a thousand queues of one cohort add up to a single amount.
  class Total {
   public:
    void count(const QuotaForest& quotas, const Charges& charges, int sign);
    void append(const QuotaForest& quotas, const Charges& charges, int sign,
                std::vector<Charge>& returned) const;

    bool is_used = true;

   private:
    absl::flat_hash_map<CellId, Amount> passing_;   // by cell that passes it on
    absl::flat_hash_map<CellId, Amount> arriving_;  // by root cell, or cell with a guarantee
  };

  void count_ended(const QuotaUsage& usage, int sign);

  const QuotaForest& quotas_;
  Usages usages_;
  std::map<std::tuple<QueueId, UsageView, Time>, Total> totals_;  // by root
  std::optional<Time> ended_until_;
  absl::flat_hash_map<std::pair<QueueId, UsageView>, Total> ended_;
};

}  // namespace muster::engine
