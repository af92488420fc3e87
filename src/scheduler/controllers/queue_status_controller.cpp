#include "scheduler/controllers/queue_status_controller.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;
using dialects::InactiveReason;
using dialects::QueueStatus;
using Kind = dialects::SetQueueStatus::Kind;

// A review reads every queued workload, and must stay a small part of the engine's time.
constexpr size_t kWorkloadsPerSecond = 10'000;
constexpr Duration kQueueStatusPause = 5s;

void add_usage(const Admission& admission, const std::map<std::string, int>& reclaimable,
               bool is_admitted, QueueStatus& status) {
  for (const PodSetAssignment& pod_set_assignment : admission.pod_sets) {
    const auto done = reclaimable.find(pod_set_assignment.pod_set);
    const int returned =
        done == reclaimable.end() ? 0 : std::min(done->second, pod_set_assignment.pods);
    for (QueueStatus::Use& use : status.uses) {
      const auto usage_of = [&](const std::string& resource) {
        const auto flavor = pod_set_assignment.flavors.find(resource);
        const bool is_its =
            flavor != pod_set_assignment.flavors.end() && flavor->second == use.flavor;
        return is_its ? pod_set_assignment.usage_of(resource, pod_set_assignment.pods - returned)
                      : 0;
      };
      const Amount amount = use.scale() * usage_of(use.resource) +
                            (use.resource == kGpu ? usage_of(std::string(kGpuThousandths)) : 0);
      use.reserved += amount;
      use.admitted += is_admitted ? amount : 0;
    }
  }
}

void count(const dialects::KueueWorkload& record, QueueStatus& status) {
  ++status.reserving;
  status.admitted += record.admitted() ? 1 : 0;
  add_usage(*record.status.admission, record.status.reclaimable, record.admitted(), status);
}

std::optional<dialects::InactiveReason> fault_of(const dialects::LocalQueue& queue,
                                                 const dialects::KueueQueues& book) {
  const std::string& name = queue.spec.cluster_queue;
  if (!queue.error.empty()) return dialects::InactiveReason{"Invalid", queue.error};
  if (queue.spec.stop != dialects::StopPolicy::None)
    return dialects::InactiveReason{"Stopped", "it is stopped"};
  if (!book.cluster_queues.contains(name)) {
    return dialects::InactiveReason{"ClusterQueueDoesNotExist",
                                    fmt::format("the ClusterQueue {} does not exist", name)};
  }
  const dialects::InactiveReason* inactive_reason = book.inactive_reason(name);
  if (!inactive_reason) return std::nullopt;
  return dialects::InactiveReason{
      "ClusterQueueIsInactive",
      fmt::format("the ClusterQueue {} is inactive: {}", name, inactive_reason->message)};
}

}  // namespace

void QueueStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  const uint64_t revision = cache_.queues().revision();
  const bool has_queues =
      !cache_.queues().local_queues.empty() || !cache_.queues().cluster_queues.empty();
  if (std::exchange(revision_, revision) != revision || (has_queues && !changes.touched.empty())) {
    due_ = std::min(due_, now + std::max<Duration>(interval_, 1s));
  }
}

std::optional<Write> QueueStatusController::next_write(Time now) {
  if (writes_.empty() && due_ <= now) review(now);
  return pop_write(writes_);
}

void QueueStatusController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  written_.erase(dialects::object_of(write.any_write).uid);
  due_ = std::min(due_, now + kQueueStatusPause);
}

void QueueStatusController::review(Time now) {
  const dialects::KueueQueues& book = cache_.queues();
  due_ = kNever;
  before_ = std::exchange(written_, {});
  Statuses cluster_queues;
  Statuses local_queues;
  for (const auto& [name, queue] : book.cluster_queues) cluster_queues[name] = blank_for(name);
  for (const auto& [key, queue] : book.local_queues)
    local_queues[key] = blank_for(queue.spec.cluster_queue);
  interval_ = 1s * (count_workloads(cluster_queues, local_queues) / kWorkloadsPerSecond);

  for (const auto& [name, queue] : book.cluster_queues) {
    if (queue.spec.is_elastic_quota || !book.is_in_scope(queue)) continue;
    cluster_queues[name].weighted_share = weighted_share(name);
    offer(queue, Kind::ClusterQueue, book.inactive_reason(name), cluster_queues[name], now);
  }
  for (const auto& [key, queue] : book.local_queues) {
    const dialects::ElasticQuota* quota = book.elastic_quota(queue.metadata.ns);
    if (quota && queue.metadata.name == dialects::kElasticQueue) {
      offer(quota->metadata, Kind::ElasticQuota, {.uses = local_queues[key].uses});
      continue;
    }
    const std::optional<dialects::InactiveReason> inactive_reason = fault_of(queue, book);
    add_past_usage(queue, local_queues[key], now);
    offer(queue, Kind::LocalQueue, inactive_reason ? &*inactive_reason : nullptr, local_queues[key],
          now);
  }
  for (const auto& [name, cohort] : book.cohorts) {
    if (!book.is_in_scope(cohort)) continue;
    const std::string full_name = dialects::KueueQueues::cohort_name(name);
    offer(cohort, Kind::Cohort, book.inactive_reason(full_name),
          {.weighted_share = weighted_share(full_name)}, now);
  }
  before_.clear();
}

QueueStatus QueueStatusController::blank_for(const std::string& cluster_queue) const {
  QueueStatus status;
  const auto queue = cache_.queues().cluster_queues.find(cluster_queue);
  if (queue == cache_.queues().cluster_queues.end() || !queue->second.error.empty()) return status;
  for (const dialects::FlavorQuota& flavor_quota : queue->second.spec.quota.quotas) {
    status.uses.push_back({flavor_quota.flavor, flavor_quota.resource, flavor_quota.nominal});
  }
  return status;
}

size_t QueueStatusController::count_workloads(Statuses& cluster_queues,
                                              Statuses& local_queues) const {
  size_t workloads = 0;
  for (const auto& [key, members] : cache_.workloads_by_queue()) {
    workloads += members.size();
    QueueStatus& local = local_queues[key];
    for (const WorkloadId id : members) {
      const dialects::KueueWorkload* record = cache_.workload(id)->kueue_workload;
      const Workload* workload = engine_.workload(id);
      if (!workload || !workload->queue_binding) continue;
      QueueStatus& cluster = cluster_queues[workload->queue_binding->queue];
      if (cache_.workload(id)->skips_kueue_workload) {
        const Admission* admission = engine_.admission(id);
        for (QueueStatus* status : {&local, &cluster}) {
          if (admission) add_usage(*admission, {}, true, *status);
        }
      } else if (record && record->status.admission) {
        count(*record, local);
        count(*record, cluster);
      } else if (!record || record->spec.active) {
        ++local.pending;
        ++cluster.pending;
      }
    }
  }
  return workloads;
}

std::optional<int64_t> QueueStatusController::weighted_share(const std::string& queue) const {
  if (!settings_.fair_sharing) return std::nullopt;
  const engine::QueueId id = engine_.quotas().find(queue);
  const double thousandths =
      id == engine::kNone ? 0 : std::ceil(1000 * engine_.quotas().share(id) - 1e-9);
  return thousandths < 1e18 ? static_cast<int64_t>(thousandths) : INT64_MAX;
}

void QueueStatusController::add_past_usage(const dialects::LocalQueue& queue, QueueStatus& status,
                                           Time now) {
  const auto cluster = cache_.queues().cluster_queues.find(queue.spec.cluster_queue);
  if (cluster == cache_.queues().cluster_queues.end() || !cluster->second.spec.by_past_usage)
    return;
  const auto before = before_.find(queue.metadata.uid);
  if (before != before_.end()) status.past_usage = before->second.past_usage;
  const Duration interval = settings_.usage_sharing.interval;
  due_ = std::min(due_, now + interval);
  if (status.past_usage && now < status.past_usage->as_of + interval) return;
  PastUsage latest = engine_.decayed_usage().past_usage(queue.metadata.key(), now);
  for (auto& [resource, units] : latest.amounts) units = std::round(1000 * units) / 1000;
  if (!status.past_usage || latest.amounts != status.past_usage->amounts)
    status.past_usage = latest;
}

// It goes by what it wrote last, since a CRD that somebody else installed may drop some of that.
template <typename Object>
void QueueStatusController::offer(const Object& queue, Kind kind,
                                  const dialects::InactiveReason* inactive_reason,
                                  QueueStatus status, Time now) {
  const auto before = before_.find(queue.metadata.uid);
  status.conditions = before == before_.end() ? queue.conditions : before->second.conditions;
  status.conditions.set(
      {"Active", !inactive_reason, inactive_reason ? inactive_reason->reason : "Ready",
       inactive_reason ? inactive_reason->message : "it can admit workloads", now});
  if (const auto& fields = queue.ignored_fields; !fields.empty()) {
    status.conditions.set(
        {"FieldsIgnored", true, "NotHonoured",
         fmt::format("Muster does not honour spec.{}", fmt::join(fields, ", spec.")), now});
  } else if (status.conditions.find("FieldsIgnored")) {
    status.conditions.set({"FieldsIgnored", false, "AllHonoured", "", now});
  }
  offer(queue.metadata, kind, std::move(status));
}

void QueueStatusController::offer(const dialects::ObjectMeta& object, Kind kind,
                                  QueueStatus status) {
  const auto before = before_.find(object.uid);
  if (before == before_.end() || before->second != status)
    writes_.push_back({object, kind, status});
  written_[object.uid] = std::move(status);
}

}  // namespace muster::controllers
