#include "scheduler/cache/owners/framework_owner.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/gangs/rank_assignment.h"
#include "scheduler/cache/gangs/replicas.h"
#include "scheduler/cache/gangs/role_splitter.h"

namespace muster::cache {
namespace {

using dialects::FrameworkJob;
using dialects::GangMode;
using dialects::Role;

std::optional<int> wanted_replicas(const FrameworkJob& framework) {
  if (!framework.is_service || framework.roles.empty() || framework.metadata.deleting)
    return std::nullopt;
  return framework.gang == GangMode::PerReplica ? framework.gangs : framework.roles[0].count();
}

OwnerTraits traits_of(const FrameworkJob& framework) {
  const auto needs_all = [](const Role& role) {
    return !role.optional && role.minimum == role.count();
  };
  const bool has_no_minimum =
      framework.gang == GangMode::None || std::ranges::none_of(framework.roles, &Role::minimum);
  return {.gang_mode = framework.gang,
          .service_replicas = wanted_replicas(framework),
          .has_templates = true,
          .is_driver = framework.is_driver(),
          .is_service = framework.is_service,
          .is_scaled_to_zero = framework.error.empty() && has_no_minimum,
          .reports_failure = framework.reports_failure,
          .is_own_pod_group = static_cast<bool>(framework.group_options),
          .stores_ranks = true,
          .resumes_parts = framework.resumes_parts,
          .needs_all_pods =
              framework.gang == GangMode::Whole && std::ranges::all_of(framework.roles, needs_all),
          .has_fixed_pod_names = framework.has_fixed_pod_names};
}

}  // namespace

FrameworkOwner::FrameworkOwner(FrameworkJob framework)
    : WorkloadOwner(traits_of(framework)), framework_(std::move(framework)) {}

const std::string* FrameworkOwner::status_message() const { return framework_.status_message(); }

bool FrameworkOwner::is_run_by_us(const Settings& settings) const {
  return framework_.is_run_by_us(settings);
}

dialects::Pod FrameworkOwner::new_pod(const Role& role) const { return framework_.new_pod(role); }

void FrameworkOwner::add_name_label(dialects::Pod& pod) const { framework_.add_name_label(pod); }

Labels FrameworkOwner::pod_labels() const {
  return framework_.roles.empty() ? Labels{} : new_pod(framework_.roles[0]).spec.labels;
}

// The roles of a driver and of an application are derived from pods, so no user wrote them.
std::vector<const dialects::PodTemplate*> FrameworkOwner::templates_of(
    const dialects::Pod& pod) const {
  std::vector<const dialects::PodTemplate*> templates;
  if (framework_.is_driver() || framework_.is_application) return templates;
  for (const size_t role : framework_.roles_of(pod))
    templates.push_back(&framework_.roles[role].pods);
  return templates;
}

bool FrameworkOwner::is_helper(const Labels& pod_labels) const {
  return framework_.is_cleanup_pod(pod_labels);
}

bool FrameworkOwner::names_scheduler(const Settings& settings) const {
  return (framework_.scheduler && settings.is_own_scheduler_name(*framework_.scheduler)) ||
         WorkloadOwner::names_scheduler(settings);
}

bool FrameworkOwner::defers_to_pod_group() const {
  return !framework_.is_application && WorkloadOwner::defers_to_pod_group();
}

std::vector<PodsOfShape> FrameworkOwner::declared_pods(const WorkloadEntry& /*entry*/) const {
  std::vector<PodsOfShape> pods;
  pods.reserve(framework_.roles.size());
  for (const Role& role : framework_.roles) pods.push_back({&*role.pods.shape, role.count()});
  return pods;
}

std::string FrameworkOwner::describe_size(const WorkloadEntry& entry) const {
  int64_t pods = 0;
  for (const Role& role : framework_.roles) pods += role.minimum;
  return fmt::format("{} {}", entry.kind_name(), pods);
}

std::optional<Duration> FrameworkOwner::deadline(const WorkloadEntry& /*entry*/) const {
  return framework_.deadline;
}

GangSplit FrameworkOwner::split(WorkloadEntry& entry, const PodRecords& pods,
                                const SplitContext& context) const {
  const bool is_valid = framework_.error.empty();
  if (framework_.is_application && !is_valid)
    return GangSplit::blocked({Blocker::Kind::Fatal, framework_.error});
  if (framework_.gang == GangMode::None) {
    GangSplit single_pods = split_into_pods(pods);
    if (!is_valid && pods.empty()) single_pods.gang.blocker = {.message = framework_.error};
    return single_pods;
  }
  if (framework_.gang == GangMode::PerReplica && !entry.as_child && is_valid)
    return split_by_replica_label(*entry.key, pods, framework_.gang_label);
  if (framework_.ended() || framework_.metadata.deleting) return {};
  if (!is_valid) return GangSplit::blocked({.message = framework_.error});
  return split_roles(entry, pods, context);
}

std::optional<PositionRange> FrameworkOwner::positions_of(const WorkloadEntry& entry,
                                                          const dialects::Pod& pod) const {
  const FrameworkJob& as_split = *entry.gang_state->framework;
  const std::vector<size_t> matches = as_split.roles_of(pod);
  return matches.size() == 1 ? positions_by_label(as_split.roles[matches[0]], pod) : std::nullopt;
}

// A running gang keeps the size that it started with, so a higher minimum changes nothing.
bool FrameworkOwner::keeps_quorum(const dialects::Object& next) const {
  std::optional<FrameworkJob> after = copy_at_version_of(framework_, next);
  if (!after || after->roles.size() != framework_.roles.size()) return false;
  for (size_t index = 0; index < after->roles.size(); ++index) {
    const Role& before = framework_.roles[index];
    Role& role = after->roles[index];
    share_equal_template(before.pods, role.pods);
    if (!after->resizes || role.minimum < before.minimum) continue;
    role.replicas = before.replicas;
    role.minimum = before.minimum;
    role.completions = before.completions;
  }
  return *after == framework_;
}

// Without a gang, each pod is considered for the default queue separately.
bool FrameworkOwner::may_get_default_queue(const Settings& /*settings*/) const {
  return framework_.gang != GangMode::None;
}

std::vector<std::string> FrameworkOwner::waived_resources(const WorkloadEntry& entry) const {
  std::vector<std::string> waived = framework_.implied_resources();
  for (const std::string& resource : entry.injected_resources) {
    const auto asks = [&](const Role& role) { return role.pods.shape->requests[resource] > 0; };
    if (std::ranges::none_of(framework_.roles, asks)) waived.push_back(resource);
  }
  return waived;
}

// If the minimum applies to all roles together, the chosen quorum says how many pods each role has.
std::vector<dialects::PodSetSpec> FrameworkOwner::pod_sets(const WorkloadEntry& /*entry*/,
                                                           const Workload& workload) const {
  std::vector<dialects::PodSetSpec> specs;
  if (workload.root.size() == 0) return specs;
  for (const Role& role : framework_.roles) {
    const int64_t count =
        role.own_minimum ? workload.root.size_of(role.name).value_or(role.minimum) : role.minimum;
    if (count > 0) specs.push_back({role.name, static_cast<int>(count), {}, role.pods});
  }
  return specs;
}

bool FrameworkOwner::is_resized(const dialects::KueueWorkload& admitted) const {
  return !framework_.resizes && std::ranges::any_of(framework_.roles, [&](const Role& role) {
    const auto set = std::ranges::find(admitted.pod_sets, role.name, &dialects::PodSetSpec::name);
    return set != admitted.pod_sets.end() && set->count != role.minimum;
  });
}

// The templates stay as they are, and each pod gets its edits when its gate is lifted. So the pods
// of another scheduler need a gate.
dialects::AnyWrite FrameworkOwner::resume(const dialects::KueueWorkload& /*admitted*/,
                                          std::span<const dialects::PodEdits> /*edits*/,
                                          const Settings& settings) const {
  dialects::SetSuspended write = set_suspended(false);
  for (const Role& role : framework_.roles) {
    const dialects::PodCommon& common = *role.pods.common;
    if (!settings.is_own_scheduler_name(common.scheduler) && !common.has_admission_gate &&
        role.takes_gate())
      write.gated.push_back(role);
  }
  return write;
}

// A framework job takes the loss of a pod for a failure. Only a plain service does not.
WorkloadOwner::Drain FrameworkOwner::drain_safety(const WorkloadEntry& /*entry*/) const {
  return framework_.is_service && !framework_.suspendable ? Drain::Safe : Drain::IfPodAllows;
}

}  // namespace muster::cache
