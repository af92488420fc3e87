#include "scheduler/cache/gangs/role_placeholders.h"

namespace muster::cache {

RolePlaceholders::RolePlaceholders(GangState& gang_state, const dialects::Role& role,
                                   Samples samples, ShapePool& shapes)
    : framework_(*gang_state.framework),
      role_(role),
      shapes_(shapes),
      kept_(gang_state.roles[role.name].placeholders),
      usual_(*gang_state.roles[role.name].template_pod.profile) {
  const PodRecord* like = samples.of_role;
  if (like && role.is_template_guessed && like->pod.handed_node.empty()) {
    usual_.shape = like->pod.spec.shape;
  } else if (like && !usual_.shape->requests.covers(like->pod.spec.shape->requests)) {
    PodShape shape = *usual_.shape;
    shape.requests.raise_to(like->pod.spec.shape->requests);
    usual_.shape = shapes.intern(shape);
  }
  if (role.exclusive_topology.is_set()) {
    PodShape shape = *usual_.shape;
    // Admission plugins add tolerations to each pod. With those, a leader and its followers have
    // the same shape.
    if (like && !role.exclusive_topology.selects_nodes)
      shape.node_rules.tolerations = like->pod.spec.shape->node_rules.tolerations;
    dialects::add_exclusive_terms(role.exclusive_topology, shape);
    usual_.shape = shapes.intern(shape);
  }
  // An AppWrapper's roles may belong to several JobSets, so only a pod of the same role is a
  // sibling.
  const PodRecord* sibling =
      framework_.gang == dialects::GangMode::PerReplica ? samples.of_gang : like;
  if (sibling) sibling_ = sibling->pod.spec.labels;
}

// The engine compares profiles by address, so an unchanged profile is reused.
const ProfileRef& RolePlaceholders::at(int position) {
  const int size = dialects::exclusive_group_size(role_);
  const int group = position / size;
  if (group >= std::ssize(kept_)) kept_.resize(group + 1);
  ProfileRef& kept = kept_[group];
  if (std::exchange(last_group_, group) == group) return kept;
  PodProfile profile = profile_at(group * size);
  if (!kept || *kept != profile) kept = std::make_shared<PodProfile>(std::move(profile));
  return kept;
}

PodProfile RolePlaceholders::profile_at(int position) const {
  const dialects::ExclusiveTopology& exclusive = role_.exclusive_topology;
  PodProfile profile = usual_;
  // The terms of other JobSets can match these pods by the role's own labels.
  if (exclusive.is_set() || exclusive.owner != dialects::ExclusiveTopology::OwnerKind::JobSet)
    dialects::add_group_labels(framework_, role_, position, sibling_, profile.labels);
  if (exclusive.selects_nodes) {
    PodShape shape = *profile.shape;
    dialects::add_node_selector_of_job(profile.ns, profile.labels, shape);
    profile.shape = shapes_.intern(shape);
  }
  return profile;
}

}  // namespace muster::cache
