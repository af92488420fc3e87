#include "service/queue_metrics.h"

#include <prometheus/gauge.h>

namespace muster::service {
namespace {

prometheus::Family<prometheus::Counter>& total(prometheus::Registry& registry,
                                               const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

void add_gauges(const std::string& queue, const dialects::QueueStatus& status,
                prometheus::Registry& registry) {
  const auto set = [&](const char* name, const char* help, prometheus::Labels labels, auto value) {
    labels["cluster_queue"] = queue;
    prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(
        static_cast<double>(value));
  };
  const bool is_active = status.conditions.is_true("Active");
  set("kueue_pending_workloads", "Workloads without quota.",
      {{"status", is_active ? "active" : "inadmissible"}}, status.pending);
  set("kueue_reserving_active_workloads", "Workloads that hold quota.", {}, status.reserving);
  set("kueue_admitted_active_workloads", "Workloads that are admitted.", {}, status.admitted);
  for (const bool active : {true, false}) {
    set("kueue_cluster_queue_status", "1 for the state that the queue is in.",
        {{"status", active ? "active" : "pending"}}, active == is_active ? 1 : 0);
  }
  if (status.weighted_share) {
    set("kueue_cluster_queue_weighted_share", "The share by which it is ranked, in thousandths.",
        {}, *status.weighted_share);
  }
  for (const dialects::QueueStatus::Use& use : status.uses) {
    const prometheus::Labels labels = {{"flavor", use.flavor}, {"resource", use.resource}};
    set("kueue_cluster_queue_nominal_quota", "Its own quota.", labels,
        to_units(use.resource, use.nominal));
    set("kueue_cluster_queue_resource_reservation", "Quota that its workloads hold.", labels,
        use.units(use.reserved));
    set("kueue_cluster_queue_resource_usage", "Quota that its admitted workloads hold.", labels,
        use.units(use.admitted));
  }
}

}  // namespace

QueueMetrics::QueueMetrics()
    : reserved_(
          total(registry_, "kueue_quota_reserved_workloads_total", "Times that quota was given.")),
      admitted_(total(registry_, "kueue_admitted_workloads_total", "Admissions.")),
      evicted_(total(registry_, "kueue_evicted_workloads_total", "Evictions, by reason.")),
      waits_(prometheus::BuildHistogram()
                 .Name("kueue_admission_wait_time_seconds")
                 .Help("From a Workload's creation, or its return to the queue, to its admission.")
                 .Register(registry_)) {}

void QueueMetrics::count_done(const dialects::AnyWrite& action) {
  if (const auto* change = std::get_if<dialects::SetWorkloadStatus>(&action)) return count(*change);
  const auto* change = std::get_if<dialects::SetQueueStatus>(&action);
  if (!change || change->kind != dialects::SetQueueStatus::Kind::ClusterQueue) return;
  const std::scoped_lock lock(mutex_);
  statuses_[change->object.name] = change->status;
}

void QueueMetrics::count(const dialects::SetWorkloadStatus& change) {
  if (!change.status.admission) return;
  const dialects::Conditions& conditions = change.status.conditions;
  for (const std::string& type : change.conditions_made_true) {
    prometheus::Labels labels = {{"cluster_queue", change.status.admission->queue}};
    if (type == "QuotaReserved") {
      reserved_.Add(labels).Increment();
    } else if (type == "Evicted") {
      labels["reason"] = conditions.reason(type);
      evicted_.Add(labels).Increment();
    } else if (type == "Admitted") {
      admitted_.Add(labels).Increment();
      const dialects::Condition* requeued = conditions.find("Requeued");
      const Duration wait =
          conditions.find(type)->since - (requeued ? requeued->since : change.object.created);
      waits_
          .Add(labels, prometheus::Histogram::BucketBoundaries{1, 5, 20, 60, 300, 1200, 3600,
                                                               14'400, 86'400})
          .Observe(std::chrono::duration<double>(wait).count());
    }
  }
}

void QueueMetrics::forget_deleted(const dialects::KueueQueues& book) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(revision_, book.revision()) == book.revision()) return;
  std::erase_if(statuses_,
                [&](const auto& entry) { return !book.cluster_queues.contains(entry.first); });
}

// The gauges are rebuilt for each scrape, so that no series outlives its queue or its flavor.
std::vector<prometheus::MetricFamily> QueueMetrics::collect() const {
  std::unique_lock lock(mutex_);
  const std::map<std::string, dialects::QueueStatus> statuses = statuses_;
  lock.unlock();
  prometheus::Registry gauges;
  for (const auto& [queue, status] : statuses) add_gauges(queue, status, gauges);
  std::vector<prometheus::MetricFamily> all = registry_.Collect();
  std::ranges::move(gauges.Collect(), std::back_inserter(all));
  return all;
}

}  // namespace muster::service
