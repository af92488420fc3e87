#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/quota/accounts.h"
#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"

namespace muster::engine {

// All that one workload is charged.
struct Holding {
  Charges charges = {};
  bool present = false;
  bool future = false;
  std::string account = {};       // only where past usage counts
  std::vector<CapUse> caps = {};  // for all its pods that are still to be created
  bool operator==(const Holding&) const = default;
};

// The one record of quota, as the ledger is of room.
class Treasury {
 public:
  explicit Treasury(UsageSharing sharing) : accounts_(std::move(sharing)) {}

  // Every holding must have been given back.
  void set_queues(QueueForest forest);
  // What is left under the cap, by resource; none when the cap is gone.
  void set_cap(const std::string& name, std::map<std::string, Amount> headroom);

  void replace(Holding& held, Holding wanted);
  // Whether anything was given back, or a cap raised, since this was last asked.
  bool take_relief() { return std::exchange(relieved_, false); }

  std::optional<CapMiss> check_caps(const std::vector<CapUse>& each, int64_t pods) const;
  // Of any queue in the tree; 0 when none borrows.
  double highest_share(QueueId root);

  QuotaForest& quotas() { return quotas_; }
  const QuotaForest& quotas() const { return quotas_; }
  Accounts& accounts() { return accounts_; }

 private:
  void count(const Holding& holding, int sign);

  QuotaForest quotas_;
  Accounts accounts_;
  std::map<std::string, std::map<std::string, Amount>> headroom_;
  std::map<std::pair<std::string, std::string>, Amount> promised_;  // by cap and resource
  std::vector<double> highest_shares_;                              // by root; empty when stale
  bool relieved_ = false;
};

}  // namespace muster::engine
