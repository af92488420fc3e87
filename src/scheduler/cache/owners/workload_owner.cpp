#include "scheduler/cache/owners/workload_owner.h"

#include <algorithm>
#include <utility>

#include "scheduler/cache/owners/bare_pods_owner.h"
#include "scheduler/cache/owners/batch_job_owner.h"
#include "scheduler/cache/owners/framework_owner.h"
#include "scheduler/cache/owners/pod_group_owner.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

bool WorkloadOwner::is_suspendable() const {
  const dialects::OwnerObject* own = object();
  return own && own->suspendable;
}

bool WorkloadOwner::is_suspended() const { return is_suspendable() && object()->suspended; }

bool WorkloadOwner::names_scheduler(const Settings& settings) const {
  return std::ranges::any_of(roles(), [&](const dialects::Role& role) {
    return settings.is_own_scheduler_name(role.pods.common->scheduler);
  });
}

bool WorkloadOwner::names_another_scheduler(const Settings& settings) const {
  return std::ranges::any_of(roles(), [&](const dialects::Role& role) {
    return !settings.is_own_scheduler_name(role.pods.common->scheduler);
  });
}

bool WorkloadOwner::names_pod_group() const {
  return std::ranges::any_of(
      roles(), [](const dialects::Role& role) { return role.pods.common->link.has_value(); });
}

bool WorkloadOwner::defers_to_pod_group() const {
  return !roles().empty() && object()->queue_request.queue.empty() &&
         std::ranges::all_of(roles(), [](const dialects::Role& role) {
           return role.pods.common->link.has_value() || role.has_default_template;
         });
}

bool WorkloadOwner::starts_whole(const WorkloadEntry& entry) const {
  return entry.key->kind == WorkloadKey::Kind::PodGroup;
}

std::vector<std::string> WorkloadOwner::waived_resources(const WorkloadEntry& entry) const {
  return entry.injected_resources;
}

dialects::SetSuspended WorkloadOwner::set_suspended(bool suspended) const {
  return {.object = object()->metadata, .suspended = suspended, .endpoint = object()->endpoint};
}

dialects::AnyWrite WorkloadOwner::resume(const dialects::KueueWorkload& /*admitted*/,
                                         std::span<const dialects::PodEdits> /*edits*/,
                                         const Settings& /*settings*/) const {
  return set_suspended(false);
}

std::shared_ptr<const WorkloadOwner> make_owner(dialects::Job job) {
  return std::make_shared<BatchJobOwner>(std::move(job));
}

std::shared_ptr<const WorkloadOwner> make_owner(dialects::FrameworkJob framework) {
  return std::make_shared<FrameworkOwner>(std::move(framework));
}

std::shared_ptr<const WorkloadOwner> make_owner(dialects::PodGroup group) {
  return std::make_shared<PodGroupOwner>(std::move(group));
}

// The pointer owns nothing, so copying it for each bare pod touches no reference count.
std::shared_ptr<const WorkloadOwner> no_owner() {
  static const BarePodsOwner owner;
  return {std::shared_ptr<const WorkloadOwner>(), &owner};
}

}  // namespace muster::cache
