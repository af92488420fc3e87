#include "scheduler/controllers/autoscaling/placeholder_set.h"

#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "dialects/core/pod_mutation.h"
#include "scheduler/controllers/owner_reference.h"
#include "scheduler/controllers/workload_draft.h"

namespace muster::controllers::autoscaling {
namespace {

// The members whose pods do not exist, or are gated and so cannot be Unschedulable.
std::vector<ProfileRef> unseen_members(const cache::WorkloadEntry& entry, const Group& pod_set,
                                       const std::optional<Admission>& admission) {
  const PodSetAssignment* assignment = admission ? admission->find(pod_set.name) : nullptr;
  std::vector<ProfileRef> unseen;
  for (const Member& member :
       pod_set.members | std::views::take(assignment ? assignment->pods : INT32_MAX)) {
    if (member.pod == PodId::None || entry.pods.at(member.pod)->pod.spec.common->has_admission_gate)
      unseen.push_back(member.profile);
  }
  return unseen;
}

// A placeholder lacks the labels and terms that an operator adds to real pods, so it gets an
// anti-affinity of its own that has the same effect.
void add_anti_affinity(const PodProfile& profile, dialects::CreatePlaceholder& create) {
  for (const InterPodTerm& stated : profile.shape->inter_pod_terms) {
    const InterPodTerm term = profile.resolve(stated);
    const bool repels_itself = term.kind == InterPodTerm::Kind::AntiAffinity && term.required() &&
                               !term.topology_key.empty() &&
                               matches(term.pods.labels, profile.labels);
    if (repels_itself) create.group = create.object.name.substr(create.workload.size() + 1);
    if (term.is_exclusive() && create.group.empty())
      create.group = std::to_string(static_cast<uint64_t>(profile.group_by(term.group_labels)));
    if (repels_itself || term.is_exclusive()) create.apart_by.insert(term.topology_key);
  }
}

// The digest is part of a placeholder's name, so another template or flavor replaces the pod.
uint32_t digest_of(const dialects::PodSetSpec& set, const dialects::PodEdits& edits) {
  std::string text = set.name + *set.pods.source;
  for (const auto& [key, value] : edits.node_selector) text.append(key).append(value);
  for (const Toleration& one : edits.tolerations) text.append(one.key).append(one.value);
  return static_cast<uint32_t>(std::hash<std::string>()(text));
}

// A placeholder has its template's labels. With the Kueue Workload as its controller, no other
// controller adopts it for those labels.
void set_placeholder_owner(const cache::WorkloadEntry& entry, dialects::CreatePlaceholder& create) {
  if (const dialects::KueueWorkload* workload = entry.kueue_workload) {
    create.owner = {"Workload", workload->metadata.name, workload->metadata.uid};
    create.owner_api_version = dialects::kueue_api_version(workload->metadata);
    create.is_controlled = true;
    return;
  }
  VersionedOwner owner = owner_reference_of(entry);
  create.owner = std::move(owner.reference);
  create.owner_api_version = std::move(owner.api_version);
}

}  // namespace

PlaceholderSet::PlaceholderSet(dialects::CreatePlaceholder prototype,
                               std::vector<ProfileRef> profiles)
    : prototype_(std::move(prototype)),
      key_prefix_(prototype_.object.key()),
      profiles_(std::move(profiles)) {}

std::vector<PlaceholderSet> PlaceholderSet::for_workload(const cache::WorkloadEntry& entry,
                                                         const Workload& workload,
                                                         const std::optional<Admission>& admission,
                                                         const dialects::KueueQueues& queues) {
  std::map<std::string, std::vector<ProfileRef>> unseen;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    if (auto profiles = unseen_members(entry, pod_set, admission); !profiles.empty())
      unseen[pod_set.name] = std::move(profiles);
  });
  std::vector<PlaceholderSet> sets;
  if (unseen.empty()) return sets;
  const std::string stem = cache::request_base_name(entry);
  for (const dialects::PodSetSpec& set : entry.owner->pod_sets(entry, workload)) {
    auto profiles = unseen.extract(set.name);
    if (!profiles || !set.pods.source) continue;
    dialects::CreatePlaceholder create{.object = {entry.key->ns}, .pods = set.pods};
    if (admission) create.edits = flavor_edits(*admission, set.name, queues);
    set_placeholder_owner(entry, create);
    create.workload = stem.substr(stem.find('/') + 1);
    create.object.name = fmt::format("{}-{:08x}-", create.workload, digest_of(set, create.edits));
    sets.push_back({std::move(create), std::move(profiles.mapped())});
  }
  return sets;
}

std::optional<PlaceholderSet::SplitKey> PlaceholderSet::split_key(std::string_view key) {
  SplitKey split{key.substr(0, key.rfind('-') + 1)};
  const char* const end = std::to_address(key.end());
  const auto [rest, error] = std::from_chars(std::to_address(split.prefix.end()), end, split.index);
  return error == std::errc() && rest == end ? std::optional(split) : std::nullopt;
}

dialects::ObjectMeta PlaceholderSet::pod(size_t index) const {
  return {prototype_.object.ns, prototype_.object.name + std::to_string(index)};
}

dialects::CreatePlaceholder PlaceholderSet::creation(size_t index) const {
  dialects::CreatePlaceholder create = prototype_;
  create.object = pod(index);
  add_anti_affinity(*profiles_[index], create);
  return create;
}

// A RuntimeClass adds tolerations of its own, which are not told apart from the plugin's.
bool PlaceholderSet::lacks_extended_tolerations() const {
  if (!prototype_.pods.common->runtime_class.empty()) return false;
  const dialects::PodTemplate sent = dialects::with_edits(prototype_.pods, prototype_.edits);
  dialects::PodTemplate tolerant = sent;
  dialects::tolerate_extended_resources(tolerant);
  return *tolerant.shape != *sent.shape;
}

}  // namespace muster::controllers::autoscaling
