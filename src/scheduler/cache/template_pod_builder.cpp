#include "scheduler/cache/template_pod_builder.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "model/overloaded.h"

namespace muster::cache {
namespace {

// Only an admitted workload keeps the list, since its pods keep their sidecars whatever becomes of
// the webhook. Otherwise a later template would be spared quota for what it requests itself. An
// owner that was created again under its name keeps nothing, even if it is first seen admitted.
void reset_injected_resources(WorkloadEntry& entry) {
  if (!entry.recorded_admission() ||
      entry.owner_object()->metadata.uid != entry.owner_uid_in_engine)
    entry.injected_resources.clear();
}

void record_injected_resources(const PodShape& written, const PodShape& admitted,
                               std::vector<std::string>& injected) {
  for (const auto& [resource, amount] : admitted.requests) {
    if (written.requests[resource] == 0 && std::ranges::count(injected, resource) == 0)
      injected.push_back(resource);
  }
}

}  // namespace

bool TemplatePodBuilder::set_defaults(const dialects::Object& object, bool exists) {
  const auto update = [&](const auto& source) {
    exists ? defaults_.set(source) : defaults_.remove(source);
    dry_runs_.expire(source.metadata.ns);
    return true;
  };
  return std::visit(Overloaded{
                        [&](const dialects::PriorityClass& source) { return update(source); },
                        [&](const dialects::RuntimeClass& source) { return update(source); },
                        [&](const dialects::LimitRange& source) { return update(source); },
                        [](const auto& /*other*/) { return false; },
                    },
                    object);
}

void TemplatePodBuilder::update_job_template(WorkloadEntry& entry) {
  if (entry.template_pod) release(*entry.template_pod);
  const WorkloadOwner& owner = *entry.owner;
  if (!owner.traits().edits_template || (entry.queue.empty() && !entry.is_draft) ||
      owner.object()->ended())
    return entry.template_pod.reset();
  if (!entry.template_pod) entry.template_pod = std::make_unique<PodRecord>();
  reset_injected_resources(entry);
  const dialects::Role& role = owner.roles()[0];
  build(entry, role, owner.new_pod(role), *entry.template_pod);
}

void TemplatePodBuilder::update_role_templates(WorkloadEntry& entry) {
  const dialects::FrameworkJob* framework = entry.gang_state->framework.get();
  if (!framework || entry.owner->traits().gang_mode == dialects::GangMode::None) return;
  std::map<std::string, RoleState>& states = entry.gang_state->roles;
  for (auto& [name, state] : states) release(state.template_pod);
  reset_injected_resources(entry);
  for (const dialects::Role& role : framework->roles)
    build(entry, role, framework->new_pod(role), states[role.name].template_pod);
}

void TemplatePodBuilder::build(WorkloadEntry& entry, const dialects::Role& role, dialects::Pod pod,
                               PodRecord& template_pod) {
  defaults_.apply(pod.spec, pod.metadata.ns);
  const ShapeRef written = pod.spec.shape;
  apply_dry_run(entry, role, pod);
  record_injected_resources(*written, *pod.spec.shape, entry.injected_resources);
  // The label comes after the dry run, which an operator's webhook would take for one of its pods.
  entry.owner->add_name_label(pod);

  interner_.share(pod, template_pod.pod);
  template_pod.pod = std::move(pod);
  template_pod.template_of = entry.id;
  template_pod.template_count = role.count();
  devices_.add_user(template_pod);
  profiles_.update(template_pod);
  // The volumes and claims of dispatched work need only exist in the worker cluster.
  if (entry.is_dispatched && template_pod.pod.spec.common->error.empty()) template_pod.blocker = {};
}

void TemplatePodBuilder::apply_dry_run(const WorkloadEntry& entry, const dialects::Role& role,
                                       dialects::Pod& pod) {
  const WorkloadOwner& owner = *entry.owner;
  // A driver's own role is a real pod, which has been through admission.
  const bool is_real_pod = owner.traits().is_driver && role.name == owner.roles()[0].name;
  if (!entry.has_templates_in_use() || is_real_pod) return;
  DryRunCache::TemplateInfo info{.workload = entry.is_draft ? WorkloadId::None : entry.id,
                                 .role = role.name,
                                 .owner_api_version = owner.object()->endpoint.api_version()};
  info.line = entry.queue + '/' + pod.spec.common->priority_class;
  if (const dialects::QueueRequest* request = entry.queue_request())
    info.line += request->priority_class;
  if (owner.traits().edits_template) {
    info.has_flavor = entry.recorded_admission() != nullptr;
    if (!info.has_flavor) info.node_selector = likely_flavor_labels(entry, *role.pods.shape);
  }
  dry_runs_.mutate(pod, info);
}

// A batch Job's pods are created with their flavor's node selector, and a webhook may treat such
// pods differently. So the dry run gets the selector of the first flavor that the pods could use.
Labels TemplatePodBuilder::likely_flavor_labels(const WorkloadEntry& entry,
                                                const PodShape& shape) const {
  const auto local = queues_.local_queues.find(entry.key->ns + '/' + entry.queue);
  if (local == queues_.local_queues.end()) return {};
  const auto queue = queues_.cluster_queues.find(local->second.spec.cluster_queue);
  if (queue == queues_.cluster_queues.end()) return {};
  for (const auto& group : queue->second.spec.quota.groups) {
    for (const std::string& name : group.flavors) {
      const auto flavor = queues_.flavors.find(name);
      if (flavor == queues_.flavors.end()) continue;
      const Labels& labels = flavor->second.flavor.node_labels;
      if (labels != Labels{} && shape.node_rules.may_select(labels)) return labels;
    }
  }
  return {};
}

}  // namespace muster::cache
