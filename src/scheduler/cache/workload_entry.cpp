#include "scheduler/cache/workload_entry.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <string_view>

namespace muster::cache {

void WorkloadEntry::record_collected(const dialects::Pod& pod) {
  if (pod.phase != dialects::Phase::Succeeded || !pod.owner || !owner->as<dialects::Job>()) return;
  CollectedPods& known = collected.edit();
  if (known.job_uid != pod.owner->uid) known = {pod.owner->uid};
  ++known.pods;
  if (pod.completion_index) known.indexes.add(*pod.completion_index, *pod.completion_index);
}

void WorkloadEntry::avoid_node(const std::string& node) {
  constexpr size_t kMaxAvoidedNodes = 64;
  if (std::ranges::count(avoided_nodes, node) > 0) return;
  if (avoided_nodes.size() == kMaxAvoidedNodes) avoided_nodes.erase(avoided_nodes.begin());
  avoided_nodes.push_back(node);
}

std::string WorkloadEntry::kind_name() const {
  constexpr std::array kNames = {"Pod", "Job", "PodGroup", "Workload"};
  if (owner->traits().has_templates && !is_application()) return owner_object()->endpoint.api->kind;
  if (key->kind != WorkloadKey::Kind::Other) return kNames.at(static_cast<size_t>(key->kind));
  if (key->type == dialects::kGroupListType) return "PodGroup";
  return key->type.substr(0, key->type.find('.'));
}

// The owner's own template comes last, since its shape lacks what the pods' claims add.
const PodShape& WorkloadEntry::pod_shape() const {
  if (template_pod) return template_pod->shape();
  return pods.empty() ? *owner->roles()[0].pods.shape : pods.begin()->second->shape();
}

bool WorkloadEntry::has_live_pods() const {
  return std::ranges::any_of(pods, [](const auto& item) { return item.second->pod.live(); });
}

bool WorkloadEntry::has_running_pods() const {
  return std::ranges::any_of(pods | std::views::values, &PodRecord::running);
}

bool WorkloadEntry::has_templates_in_use() const {
  if (is_dispatched) return false;
  const bool has_split_roles = gang_state && gang_state->framework && owner->traits().has_templates;
  return template_pod || (has_split_roles && !owner_object()->ended());
}

const dialects::OwnerObject* WorkloadEntry::suspendable() const {
  return owner->is_suspendable() ? owner_object() : nullptr;
}

const dialects::PodTemplate* WorkloadEntry::sample_pod() const {
  if (owner->traits().is_driver) return &owner->roles()[0].pods;
  const PodRecord* oldest = nullptr;
  for (const auto* members : {&pods, &child_pods}) {
    if (!members->empty() && (!oldest || members->begin()->first < oldest->id))
      oldest = members->begin()->second;
  }
  if (oldest) return &oldest->pod.spec;
  const std::span<const dialects::Role> roles = owner->roles();
  return roles.empty() ? nullptr : &roles[0].pods;
}

const dialects::ObjectMeta* WorkloadEntry::metadata() const {
  if (const dialects::OwnerObject* object = owner_object()) return &object->metadata;
  return pods.empty() ? nullptr : &first_pod().metadata;
}

const dialects::QueueRequest* WorkloadEntry::queue_request() const {
  if (as_child) return &as_child->queue_request;
  const dialects::OwnerObject* object = owner_object();
  if (owner->traits().has_templates) return &object->queue_request;
  const auto& members = pods.empty() ? child_pods : pods;
  if (members.empty() || key->kind == WorkloadKey::Kind::Job) return nullptr;
  if (object && !object->queue_request.queue.empty()) return &object->queue_request;
  return &*members.rbegin()->second->pod.queue_request;
}

const Admission* WorkloadEntry::recorded_admission() const {
  if (!kueue_workload || (gang_state && gang_state->has_outrun_admission)) return nullptr;
  const std::optional<Admission>& admission = kueue_workload->status.admission;
  return admission ? &*admission : nullptr;
}

const std::string* WorkloadEntry::user() const {
  constexpr std::string_view kLabel = "muster.dev/user";
  if (queue_placement && queue_placement->user.is_known) return &queue_placement->user.name;
  if (const std::string* own = owner_object() ? owner_object()->labels.find(kLabel) : nullptr)
    return own;
  return sample_pod() ? sample_pod()->labels.find(kLabel) : nullptr;
}

const dialects::TimingOptions& WorkloadEntry::timing_options() const {
  static const dialects::TimingOptions none;
  if (as_child && as_child->timing_options != none) return as_child->timing_options;
  if (const dialects::OwnerObject* object = owner_object();
      object && (owner->traits().has_templates || object->timing_options != none))
    return object->timing_options;
  for (const auto& [pod, member] : pods) {
    const dialects::TimingOptions& options = member->pod.spec.common->timing_options;
    if (options != none) return options;
  }
  return none;
}

}  // namespace muster::cache
