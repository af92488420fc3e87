#include "scheduler/cache/controller_object_cache.h"

#include <map>
#include <utility>

#include "dialects/core/pod_mutation.h"
#include "model/overloaded.h"

namespace muster::cache {
namespace {

template <typename Kind>
void set_or_erase(std::map<std::string, Kind>& objects, const Kind& object, bool exists) {
  if (exists) {
    objects.insert_or_assign(object.metadata.key(), object);
  } else {
    objects.erase(object.metadata.key());
  }
}

}  // namespace

void ControllerObjectCache::set(const dialects::Object& object, bool exists) {
  using namespace dialects;
  const auto update = [&](auto& objects, const auto& one) {
    set_or_erase(objects, one, exists);
    others_changed_ = true;
  };
  std::visit(Overloaded{
                 [&](const volcano::VolcanoCommand& one) { update(objects_.commands, one); },
                 [&](const volcano::JobTemplate& one) { update(objects_.job_templates, one); },
                 [&](const volcano::JobFlow& one) { update(objects_.job_flows, one); },
                 [&](const MultiKueueCluster& one) { update(objects_.multikueue_clusters, one); },
                 [&](const MultiKueueConfig& one) { update(objects_.multikueue_configs, one); },
                 [&](const volcano::VolcanoCronJob& one) {
                   set_or_erase(objects_.cron_jobs, one, exists);
                   changed_cron_jobs_.push_back(one.metadata.key());
                 },
                 [](const auto& /*other*/) {},
             },
             object);
}

void ControllerObjectCache::set_placeholder(const dialects::Pod& pod) {
  objects_.placeholders[pod.metadata.key()] = {pod.metadata,
                                               pod.condition->reason == "Unschedulable",
                                               dialects::has_extended_tolerations(pod.spec)};
  placeholders_changed_ = true;
}

// This runs for every pod event, so it builds no key unless there are placeholders.
void ControllerObjectCache::remove_placeholder(const dialects::ObjectMeta& pod) {
  placeholders_changed_ |=
      !objects_.placeholders.empty() && objects_.placeholders.erase(pod.key()) > 0;
}

void ControllerObjectCache::take_changes(CacheChanges& changes) {
  changes.controller_objects = std::exchange(others_changed_, false);
  changes.cron_jobs = std::exchange(changed_cron_jobs_, {});
  changes.placeholders = std::exchange(placeholders_changed_, false);
}

}  // namespace muster::cache
