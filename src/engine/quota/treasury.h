#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include "engine/quota/accounts.h"
#include "engine/quota/quota_forest.h"
#include "engine/quota/tab_book.h"
#include "engine/refusal.h"
#include "model/workload.h"

namespace muster::engine {

// All that one workload is charged.
struct Holding {
  Charges charges = {};
  bool present = false;
  bool future = false;
  std::string account = {};       // only where past usage counts
  std::vector<CapUse> caps = {};  // for all its pods that are still to be created
  Time ends = kNever;
  Tabs tabs = {};
  bool operator==(const Holding&) const = default;
};

// What the vacancies that count will take of each cap, together, once they have pods.
std::vector<CapUse> caps_to_come(const Workload& workload,
                                 absl::FunctionRef<bool(const Member&)> counts);

// The one record of quota, as the ledger is of room.
class Treasury {
 public:
  using Returns = absl::flat_hash_map<CellId, Amount>;
  using Endings = absl::btree_set<std::pair<Time, const Holding*>>;

  explicit Treasury(UsageSharing sharing) : accounts_(std::move(sharing)) {}

  // Every holding must have been given back.
  void set_queues(QueueForest forest, bool shares_fairly);
  void set_capacity(std::map<std::string, double> capacity);
  // What is left under the cap, by resource; none when the cap is gone.
  void set_cap(const std::string& name, std::map<std::string, Amount> headroom);

  void replace(Holding& held, Holding wanted);
  // Whether anything was given back, or a cap raised, since this was last asked.
  bool take_relief() { return std::exchange(relieved_, false); }

  // Counts a holding, or with a sign of -1 leaves it out, for a look at a later time.
  void suppose(const Holding& holding, int sign);
  void count_caps(const Holding& holding, int sign);
  // The holdings that have a known end. Those of one instant are in no particular order.
  const Endings& endings() const { return endings_; }
  // What one tree will have been given back by then. It is kept up to date until it is forgotten.
  const Returns& returned_by(QueueId root, Time time);
  void forget_returns() { returns_.clear(); }

  std::optional<CapMiss> check_caps(const std::vector<CapUse>& uses) const;
  // Of any queue in the tree; 0 when none borrows.
  double highest_share(QueueId root);
  // Goes up when any use changes in the tree of this queue.
  uint64_t revision(QueueId queue) const { return revisions_[quotas_.root(queue)]; }

  QuotaForest& quotas() { return quotas_; }
  const QuotaForest& quotas() const { return quotas_; }
  Accounts& accounts() { return accounts_; }
  const TabBook& tabs() const { return tabs_; }

 private:
  void count(const Holding& holding, int sign);

  QuotaForest quotas_;
  Accounts accounts_;
  TabBook tabs_;
  std::map<std::string, std::map<std::string, Amount>> headroom_;
  std::map<std::pair<std::string, std::string>, Amount> promised_;  // by cap and resource
  std::vector<double> highest_shares_;                              // by root; empty when stale
  std::vector<uint64_t> revisions_;                                 // by root
  bool relieved_ = false;
  Endings endings_;
  std::map<std::pair<QueueId, Time>, Returns> returns_;
};

}  // namespace muster::engine
