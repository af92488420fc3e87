#include "assembly/records.h"

#include <array>

namespace muster::assembly {

Identity Identity::of(const std::string& space, const std::string& name, std::string_view type) {
  if (type == dialects::kJobOwner) return {space, name, Kind::Job};
  if (type == "Pod") return {space, name, Kind::Pod};
  return {space, name, Kind::Other, std::string(type)};
}

// A bare template knows only what its containers name, and nothing of its claims.
const PodShape& Assembly::pod_shape() const {
  if (mould) return mould->shape();
  return pods.empty() ? *job->pods.shape : pods.begin()->second->shape();
}

bool Assembly::has_live_pods() const {
  return std::ranges::any_of(pods, [](const auto& entry) { return entry.second->pod.live(); });
}

bool Assembly::has_templates_in_use() const {
  if (is_dispatched) return false;
  return mould || (casting && framework && !framework->ended());
}

void Assembly::note_collected(const dialects::Pod& pod) {
  if (!job || pod.phase != dialects::Phase::Succeeded || !pod.owner) return;
  Collected& known = collected.edit();
  if (known.job_uid != pod.owner->uid) known = {pod.owner->uid};
  ++known.pods;
  if (pod.completion_index) known.indexes.add(*pod.completion_index, *pod.completion_index);
}

void Assembly::shun(const std::string& node) {
  constexpr size_t kMaxShunnedNodes = 64;
  if (std::ranges::count(shunned_nodes, node) > 0) return;
  if (shunned_nodes.size() == kMaxShunnedNodes) shunned_nodes.erase(shunned_nodes.begin());
  shunned_nodes.push_back(node);
}

std::string Assembly::kind_name() const {
  constexpr std::array kNames = {"Pod", "Job", "PodGroup", "Workload"};
  if (framework && !is_application()) return framework->endpoint.api->kind;
  if (identity->kind != Identity::Kind::Other)
    return kNames.at(static_cast<size_t>(identity->kind));
  if (identity->type == dialects::kGroupListType) return "PodGroup";
  return identity->type.substr(0, identity->type.find('.'));
}

const dialects::Submission* Assembly::submission() const {
  if (job) return job.get();
  if (framework) return framework.get();
  return group.get();
}

const dialects::Submission* Assembly::suspendable() const {
  const dialects::Submission* own = submission();
  return own && own->suspendable ? own : nullptr;
}

const dialects::PodTemplate* Assembly::sample() const {
  if (framework && framework->is_driver()) return &framework->roles[0].pods;
  const PodRecord* oldest = nullptr;
  for (const auto* members : {&pods, &extras}) {
    if (!members->empty() && (!oldest || members->begin()->first < oldest->id))
      oldest = members->begin()->second;
  }
  if (oldest) return &oldest->pod.spec;
  if (job) return &job->pods;
  return framework && !framework->roles.empty() ? &framework->roles[0].pods : nullptr;
}

const dialects::Metadata* Assembly::object() const {
  if (const dialects::Submission* own = submission()) return &own->metadata;
  return pods.empty() ? nullptr : &first_pod().metadata;
}

const dialects::Queueing* Assembly::queueing() const {
  if (annex) return &annex->queueing;
  if (job || framework) return &submission()->queueing;
  const auto& members = pods.empty() ? extras : pods;
  if (members.empty() || identity->kind == Identity::Kind::Job) return nullptr;
  if (group && !group->queueing.queue.empty()) return &group->queueing;
  return &*members.rbegin()->second->pod.queueing;
}

const Admission* Assembly::recorded_admission() const {
  if (casting && casting->has_outrun_admission) return nullptr;
  return record && record->status.admission ? &*record->status.admission : nullptr;
}

const std::string* Assembly::user() const {
  constexpr std::string_view kLabel = "muster.dev/user";
  if (tenant && tenant->user.is_known) return &tenant->user.name;
  if (const std::string* own = submission() ? submission()->labels.find(kLabel) : nullptr)
    return own;
  return sample() ? sample()->labels.find(kLabel) : nullptr;
}

std::vector<std::string> Assembly::waived_resources() const {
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

const dialects::TimeWishes& Assembly::time_wishes() const {
  static const dialects::TimeWishes none;
  if (annex && annex->time_wishes != none) return annex->time_wishes;
  if (job || framework || (group && group->time_wishes != none)) return submission()->time_wishes;
  for (const auto& [pod, member] : pods) {
    if (member->pod.spec.common->time_wishes != none) return member->pod.spec.common->time_wishes;
  }
  return none;
}

}  // namespace muster::assembly
