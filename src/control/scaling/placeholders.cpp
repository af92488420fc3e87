#include "control/scaling/placeholders.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include <fmt/format.h>

#include "control/records.h"

namespace muster::control::scaling {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBetweenPlaceholderLooks = 250ms;
// Work often lacks room only for a moment, and a ProvisioningRequest may be made for it instead.
constexpr Duration kBeforePlaceholders = 2s;
constexpr Duration kTimeForPlaceholderToShow = 10s;
constexpr Duration kAfterRefusedPlaceholder = 1min;
// Work behind these gets its own once they have led to nodes.
constexpr size_t kMostPlaceholders = 5000;

// A pod behind a gate cannot be Unschedulable.
std::vector<const Member*> unseen_members(const assembly::Assembly& assembly, const Group& pod_set,
                                          const std::optional<Admission>& admission) {
  const Allotment* allotment = admission ? admission->find(pod_set.name) : nullptr;
  std::vector<const Member*> unseen;
  for (const Member& member :
       pod_set.members | std::views::take(allotment ? allotment->pods : INT32_MAX)) {
    if (member.pod == PodId::None || assembly.pods.at(member.pod)->pod.spec.common->awaits_release)
      unseen.push_back(&member);
  }
  return unseen;
}

// A placeholder lacks the labels and the terms that an operator adds, so it gets a term of its own.
void keep_apart(const PodProfile& profile, CreatePlaceholder& create) {
  create.apart_by.clear();
  create.group.clear();
  for (const PeerTerm& stated : profile.shape->peer_terms) {
    const PeerTerm term = profile.resolve(stated);
    const bool shuns_its_like = term.kind == PeerTerm::Kind::AntiAffinity && term.required() &&
                                !term.topology_key.empty() &&
                                matches(term.pods.labels, profile.labels);
    if (shuns_its_like) create.group = create.object.name.substr(create.workload.size() + 1);
    if (term.is_exclusive() && create.group.empty())
      create.group = std::to_string(static_cast<uint64_t>(profile.group_by(term.group_labels)));
    if (shuns_its_like || term.is_exclusive()) create.apart_by.insert(term.topology_key);
  }
}

// It is in the pod's name, so that a placeholder is replaced when it no longer says the truth.
uint32_t digest_of(const dialects::PodSetSpec& set, const dialects::PodEdits& edits) {
  std::string text = set.name + *set.pods.source;
  for (const auto& [key, value] : edits.node_selector) text.append(key).append(value);
  for (const Toleration& one : edits.tolerations) text.append(one.key).append(one.value);
  return static_cast<uint32_t>(std::hash<std::string>()(text));
}

// With a Workload as its controller, no other adopts a pod that has the template's labels.
void name_owner(const assembly::Assembly& assembly, CreatePlaceholder& create) {
  if (const dialects::WorkloadObject* record = assembly.record) {
    create.owner = {"Workload", record->metadata.name, record->metadata.uid};
    create.owner_api_version = dialects::kueue_api_version(record->metadata);
    create.is_controlled = true;
    return;
  }
  const dialects::Submission* owner = assembly.submission();
  create.owner = {owner ? owner->endpoint.api->kind : "Pod", assembly.object()->name,
                  assembly.object()->uid};
  create.owner_api_version = owner ? owner->endpoint.api_version() : "v1";
}

}  // namespace

void Placeholders::look_soon(Time now) {
  look_at_ = std::min(look_at_, std::max(now, looked_ + kBetweenPlaceholderLooks));
}

void Placeholders::observe(const assembly::Changes& changes, Time now) {
  if (changes.placeholders || (!create_at_.empty() && !changes.workloads.empty())) look_soon(now);
}

void Placeholders::follow(const engine::Decisions& decisions, Time now) {
  has_shopped_ |= decisions.has_shopped;
  const bool has_any = !context_.cache.shelf().placeholders.empty() || !create_at_.empty();
  const bool wants_any =
      context_.settings.is_beside_another && !context_.engine.shopping().wants.empty();
  if ((has_any || wants_any) &&
      (decisions.has_shopped || decisions.brake_moved || !decisions.admissions.empty()))
    look_soon(now);
  // Its real pods will need their room in a ResourceQuota.
  if (std::ranges::any_of(decisions.admissions,
                          [&](WorkloadId id) { return create_at_.contains(id); }))
    look_at_ = now;
}

std::optional<Write> Placeholders::next(Time now) {
  if (look_at_ <= now) look(now);
  std::optional<Write> write = take_first(writes_);
  if (!write) return std::nullopt;
  const dialects::Metadata& pod = object_of(write->action);
  sent_[{pod.key(), pod.version}] = now + kTimeForPlaceholderToShow;
  look_at_ = std::min(look_at_, now + kTimeForPlaceholderToShow);
  return write;
}

// Writes that have not been handed out are dropped, and found again if they are still needed.
void Placeholders::look(Time now) {
  looked_ = now;
  look_at_ = kNever;
  writes_.clear();
  std::erase_if(sent_, [&](const auto& entry) { return entry.second <= now; });
  const bool may_buy =
      context_.settings.is_beside_another && !context_.engine.brake().pauses().scaling;
  if (may_buy && !has_shopped_) return;
  if (!may_buy) create_at_.clear();
  Wanted wanted = may_buy ? list_wanted(now) : Wanted{};
  for (const auto& [key, pod] : context_.cache.shelf().placeholders) {
    if (wanted.erase(key) == 0) {
      send({Manage{pod.metadata, Manage::Verb::Delete, "v1", "pods"}}, now);
    } else if (!pod.is_unschedulable) {
      send({SetWaiting{pod.metadata,
                       {"Unschedulable", "stands for a pod of work that waits for nodes"},
                       true}},
           now);
    }
  }
  for (auto& [key, write] : wanted) {
    const Time due = create_at_.at(write.workload);
    if (due <= now) {
      send(std::move(write), now);
    } else {
      look_at_ = std::min(look_at_, due);
    }
  }
}

void Placeholders::send(Write write, Time now) {
  const dialects::Metadata& pod = object_of(write.action);
  const auto last = sent_.find({pod.key(), pod.version});
  if (last == sent_.end()) return writes_.push_back(std::move(write));
  look_at_ = std::min(look_at_, std::max(now, last->second));
}

Placeholders::Wanted Placeholders::list_wanted(Time now) {
  Wanted wanted;
  const std::map<WorkloadId, Time> before = std::exchange(create_at_, {});
  for (const engine::Want& want : context_.engine.shopping().wants) {
    if (wanted.size() >= kMostPlaceholders) break;
    if (!lacks_nodes(want.id)) continue;
    const auto known = before.find(want.id);
    create_at_[want.id] = known == before.end() ? now + kBeforePlaceholders : known->second;
    add_wanted(want, wanted);
  }
  return wanted;
}

// The engine's list may be older than its last start.
bool Placeholders::lacks_nodes(WorkloadId id) const {
  const engine::Engine& engine = context_.engine;
  if (!engine.workload(id) || engine.admission(id) || engine.start_of(id).first != kNever)
    return false;
  const assembly::Assembly& assembly = *context_.cache.assembly(id);
  const bool lacks_record = !assembly.queue.empty() && assembly.keeps_record() && !assembly.record;
  return !lacks_record && assembly.object() && !assembly.awaits_dry_run &&
         engine.shopping().prospects.at(id).kind != engine::Prospect::Kind::Requested;
}

void Placeholders::add_wanted(const engine::Want& want, Wanted& wanted) const {
  const assembly::Assembly& assembly = *context_.cache.assembly(want.id);
  const Workload& workload = *context_.engine.workload(want.id);
  std::map<std::string, std::vector<const Member*>> unseen;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    if (auto members = unseen_members(assembly, pod_set, want.admission); !members.empty())
      unseen[pod_set.name] = std::move(members);
  });
  if (unseen.empty()) return;
  const std::string stem = assembly::request_stem(assembly);
  for (const dialects::PodSetSpec& set : draft_pod_sets(assembly, workload)) {
    if (!set.pods.source) continue;
    CreatePlaceholder create{.object = {assembly.identity->space}, .pods = set.pods};
    if (want.admission)
      create.edits = flavor_edits(*want.admission, set.name, context_.cache.queues());
    name_owner(assembly, create);
    const uint32_t digest = digest_of(set, create.edits);
    create.workload = stem.substr(stem.find('/') + 1);
    for (int index = 0; const Member* member : unseen[set.name]) {
      create.object.name = fmt::format("{}-{:08x}-{}", create.workload, digest, index++);
      keep_apart(*member->profile, create);
      wanted.emplace(create.object.key(), Write{create, want.id});
    }
  }
}

void Placeholders::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto due = create_at_.find(write.workload);
  if (outcome.kind != Outcome::Kind::Refused || due == create_at_.end() || due->second > now)
    return;
  due->second = now + kAfterRefusedPlaceholder;
  look_at_ = now;
  if (const assembly::Assembly* assembly = context_.cache.assembly(write.workload)) {
    context_.announcer.warn(*assembly, "PlaceholderRefused",
                            "cannot show an autoscaler its need for nodes: " + outcome.message);
  }
}

}  // namespace muster::control::scaling
