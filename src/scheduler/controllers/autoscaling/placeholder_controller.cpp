#include "scheduler/controllers/autoscaling/placeholder_controller.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include <fmt/format.h>

#include "scheduler/controllers/workload_draft.h"

namespace muster::controllers::autoscaling {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBetweenPlaceholderLooks = 250ms;
// Work often lacks room only for a moment, and a ProvisioningRequest may be made for it instead.
constexpr Duration kBeforePlaceholders = 2s;
constexpr Duration kTimeForPlaceholderToShow = 10s;
constexpr Duration kAfterRefusedPlaceholder = 1min;
// Work behind these gets its own once they have led to nodes.
constexpr size_t kMaxPlaceholders = 5000;

// A pod behind a gate cannot be Unschedulable.
std::vector<const Member*> unseen_members(const cache::WorkloadEntry& entry, const Group& pod_set,
                                          const std::optional<Admission>& admission) {
  const PodSetAssignment* pod_set_assignment = admission ? admission->find(pod_set.name) : nullptr;
  std::vector<const Member*> unseen;
  for (const Member& member :
       pod_set.members |
           std::views::take(pod_set_assignment ? pod_set_assignment->pods : INT32_MAX)) {
    if (member.pod == PodId::None || entry.pods.at(member.pod)->pod.spec.common->has_admission_gate)
      unseen.push_back(&member);
  }
  return unseen;
}

// A placeholder lacks the labels and the terms that an operator adds, so it gets a term of its own.
void add_anti_affinity(const PodProfile& profile, dialects::CreatePlaceholder& create) {
  create.apart_by.clear();
  create.group.clear();
  for (const InterPodTerm& stated : profile.shape->inter_pod_terms) {
    const InterPodTerm term = profile.resolve(stated);
    const bool shuns_its_like = term.kind == InterPodTerm::Kind::AntiAffinity && term.required() &&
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
void name_owner(const cache::WorkloadEntry& entry, dialects::CreatePlaceholder& create) {
  if (const dialects::KueueWorkload* record = entry.kueue_workload) {
    create.owner = {"Workload", record->metadata.name, record->metadata.uid};
    create.owner_api_version = dialects::kueue_api_version(record->metadata);
    create.is_controlled = true;
    return;
  }
  const dialects::OwnerObject* owner = entry.owner_object();
  create.owner = {owner ? owner->endpoint.api->kind : "Pod", entry.metadata()->name,
                  entry.metadata()->uid};
  create.owner_api_version = owner ? owner->endpoint.api_version() : "v1";
}

}  // namespace

void PlaceholderController::look_soon(Time now) {
  look_at_ = std::min(look_at_, std::max(now, looked_ + kBetweenPlaceholderLooks));
}

void PlaceholderController::on_changes(const cache::CacheChanges& changes, Time now) {
  if (changes.placeholders || (!create_at_.empty() && !changes.workloads.empty())) look_soon(now);
}

void PlaceholderController::on_decisions(const engine::Decisions& decisions, Time now) {
  has_scale_up_plan_ |= decisions.has_scale_up_plan;
  const bool has_any =
      !context_.cache.controller_objects().placeholders.empty() || !create_at_.empty();
  const bool wants_any = context_.settings.has_other_autoscaler &&
                         !context_.engine.scale_up_plan().unmet_demands.empty();
  if ((has_any || wants_any) &&
      (decisions.has_scale_up_plan || decisions.brake_changed || !decisions.admissions.empty()))
    look_soon(now);
  // Its real pods will need their room in a ResourceQuota.
  if (std::ranges::any_of(decisions.admissions,
                          [&](WorkloadId id) { return create_at_.contains(id); }))
    look_at_ = now;
}

std::optional<Write> PlaceholderController::next_write(Time now) {
  if (look_at_ <= now) sync(now);
  std::optional<Write> write = pop_write(writes_);
  if (!write) return std::nullopt;
  const dialects::ObjectMeta& pod = dialects::object_of(write->any_write);
  sent_[{pod.key(), pod.resource_version}] = now + kTimeForPlaceholderToShow;
  look_at_ = std::min(look_at_, now + kTimeForPlaceholderToShow);
  return write;
}

// Writes that have not been handed out are dropped, and found again if they are still needed.
void PlaceholderController::sync(Time now) {
  looked_ = now;
  look_at_ = kNever;
  writes_.clear();
  std::erase_if(sent_, [&](const auto& entry) { return entry.second <= now; });
  const bool may_buy =
      context_.settings.has_other_autoscaler && !context_.engine.brake().pauses().scaling;
  if (may_buy && !has_scale_up_plan_) return;
  if (!may_buy) create_at_.clear();
  Wanted wanted = may_buy ? list_wanted(now) : Wanted{};
  for (const auto& [key, pod] : context_.cache.controller_objects().placeholders) {
    if (wanted.erase(key) == 0) {
      send({dialects::DeletePod{pod.metadata}}, now);
    } else if (!pod.is_unschedulable) {
      send({dialects::SetWaiting{pod.metadata,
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

void PlaceholderController::send(Write write, Time now) {
  const dialects::ObjectMeta& pod = dialects::object_of(write.any_write);
  const auto last = sent_.find({pod.key(), pod.resource_version});
  if (last == sent_.end()) return writes_.push_back(std::move(write));
  look_at_ = std::min(look_at_, std::max(now, last->second));
}

PlaceholderController::Wanted PlaceholderController::list_wanted(Time now) {
  Wanted wanted;
  const std::map<WorkloadId, Time> before = std::exchange(create_at_, {});
  for (const engine::UnmetDemand& unmet_demand : context_.engine.scale_up_plan().unmet_demands) {
    if (wanted.size() >= kMaxPlaceholders) break;
    if (!lacks_nodes(unmet_demand.id)) continue;
    const auto known = before.find(unmet_demand.id);
    create_at_[unmet_demand.id] = known == before.end() ? now + kBeforePlaceholders : known->second;
    add_wanted(unmet_demand, wanted);
  }
  return wanted;
}

// The engine's list may be older than its last start.
bool PlaceholderController::lacks_nodes(WorkloadId id) const {
  const engine::Engine& engine = context_.engine;
  if (!engine.workload(id) || engine.admission(id) || engine.start_of(id).first != kNever)
    return false;
  const cache::WorkloadEntry& entry = *context_.cache.workload(id);
  const bool lacks_record =
      !entry.queue.empty() && entry.uses_kueue_workload() && !entry.kueue_workload;
  return !lacks_record && entry.metadata() && !entry.awaits_dry_run &&
         engine.scale_up_plan().statuses.at(id).kind != engine::ScaleUpStatus::Kind::Requested;
}

void PlaceholderController::add_wanted(const engine::UnmetDemand& unmet_demand,
                                       Wanted& wanted) const {
  const cache::WorkloadEntry& entry = *context_.cache.workload(unmet_demand.id);
  const Workload& workload = *context_.engine.workload(unmet_demand.id);
  std::map<std::string, std::vector<const Member*>> unseen;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    if (auto members = unseen_members(entry, pod_set, unmet_demand.admission); !members.empty())
      unseen[pod_set.name] = std::move(members);
  });
  if (unseen.empty()) return;
  const std::string stem = cache::request_stem(entry);
  for (const dialects::PodSetSpec& set : draft_pod_sets(entry, workload)) {
    if (!set.pods.source) continue;
    dialects::CreatePlaceholder create{.object = {entry.key->ns}, .pods = set.pods};
    if (unmet_demand.admission)
      create.edits = flavor_edits(*unmet_demand.admission, set.name, context_.cache.queues());
    name_owner(entry, create);
    const uint32_t digest = digest_of(set, create.edits);
    create.workload = stem.substr(stem.find('/') + 1);
    for (int index = 0; const Member* member : unseen[set.name]) {
      create.object.name = fmt::format("{}-{:08x}-{}", create.workload, digest, index++);
      add_anti_affinity(*member->profile, create);
      wanted.emplace(create.object.key(), Write{create, unmet_demand.id});
    }
  }
}

void PlaceholderController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto due = create_at_.find(write.workload);
  if (outcome.kind != Outcome::Kind::Refused || due == create_at_.end() || due->second > now)
    return;
  due->second = now + kAfterRefusedPlaceholder;
  look_at_ = now;
  if (const cache::WorkloadEntry* entry = context_.cache.workload(write.workload)) {
    context_.event_recorder.warn(
        *entry, "PlaceholderRefused",
        "cannot show an autoscaler its need for nodes: " + outcome.message);
  }
}

}  // namespace muster::controllers::autoscaling
