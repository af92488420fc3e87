#include "scheduler/controllers/queue_status_controller.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;
using dialects::InactiveReason;
using dialects::QueueStatus;

// A sync reads every queued workload, and must stay a small part of the engine thread's time.
constexpr size_t kWorkloadsPerSecondOfDelay = 10'000;
constexpr Duration kQueueStatusRetryDelay = 5s;

// A status that lists the ClusterQueue's quotas, with nothing in use.
QueueStatus empty_queue_status(const std::string& cluster_queue,
                               const dialects::KueueQueues& queues) {
  QueueStatus status;
  const auto queue = queues.cluster_queues.find(cluster_queue);
  if (queue == queues.cluster_queues.end() || !queue->second.error.empty()) return status;
  for (const dialects::FlavorQuota& quota : queue->second.spec.quota.quotas)
    status.uses.push_back({quota.flavor, quota.resource, quota.nominal});
  return status;
}

// A charge and a status count in the same scale, which is thousandths for GPUs.
void add_charges(const engine::Charges& charges, const engine::QuotaForest& quotas,
                 bool is_admitted, QueueStatus& status) {
  for (const auto& [cell, amount] : charges) {
    for (QueueStatus::Use& use : status.uses) {
      if (use.flavor != quotas.flavor_of(cell) || use.resource != quotas.resource_of(cell))
        continue;
      use.reserved += amount;
      use.admitted += is_admitted ? amount : 0;
    }
  }
}

// The counts are of Workload objects, so that they match what `kubectl get workloads` lists. An
// increment that has no Workload adds only its usage.
void count_in_queue(const cache::WorkloadEntry& entry, const engine::Engine& engine,
                    QueueStatus& status) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  if (entry.skips_kueue_workload) {
    add_charges(engine.charges(entry.id), engine.quotas(), /*is_admitted=*/true, status);
  } else if (workload && workload->status.admission) {
    ++status.reserving;
    status.admitted += workload->admitted() ? 1 : 0;
    add_charges(engine.charges(entry.id), engine.quotas(), workload->admitted(), status);
  } else if (!workload || workload->spec.active) {
    ++status.pending;
  }
}

std::optional<InactiveReason> why_inactive(const dialects::LocalQueue& queue,
                                           const dialects::KueueQueues& queues) {
  const std::string& name = queue.spec.cluster_queue;
  if (!queue.error.empty()) return dialects::InactiveReason{"Invalid", queue.error};
  if (queue.spec.stop != dialects::StopPolicy::None)
    return InactiveReason{"Stopped", "it is stopped"};
  if (!queues.cluster_queues.contains(name)) {
    return InactiveReason{"ClusterQueueDoesNotExist",
                          fmt::format("the ClusterQueue {} does not exist", name)};
  }
  const InactiveReason* inactive = queues.inactive_reason(name);
  if (!inactive) return std::nullopt;
  return InactiveReason{"ClusterQueueIsInactive", fmt::format("the ClusterQueue {} is inactive: {}",
                                                              name, inactive->message)};
}

}  // namespace

void QueueStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  const dialects::KueueQueues& queues = cache_.queues();
  const bool queues_changed =
      std::exchange(queues_revision_, queues.revision()) != queues.revision();
  const bool has_queues = !queues.local_queues.empty() || !queues.cluster_queues.empty();
  if (queues_changed || (has_queues && !changes.touched.empty()))
    timer_.request_at(now + std::max<Duration>(sync_delay_, 1s));
}

std::optional<Write> QueueStatusController::next_write(Time now) {
  if (writes_.empty() && timer_.take_due(now)) sync(now);
  return pop_write(writes_);
}

void QueueStatusController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  written_.erase(object_of(write.action).uid);
  timer_.request_at(now + kQueueStatusRetryDelay);
}

void QueueStatusController::sync(Time now) {
  using Kind = dialects::SetQueueStatus::Kind;
  const dialects::KueueQueues& queues = cache_.queues();
  previous_ = std::exchange(written_, {});
  Statuses cluster_queues;
  Statuses local_queues;
  for (const auto& [name, queue] : queues.cluster_queues)
    cluster_queues[name] = empty_queue_status(name, queues);
  for (const auto& [key, queue] : queues.local_queues)
    local_queues[key] = empty_queue_status(queue.spec.cluster_queue, queues);
  sync_delay_ = 1s * (count_workloads(cluster_queues, local_queues) / kWorkloadsPerSecondOfDelay);

  for (const auto& [name, queue] : queues.cluster_queues) {
    if (queue.spec.is_elastic_quota || !queues.is_in_scope(queue)) continue;
    QueueStatus& status = cluster_queues[name];
    status.conditions = conditions_of(queue, queues.inactive_reason(name), now);
    status.weighted_share = weighted_share(name);
    write_if_changed(queue.metadata, Kind::ClusterQueue, std::move(status));
  }
  for (const auto& [key, queue] : queues.local_queues) {
    QueueStatus& status = local_queues[key];
    const dialects::ElasticQuota* quota = queues.elastic_quota(queue.metadata.ns);
    if (quota && queue.metadata.name == dialects::kElasticQueue) {
      write_if_changed(quota->metadata, Kind::ElasticQuota, {.uses = std::move(status.uses)});
      continue;
    }
    const std::optional<InactiveReason> inactive = why_inactive(queue, queues);
    status.conditions = conditions_of(queue, inactive ? &*inactive : nullptr, now);
    add_past_usage(queue, status, now);
    write_if_changed(queue.metadata, Kind::LocalQueue, std::move(status));
  }
  for (const auto& [name, cohort] : queues.cohorts) {
    if (!queues.is_in_scope(cohort)) continue;
    const std::string forest_name = dialects::KueueQueues::cohort_name(name);
    write_if_changed(cohort.metadata, Kind::Cohort,
                     {.conditions = conditions_of(cohort, queues.inactive_reason(forest_name), now),
                      .weighted_share = weighted_share(forest_name)});
  }
  previous_.clear();
}

// Returns how many workloads it read.
size_t QueueStatusController::count_workloads(Statuses& cluster_queues,
                                              Statuses& local_queues) const {
  size_t workloads = 0;
  for (const auto& [key, ids] : cache_.workloads_by_queue()) {
    workloads += ids.size();
    QueueStatus& local_queue = local_queues[key];
    for (const WorkloadId id : ids) {
      const Workload* workload = engine_.workload(id);
      if (!workload || !workload->queue_binding) continue;
      const cache::WorkloadEntry& entry = *cache_.workload(id);
      count_in_queue(entry, engine_, local_queue);
      count_in_queue(entry, engine_, cluster_queues[workload->queue_binding->queue]);
    }
  }
  return workloads;
}

// In thousandths and rounded up, as Kueue reports it.
std::optional<int64_t> QueueStatusController::weighted_share(const std::string& queue) const {
  if (!settings_.fair_sharing) return std::nullopt;
  const engine::QueueId id = engine_.quotas().find(queue);
  const double thousandths =
      id == engine::kNone ? 0 : std::ceil(1000 * engine_.quotas().share(id) - 1e-9);
  return thousandths < 1e18 ? static_cast<int64_t>(thousandths) : INT64_MAX;
}

// Past usage decays all the time, so it is sampled at the configured interval.
void QueueStatusController::add_past_usage(const dialects::LocalQueue& queue, QueueStatus& status,
                                           Time now) {
  const auto cluster_queue = cache_.queues().cluster_queues.find(queue.spec.cluster_queue);
  if (cluster_queue == cache_.queues().cluster_queues.end() ||
      !cluster_queue->second.spec.by_past_usage)
    return;
  const auto previous = previous_.find(queue.metadata.uid);
  if (previous != previous_.end()) status.past_usage = previous->second.past_usage;
  const Duration interval = settings_.usage_sharing.interval;
  timer_.request_at(now + interval);
  if (status.past_usage && now < status.past_usage->as_of + interval) return;
  PastUsage latest = engine_.decayed_usage().past_usage(queue.metadata.key(), now);
  for (auto& [resource, units] : latest.amounts) units = std::round(1000 * units) / 1000;
  if (!status.past_usage || latest.amounts != status.past_usage->amounts)
    status.past_usage = latest;
}

template <typename Object>
dialects::Conditions QueueStatusController::conditions_of(const Object& queue,
                                                          const InactiveReason* inactive,
                                                          Time now) const {
  const auto previous = previous_.find(queue.metadata.uid);
  dialects::Conditions conditions =
      previous == previous_.end() ? queue.conditions : previous->second.conditions;
  conditions.set({"Active", !inactive, inactive ? inactive->reason : "Ready",
                  inactive ? inactive->message : "it can admit workloads", now});
  if (const auto& fields = queue.ignored_fields; !fields.empty()) {
    conditions.set({"FieldsIgnored", true, "NotHonoured",
                    fmt::format("Muster does not honour spec.{}", fmt::join(fields, ", spec.")),
                    now});
  } else if (conditions.find("FieldsIgnored")) {
    conditions.set({"FieldsIgnored", false, "AllHonoured", "", now});
  }
  return conditions;
}

void QueueStatusController::write_if_changed(const dialects::ObjectMeta& object,
                                             dialects::SetQueueStatus::Kind kind,
                                             QueueStatus status) {
  const auto previous = previous_.find(object.uid);
  if (previous == previous_.end() || previous->second != status)
    writes_.push_back({object, kind, status});
  written_[object.uid] = std::move(status);
}

}  // namespace muster::controllers
