#include "sim/fakes/exclusive_webhooks.h"

#include "dialects/frameworks/framework_job.h"

namespace muster::sim {
namespace {

using dialects::ExclusiveTopology;
using dialects::GroupLabels;

// Labels the pod with its group's key. The real operators use a hash of the same values.
std::string add_group_key(const GroupLabels& group, dialects::Pod& pod) {
  std::string key = pod.metadata.ns;
  for (const std::string_view label : {group.owner, group.part, group.index}) {
    if (const std::string* value = pod.spec.labels.find(label)) key += '_' + *value;
  }
  pod.spec.labels.set(group.key, key);
  return key;
}

void add_affinities(const GroupLabels& group, const std::string& level, const Labels& labels,
                    PodShape& shape) {
  const std::string key(group.key);
  const std::string& own = *labels.find(key);
  PodFilter company{.labels = {{key, Operator::In, {own}}}};
  PodFilter others{.labels = {{key, Operator::Exists}, {key, Operator::NotIn, {own}}}};
  if (const std::string* priority = labels.find(dialects::kJobSetPriorityLabel))
    others.labels.push_back(
        {std::string(dialects::kJobSetPriorityLabel), Operator::In, {*priority}});
  if (group.spans_namespaces) company.namespace_labels = others.namespace_labels = Selector();
  shape.inter_pod_terms.push_back({InterPodTerm::Kind::Affinity, 0, level, std::move(company)});
  shape.inter_pod_terms.push_back({InterPodTerm::Kind::AntiAffinity, 0, level, std::move(others)});
}

// The key of the Job or replica that the pod leads; null if the pod is not a leader.
const std::string* group_led_by(const dialects::Pod& pod) {
  for (const InterPodTerm& term : pod.spec.shape->inter_pod_terms) {
    if (term.kind != InterPodTerm::Kind::Affinity || term.pods.labels.empty()) continue;
    const std::string& key = term.pods.labels[0].key;
    if (key == dialects::kJobOfSet.key || key == dialects::kLeaderWorkerGroup.key)
      return pod.spec.labels.find(key);
  }
  return nullptr;
}

}  // namespace

FakeExclusiveWebhooks::FakeExclusiveWebhooks(FakeApiServer& server) : server_(server) {
  server.add_watcher(*this);
}

void FakeExclusiveWebhooks::changed(const dialects::Object& object) { track_leader(object, true); }
void FakeExclusiveWebhooks::deleted(const dialects::Object& object) { track_leader(object, false); }

void FakeExclusiveWebhooks::track_leader(const dialects::Object& object, bool exists) {
  const auto* pod = std::get_if<dialects::Pod>(&object);
  const std::string* group = pod ? group_led_by(*pod) : nullptr;
  if (!group) return;
  if (exists && pod->bound() && pod->live()) {
    leaders_[*group] = {pod->metadata.uid, pod->spec.node};
  } else if (const auto known = leaders_.find(*group);
             known != leaders_.end() && known->second.uid == pod->metadata.uid) {
    leaders_.erase(known);
  }
}

bool FakeExclusiveWebhooks::admit(const dialects::FrameworkJob& framework,
                                  const dialects::Role& role, int position,
                                  dialects::Pod& pod) const {
  const ExclusiveTopology& exclusive = role.exclusive_topology;
  if (exclusive.owner == ExclusiveTopology::OwnerKind::Other) return true;
  const bool is_job = exclusive.owner == ExclusiveTopology::OwnerKind::JobSet;
  const GroupLabels& group = is_job ? dialects::kJobOfSet : dialects::kLeaderWorkerGroup;
  Labels& labels = pod.spec.labels;
  dialects::add_group_labels(framework, role, position, {}, labels);
  const std::string key = add_group_key(group, pod);
  if (exclusive.sub_group_size > 0) add_group_key(dialects::kLeaderWorkerSubGroup, pod);
  if (is_job && !exclusive.selects_nodes) {
    labels.set(dialects::kJobSetPriorityLabel,
               std::to_string(server_.admission().with_defaults(pod).common->priority.value_or(0)));
  }
  if (!exclusive.is_set()) return true;

  PodShape shape = *pod.spec.shape;
  if (exclusive.selects_nodes) dialects::add_node_selector_of_job(pod.metadata.ns, labels, shape);
  const bool is_follower =
      is_job ? dialects::awaits_first_pod(role, position) : role.first_replica > 0;
  if (const std::string& level = exclusive.level; !level.empty()) {
    if (is_follower && !follow_leader(key, level, pod, shape)) return false;
    if (!is_follower) add_affinities(group, level, labels, shape);
  }
  if (!exclusive.sub_group_level.empty())
    add_affinities(dialects::kLeaderWorkerSubGroup, exclusive.sub_group_level, labels, shape);
  pod.spec.shape = std::make_shared<PodShape>(std::move(shape));
  return true;
}

bool FakeExclusiveWebhooks::follow_leader(const std::string& group, const std::string& level,
                                          dialects::Pod& pod, PodShape& shape) const {
  const auto leader = leaders_.find(group);
  const dialects::NodeObject* node =
      leader == leaders_.end() ? nullptr : server_.node(leader->second.node);
  const std::string* domain = node ? node->node.labels.find(level) : nullptr;
  if (!domain) return false;
  shape.node_rules.required.push_back({NodeTerm{.labels = {{level, Operator::In, {*domain}}}}});
  pod.spec.common.edit().node_selector.set(level, *domain);
  return true;
}

}  // namespace muster::sim
