#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>

#include "dialects/kueue/queues.h"
#include "scheduler/controllers/write.h"

namespace muster::service {

// Kueue's metrics for ClusterQueues and their workloads. They are taken from the statuses that
// Muster has written, so they agree with the objects. Safe to call on any thread.
class QueueMetrics {
 public:
  QueueMetrics();

  void count_done(const dialects::AnyWrite& action);
  void forget_deleted(const dialects::KueueQueues& book);
  std::vector<prometheus::MetricFamily> collect() const;

 private:
  void count(const dialects::SetWorkloadStatus& change);

  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& reserved_;
  prometheus::Family<prometheus::Counter>& admitted_;
  prometheus::Family<prometheus::Counter>& evicted_;
  prometheus::Family<prometheus::Histogram>& waits_;
  mutable std::mutex mutex_;
  std::map<std::string, dialects::QueueStatus> statuses_;
  uint64_t revision_ = 0;
};

}  // namespace muster::service
