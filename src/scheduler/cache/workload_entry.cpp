#include "scheduler/cache/workload_entry.h"

#include <array>

namespace muster::cache {

WorkloadKey WorkloadKey::of(const std::string& ns, const std::string& name, std::string_view type) {
  if (type == dialects::kJobOwner) return {ns, name, Kind::Job};
  if (type == "Pod") return {ns, name, Kind::Pod};
  return {ns, name, Kind::Other, std::string(type)};
}

// A bare template knows only what its containers name, and nothing of its claims.
const PodShape& WorkloadEntry::pod_shape() const {
  if (template_pod) return template_pod->shape();
  return pods.empty() ? *job->pods.shape : pods.begin()->second->shape();
}

bool WorkloadEntry::has_live_pods() const {
  return std::ranges::any_of(pods, [](const auto& entry) { return entry.second->pod.live(); });
}

bool WorkloadEntry::has_templates_in_use() const {
  if (is_dispatched) return false;
  return template_pod || (gang_state && framework && !framework->ended());
}

void WorkloadEntry::record_collected(const dialects::Pod& pod) {
  if (!job || pod.phase != dialects::Phase::Succeeded || !pod.owner) return;
  CollectedPods& known = collected.edit();
  if (known.job_uid != pod.owner->uid) known = {pod.owner->uid};
  ++known.pods;
  if (pod.completion_index) known.indexes.add(*pod.completion_index, *pod.completion_index);
}

void WorkloadEntry::avoid_node(const std::string& node) {
  constexpr size_t kMaxShunnedNodes = 64;
  if (std::ranges::count(avoided_nodes, node) > 0) return;
  if (avoided_nodes.size() == kMaxShunnedNodes) avoided_nodes.erase(avoided_nodes.begin());
  avoided_nodes.push_back(node);
}

std::string WorkloadEntry::kind_name() const {
  constexpr std::array kNames = {"Pod", "Job", "PodGroup", "Workload"};
  if (framework && !is_application()) return framework->endpoint.api->kind;
  if (key->kind != WorkloadKey::Kind::Other) return kNames.at(static_cast<size_t>(key->kind));
  if (key->type == dialects::kGroupListType) return "PodGroup";
  return key->type.substr(0, key->type.find('.'));
}

const dialects::OwnerObject* WorkloadEntry::owner_object() const {
  if (job) return job.get();
  if (framework) return framework.get();
  return group.get();
}

const dialects::OwnerObject* WorkloadEntry::suspendable() const {
  const dialects::OwnerObject* own = owner_object();
  return own && own->suspendable ? own : nullptr;
}

const dialects::PodTemplate* WorkloadEntry::sample_pod() const {
  if (framework && framework->is_driver()) return &framework->roles[0].pods;
  const PodRecord* oldest = nullptr;
  for (const auto* members : {&pods, &child_pods}) {
    if (!members->empty() && (!oldest || members->begin()->first < oldest->id))
      oldest = members->begin()->second;
  }
  if (oldest) return &oldest->pod.spec;
  if (job) return &job->pods;
  return framework && !framework->roles.empty() ? &framework->roles[0].pods : nullptr;
}

const dialects::ObjectMeta* WorkloadEntry::metadata() const {
  if (const dialects::OwnerObject* own = owner_object()) return &own->metadata;
  return pods.empty() ? nullptr : &first_pod().metadata;
}

const dialects::QueueRequest* WorkloadEntry::queue_request() const {
  if (as_child) return &as_child->queue_request;
  if (job || framework) return &owner_object()->queue_request;
  const auto& members = pods.empty() ? child_pods : pods;
  if (members.empty() || key->kind == WorkloadKey::Kind::Job) return nullptr;
  if (group && !group->queue_request.queue.empty()) return &group->queue_request;
  return &*members.rbegin()->second->pod.queue_request;
}

const Admission* WorkloadEntry::recorded_admission() const {
  if (gang_state && gang_state->has_outrun_admission) return nullptr;
  return kueue_workload && kueue_workload->status.admission ? &*kueue_workload->status.admission
                                                            : nullptr;
}

const std::string* WorkloadEntry::user() const {
  constexpr std::string_view kLabel = "muster.dev/user";
  if (queue_placement && queue_placement->user.is_known) return &queue_placement->user.name;
  if (const std::string* own = owner_object() ? owner_object()->labels.find(kLabel) : nullptr)
    return own;
  return sample_pod() ? sample_pod()->labels.find(kLabel) : nullptr;
}

std::vector<std::string> WorkloadEntry::waived_resources() const {
  std::vector<std::string> waived = framework ? framework->implied_resources() : injected_resources;
  if (!framework) return waived;
  for (const std::string& resource : injected_resources) {
    const auto asks = [&](const dialects::Role& role) {
      return role.pods.shape->requests[resource] > 0;
    };
    if (std::ranges::none_of(framework->roles, asks)) waived.push_back(resource);
  }
  return waived;
}

const dialects::TimingOptions& WorkloadEntry::timing_options() const {
  static const dialects::TimingOptions none;
  if (as_child && as_child->timing_options != none) return as_child->timing_options;
  if (job || framework || (group && group->timing_options != none))
    return owner_object()->timing_options;
  for (const auto& [pod, member] : pods) {
    if (member->pod.spec.common->timing_options != none)
      return member->pod.spec.common->timing_options;
  }
  return none;
}

}  // namespace muster::cache
