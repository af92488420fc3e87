#pragma once

#include "dialects/catalog.h"
#include "dialects/kueue/queues.h"
#include "scheduler/cache/devices/device_cache.h"
#include "scheduler/cache/dry_run_cache.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/pod_defaults.h"
#include "scheduler/cache/pod_profile_builder.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Builds *template pods*: an owner's pods as they will be once they are created, with the API
// server's defaults and the webhooks' changes. A suspended owner has no pods, so it is admitted and
// placed on the strength of these.
class TemplatePodBuilder {
 public:
  TemplatePodBuilder(const Settings& settings, const dialects::KueueQueues& queues,
                     DeviceCache& devices, PodProfileBuilder& profiles, Interner& interner)
      : queues_(queues),
        devices_(devices),
        profiles_(profiles),
        interner_(interner),
        defaults_(settings) {}

  // Takes PriorityClasses, RuntimeClasses and LimitRanges. Returns whether the object was one, and
  // so may have changed any template pod.
  bool set_defaults(const dialects::Object& object, bool exists);

  // Rebuilds or drops `entry.template_pod`, which only a queued batch Job has.
  void update_job_template(WorkloadEntry& entry);
  // Rebuilds the template pod of each role in `entry.gang_state`.
  void update_role_templates(WorkloadEntry& entry);
  // Call this before a template pod is destroyed.
  void release(PodRecord& template_pod) { devices_.remove_user(template_pod); }

  const PodDefaults& defaults() const { return defaults_; }
  DryRunCache& dry_runs() { return dry_runs_; }
  const DryRunCache& dry_runs() const { return dry_runs_; }

 private:
  void build(WorkloadEntry& entry, const dialects::Role& role, dialects::Pod pod,
             PodRecord& template_pod);
  void apply_dry_run(const WorkloadEntry& entry, const dialects::Role& role, dialects::Pod& pod);
  Labels likely_flavor_labels(const WorkloadEntry& entry, const PodShape& shape) const;

  const dialects::KueueQueues& queues_;
  DeviceCache& devices_;
  PodProfileBuilder& profiles_;
  Interner& interner_;
  PodDefaults defaults_;
  DryRunCache dry_runs_{defaults_};
};

}  // namespace muster::cache
