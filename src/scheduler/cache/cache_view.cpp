#include "scheduler/cache/cache_view.h"

#include <string_view>

#include "scheduler/cache/controller_object_cache.h"
#include "scheduler/cache/devices/device_cache.h"
#include "scheduler/cache/history_tracker.h"
#include "scheduler/cache/node_cache.h"
#include "scheduler/cache/owner_cache.h"
#include "scheduler/cache/owner_index.h"
#include "scheduler/cache/owner_resolver.h"
#include "scheduler/cache/queue_cache.h"
#include "scheduler/cache/template_pod_builder.h"

namespace muster::cache {

const PodRecord* CacheView::pod(const std::string& key) const {
  const std::string_view whole = key;
  const size_t slash = whole.find('/');
  if (slash == std::string_view::npos) return nullptr;
  return parts_.pods->find(PodStore::Name(whole.substr(0, slash), whole.substr(slash + 1)));
}

std::vector<const PodRecord*> CacheView::pods_under(const WorkloadKey& owner) const {
  return parts_.owner_index->pods_under(owner);
}

bool CacheView::is_in_scope(const PodRecord& record) const {
  return parts_.settings->scope.covers(record.pod.metadata.ns);
}

const WorkloadEntry& CacheView::top_level_workload(const WorkloadEntry& entry) const {
  return *(entry.is_increment() ? &parts_.entries->at(entry.as_child->parent) : &entry);
}

const dialects::Job* CacheView::job_of(const dialects::Pod& pod) const {
  return parts_.entries->job_of(pod);
}

const WorkloadEntry* CacheView::owned_pod_group(const WorkloadEntry& owner) const {
  return parts_.owners->owned_groups().made_for(owner);
}

bool CacheView::lacks_controller(const dialects::PodGroup& group) const {
  return parts_.resolver->lacks_controller(group);
}

const HistoryStore& CacheView::history() const { return parts_.history->store(); }

const DryRunCache& CacheView::dry_run_cache() const { return parts_.templates->dry_runs(); }

const dialects::KueueQueues& CacheView::queues() const { return parts_.queues->kueue(); }

const dialects::QueueSources& CacheView::queue_sources() const { return parts_.queues->sources(); }

const std::map<std::string, std::set<WorkloadId>>& CacheView::workloads_by_queue() const {
  return parts_.queues->workloads_by_queue();
}

const NodeHealth& CacheView::node_health() const { return parts_.nodes->health(); }

const ScalingObjects& CacheView::scaling_objects() const { return parts_.nodes->scaling_objects(); }

const DeviceInventory& CacheView::device_inventory() const { return parts_.devices->inventory(); }

const ResourceClaimCache& CacheView::resource_claims() const {
  return parts_.devices->resource_claims();
}

const VolumeClaimCache& CacheView::volume_claims() const { return parts_.devices->volume_claims(); }

std::vector<std::string> CacheView::devices_of(const PodRecord& record) const {
  return parts_.devices->device_names_of(record);
}

double CacheView::accelerators_of(const PodRecord& record) const {
  return parts_.devices->accelerators_of(record);
}

const ControllerObjects& CacheView::controller_objects() const {
  return parts_.controller_objects->objects();
}

}  // namespace muster::cache
