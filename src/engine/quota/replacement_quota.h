#pragma once

#include <memory>
#include <vector>

#include <absl/container/btree_map.h>

#include "engine/quota/quota_tracker.h"
#include "model/timer_queue.h"

namespace muster::engine {

// Keeps the quota of a service's deleted replicas until their replacements exist. Without this,
// pending workloads would take a replica's quota in each step of a rolling update.
class ReplacementQuota {
 public:
  explicit ReplacementQuota(QuotaTracker& quota_tracker) : quota_tracker_(quota_tracker) {}

  // Sets how many replicas the service is about to replace. Quota is kept for no more than that.
  void set_replacements(WorkloadId service, size_t replicas, Time now);
  // Takes over a usage that is still charged, if the service has a replacement without kept quota.
  void keep(WorkloadId service, std::unique_ptr<QuotaUsage>& usage, Duration grace_period);
  void release_due(Time now);
  Time next_deadline() const { return ends_.next_deadline(); }

 private:
  struct Service {
    size_t replacements = 0;
    Time seen = {};
    std::vector<std::unique_ptr<QuotaUsage>> usages = {};
  };

  void release_beyond(Service& service, size_t count);

  QuotaTracker& quota_tracker_;
  absl::btree_map<WorkloadId, Service> services_;
  TimerQueue<WorkloadId> ends_;
};

}  // namespace muster::engine
