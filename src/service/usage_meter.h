#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <prometheus/metric_family.h>

#include "engine/engine.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/controllers/write.h"

namespace muster::service {

inline constexpr std::string_view kUsageMetric = "muster_accelerator_seconds_total";

// Counts accelerator-seconds by queue, namespace and user. `collect` is safe on any thread; all
// other methods must be called on the scheduler's thread.
//
// The label `since` holds the time at which a series started from zero. A series is therefore never
// reset, and a reader can count the usage from before the first scrape.
class UsageMeter {
 public:
  static constexpr Duration kInterval = std::chrono::seconds(5);
  static constexpr Duration kLongestIdle = std::chrono::hours(1);
  // User names are not validated, so the users beyond this many accounts are counted together.
  static constexpr size_t kMostAccounts = 5000;

  // The leader calls this on each turn. Pods that run now are assumed to have run since the last
  // sample.
  void sample(const cache::CacheView& cache, const engine::Engine& engine, Time now);
  // An evicted pod may be gone before the API server answers, so its lost work is measured when the
  // write is sent, and counted when the outcome arrives.
  void on_write_sent(const controllers::Write& write, const cache::CacheView& cache,
                     const engine::Engine& engine, Time now);
  void on_outcome(const controllers::Write& write, const controllers::Outcome& outcome, Time now);

  std::vector<prometheus::MetricFamily> collect() const;

 private:
  struct AccountKey {
    std::string queue;
    std::string ns;
    std::string user;
    auto operator<=>(const AccountKey&) const = default;
  };

  struct Account {
    Time since;
    Time last_used = {};
    double owned = 0;
    double borrowed = 0;
    double lost = 0;
  };

  static AccountKey key_of(const cache::WorkloadEntry& entry, const cache::CacheView& cache,
                           const engine::Engine& engine);
  Account& account_of(AccountKey key, Time now);

  Time sampled_at_ = kNever;
  std::map<std::string, std::pair<AccountKey, double>> losses_;  // evictions in flight, by pod uid
  mutable std::mutex mutex_;
  std::map<AccountKey, Account> accounts_;
};

}  // namespace muster::service
