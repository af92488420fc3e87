#include "dialects/frameworks/exclusive_topology.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/frameworks/framework_job.h"

namespace muster::dialects {
namespace {

using formats::Value;

// A replicated job's annotation overrides the JobSet's, and either overrides the pod template's.
void read_job_exclusive_topology(const PathContext& context, ExclusiveTopology& exclusive) {
  constexpr std::string_view kLevel = "alpha.jobset.sigs.k8s.io/exclusive-topology";
  constexpr std::string_view kStrategy = "alpha.jobset.sigs.k8s.io/node-selector";
  const Value job = context.here.value["template"];
  const Value of_set = context.top.value["metadata"]["annotations"];
  const Value of_job = job["metadata"]["annotations"];
  const Value of_pods = job["spec"]["template"]["metadata"]["annotations"];
  bool skips_webhook = static_cast<bool>(of_pods[kStrategy]);
  exclusive.level = of_pods[kLevel].text();
  for (const Value& annotations : {of_set, of_job}) {
    if (!annotations[kLevel]) continue;
    exclusive.level = annotations[kLevel].text();
    exclusive.selects_nodes |= annotations[kStrategy] || of_job[kStrategy];
    skips_webhook |= static_cast<bool>(annotations[kStrategy]);
  }
  if (skips_webhook) exclusive.level.clear();
}

// Adds the slice in order of decreasing size, and removes any slice that it implies.
void add_exclusive_slice(const std::string& level, int size, TopologyRequest& topology) {
  std::erase_if(topology.slices,
                [&](const SliceRequest& own) { return own.level == level && own.size <= size; });
  topology.any_label = true;
  const auto place =
      std::ranges::lower_bound(topology.slices, size, std::greater(), &SliceRequest::size);
  topology.slices.insert(place, {level, size, true});
}

// The term selects other groups by a label that planned pods have too, so not by the hash key.
// JobSet's own term ignores pods of another priority. This one does not, because a shared domain is
// not exclusive and Muster can preempt a whole one.
InterPodTerm exclusive_term(const GroupLabels& group, const std::string& level) {
  InterPodTerm term{.kind = InterPodTerm::Kind::ExclusiveTopology, .topology_key = level};
  term.pods.labels = {
      {std::string(group.spans_namespaces ? group.part : group.index), Operator::Exists}};
  if (group.spans_namespaces) term.pods.namespace_labels.emplace();
  for (const std::string_view label : {group.owner, group.part, group.index}) {
    if (!label.empty()) term.group_labels.emplace_back(label);
  }
  return term;
}

// A term that differs from the webhook's is the user's own, and is left alone.
bool fold_terms_of(const GroupLabels& group, const Labels& labels,
                   std::vector<InterPodTerm>& terms) {
  const std::string* own = labels.find(group.key);
  if (!own || !labels.find(group.index)) return false;
  const std::string key(group.key);
  const auto is = [](const InterPodTerm& term, InterPodTerm::Kind kind, const Selector& selector) {
    Selector stated = term.pods.labels;
    std::erase_if(stated, [](const Requirement& one) { return one.key == kJobSetPriorityLabel; });
    return term.kind == kind && term.required() && stated == selector;
  };
  const auto repulsion = std::ranges::find_if(terms, [&](const InterPodTerm& term) {
    return is(term, InterPodTerm::Kind::AntiAffinity,
              {{key, Operator::Exists}, {key, Operator::NotIn, {*own}}});
  });
  if (repulsion == terms.end()) return false;
  const auto attraction = std::ranges::find_if(terms, [&](const InterPodTerm& term) {
    return term.topology_key == repulsion->topology_key &&
           is(term, InterPodTerm::Kind::Affinity, {{key, Operator::In, {*own}}});
  });
  const bool is_wider = !group.spans_namespaces &&
                        (repulsion->pods.namespace_labels || !repulsion->pods.namespaces.empty());
  if (attraction == terms.end() || is_wider) return false;
  *repulsion = exclusive_term(group, repulsion->topology_key);
  terms.erase(attraction);
  return true;
}

}  // namespace

void read_exclusive_topology(const JobKind& kind, const PathContext& context, Role& role) {
  ExclusiveTopology& exclusive = role.exclusive_topology;
  if (kind.api->type == "LeaderWorkerSet.leaderworkerset.x-k8s.io") {
    exclusive.owner = ExclusiveTopology::OwnerKind::LeaderWorkerSet;
    exclusive.level = first_text(kind.topology, context);
  }
  if (kind.api->type != "JobSet.jobset.x-k8s.io") return;
  exclusive.owner = ExclusiveTopology::OwnerKind::JobSet;
  read_job_exclusive_topology(context, exclusive);
  if (exclusive.level.empty()) return;
  add_exclusive_slice(exclusive.level, std::max(1, role.size),
                      role.pods.common.edit().network.topology);
  if (FieldTest("template.spec.completionMode=NonIndexed").holds(context)) {
    role.error = fmt::format(
        "{} is NonIndexed, and with exclusive-topology JobSet refuses all its pods", role.name);
  }
}

bool awaits_first_pod(const Role& role, int position) {
  return role.exclusive_topology.owner == ExclusiveTopology::OwnerKind::JobSet &&
         !role.exclusive_topology.level.empty() && position % std::max(1, role.size) != 0;
}

int exclusive_group_size(const Role& role) {
  const ExclusiveTopology& exclusive = role.exclusive_topology;
  if (!exclusive.sub_group_level.empty()) return exclusive.sub_group_size;
  const bool is_per_job =
      exclusive.owner == ExclusiveTopology::OwnerKind::JobSet && exclusive.is_set();
  return is_per_job ? std::max(1, role.size) : INT32_MAX;
}

void add_group_labels(const FrameworkJob& framework, const Role& role, int position,
                      const Labels& sibling, Labels& labels) {
  const ExclusiveTopology& exclusive = role.exclusive_topology;
  const auto inherit = [&](std::string_view key) {
    if (const std::string* value = sibling.find(key)) labels.set(key, *value);
  };
  if (exclusive.owner == ExclusiveTopology::OwnerKind::JobSet) {
    // An AppWrapper's roles already have this label, unless the JobSet's name is generated.
    if (!role.labels.find(kJobOfSet.owner)) labels.set(kJobOfSet.owner, framework.metadata.name);
    inherit(kJobOfSet.owner);
    labels.set(kJobOfSet.index, std::to_string(position / std::max(1, role.size)));
  } else if (exclusive.owner == ExclusiveTopology::OwnerKind::LeaderWorkerSet) {
    labels.set(kLeaderWorkerGroup.owner, framework.metadata.name);
    inherit(kLeaderWorkerGroup.index);
    if (exclusive.sub_group_size == 0) return;
    const int worker = role.first_replica + position - (exclusive.has_extra_leader ? 1 : 0);
    labels.set(kLeaderWorkerSubGroup.index,
               std::to_string(std::max(0, worker) / exclusive.sub_group_size));
  }
}

void add_node_selector_of_job(const std::string& ns, const Labels& labels, PodShape& shape) {
  const auto value_of = [&](std::string_view key) {
    const std::string* value = labels.find(key);
    return value ? *value : "";
  };
  const std::string job = fmt::format("{}_{}-{}-{}", ns, value_of(kJobOfSet.owner),
                                      value_of(kJobOfSet.part), value_of(kJobOfSet.index));
  shape.node_rules.required.push_back(
      {NodeTerm{.labels = {{"alpha.jobset.sigs.k8s.io/namespaced-job", Operator::In, {job}}}}});
  shape.node_rules.tolerations.push_back(
      {.key = "alpha.jobset.sigs.k8s.io/no-schedule", .effect = Effect::NoSchedule});
}

void add_exclusive_terms(const ExclusiveTopology& exclusive, PodShape& shape) {
  const bool is_job = exclusive.owner == ExclusiveTopology::OwnerKind::JobSet;
  if (!exclusive.level.empty())
    shape.inter_pod_terms.push_back(
        exclusive_term(is_job ? kJobOfSet : kLeaderWorkerGroup, exclusive.level));
  if (!exclusive.sub_group_level.empty())
    shape.inter_pod_terms.push_back(
        exclusive_term(kLeaderWorkerSubGroup, exclusive.sub_group_level));
}

std::optional<PodShape> fold_exclusive_terms(const PodProfile& pod) {
  if (pod.shape->inter_pod_terms.size() < 2) return std::nullopt;
  std::vector<InterPodTerm> terms = pod.shape->inter_pod_terms;
  bool has_folded = false;
  for (const GroupLabels& group : {kJobOfSet, kLeaderWorkerGroup, kLeaderWorkerSubGroup})
    has_folded |= fold_terms_of(group, pod.labels, terms);
  if (!has_folded) return std::nullopt;
  PodShape shape = *pod.shape;
  shape.inter_pod_terms = std::move(terms);
  return shape;
}

}  // namespace muster::dialects
