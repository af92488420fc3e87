#include "scheduler/controllers/prebind/pre_binder.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::controllers::prebind {
namespace {

using cache::PodRecord;

constexpr Duration kPreBindTimeout = std::chrono::minutes(10);
constexpr Duration kPause = std::chrono::seconds(1);
// The API server gives up on a request after a minute.
constexpr Duration kMaxTimeInFlight = std::chrono::minutes(2);
// A claim that no pod owns may be allocated on purpose, and a PodGroup may get pods again.
constexpr Duration kSharedClaimTimeout = std::chrono::minutes(1);
// The IDs of holds must not collide with the cache's pod IDs, which count up from 1.
constexpr uint64_t kFirstHold = uint64_t{1} << 63;

std::string target_of_claim(const std::string& key) { return "claim " + key; }

std::string target_of(const dialects::AnyWrite& action) {
  const std::string key = dialects::object_of(action).key();
  const bool is_claim = std::holds_alternative<dialects::EditResourceClaim>(action) ||
                        std::holds_alternative<dialects::CreateResourceClaim>(action);
  return is_claim ? target_of_claim(key) : fmt::format("{} {}", action.index(), key);
}

const dialects::ClaimAllocation* allocation_in(const dialects::AnyWrite& action) {
  const auto* edit = std::get_if<dialects::EditResourceClaim>(&action);
  return edit && edit->allocation ? &*edit->allocation : nullptr;
}

}  // namespace

void PreBinder::on_changes(const cache::CacheChanges& changes, Time now) {
  for (auto entry = unobserved_.begin(); entry != unobserved_.end();) {
    const auto& [target, write] = *entry++;
    // No task waits for a claim that was created for a batch that has ended.
    const bool is_void =
        std::holds_alternative<dialects::CreateResourceClaim>(write.action) && write.tasks.empty();
    if (is_void || is_observed(write.action)) forget_write(target);
  }
  for (const PodId id : changes.pods) {
    const auto member = members_.find(id);
    if (member == members_.end()) continue;
    if (const PodRecord* record = cache_.pod(id); !record || !record->waiting()) {
      abort(member->second.batch, std::nullopt, now);
    } else {
      for (const size_t task : member->second.tasks) due_.emplace(member->second.batch, task);
    }
  }
  for (const std::string& key : changes.claims) {
    const dialects::ResourceClaim* claim = cache_.resource_claims().find(key);
    if (claim && claim->allocation) maybe_stranded_.set(key, now + stranded_timeout(*claim));
  }
}

// How long an allocated claim may go unused before it is freed. A claim whose pods were fenced is
// freed as soon as the fence shows, before the pods are planned again.
Duration PreBinder::stranded_timeout(const dialects::ResourceClaim& claim) const {
  if (fenced_.contains(claim.metadata.key())) return {};
  const bool is_groups =
      std::ranges::count(claim.reserved_for, "podgroups", &dialects::ClaimConsumer::resource) > 0;
  const bool may_be_meant = (claim.owner_uid.empty() || is_groups) &&
                            claim.allocation->conditions.empty() && !has_held_device(claim);
  return may_be_meant ? kSharedClaimTimeout : kPause;
}

void PreBinder::on_decisions(const engine::Decisions& decisions, Time now) {
  needs_cycle_ = false;
  for (auto first = decisions.binds.begin(); first != decisions.binds.end();) {
    std::vector<PodId> pods;
    bool has_needs = false;
    for (const WorkloadId workload = first->workload;
         first != decisions.binds.end() && first->workload == workload; ++first) {
      // A gated pod is planned again once it is ungated, and another scheduler prepares its own
      // pods.
      const PodRecord* record = cache_.pod(first->pod);
      if (!record || record->pod.spec.common->has_admission_gate ||
          !settings_.is_own_scheduler_name(record->pod.spec.common->scheduler))
        continue;
      pods.push_back(first->pod);
      has_needs = has_needs || needs_prebind(*record);
    }
    if (has_needs) begin(pods, now);
  }
  for (const PodId pod : decisions.conflicted_binds) {
    if (const auto member = members_.find(pod); member != members_.end()) {
      abort(member->second.batch, std::nullopt, now);
    } else if (std::erase(ready_, pod) > 0) {
      engine_.bind_not_done(pod);
      needs_cycle_ = true;
    }
  }
}

bool PreBinder::needs_prebind(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  const auto is_unbound = [&](const dialects::ClaimUse& use) {
    const dialects::PersistentVolumeClaim* claim =
        cache_.volume_claims().claim(pod.metadata.ns + '/' + pod.claim_name(use));
    return claim && !claim->bound;
  };
  return std::ranges::any_of(pod.spec.common->claims, is_unbound) ||
         (record.device_refs && !cache_.resource_claims().claims_of(pod).empty());
}

void PreBinder::begin(const std::vector<PodId>& pods, Time now) {
  assumed_.devices = assumed_devices();
  const BatchId id = ++last_id_;
  Batch& batch = batches_[id];
  std::vector<PlacedPod> placed;
  for (const PodId pod : pods) {
    if (!engine_.begin_bind(pod)) continue;
    batch.pods.push_back(pod);
    members_[pod] = {id};
    placed.push_back({*cache_.pod(pod), *engine_.node_of(pod), engine_.devices_of(pod)});
  }
  std::optional<TaskFailure> failure = plan_claims(cache_, placed, now, assumed_, batch.tasks);
  if (!failure) failure = plan_volumes(cache_, placed, assumed_, batch.tasks);
  if (failure) {
    for (const PreBindTask& task : batch.tasks) release_volume(task);
    return abort(id, failure, now);
  }
  for (size_t task = 0; task < batch.tasks.size(); ++task) {
    batch.open.insert(task);
    due_.emplace(id, task);
    members_[batch.tasks[task].pod].tasks.push_back(task);
  }
  deadlines_.set(id, now + kPreBindTimeout);
  if (batch.tasks.empty()) std::ranges::copy(close(id).pods, std::back_inserter(ready_));
}

// Only network-attached devices need to be listed, as the ledger tracks those on nodes.
std::vector<DeviceAllocation> PreBinder::assumed_devices() const {
  std::vector<DeviceAllocation> devices;
  if (cache_.device_inventory().pools_on(cache::DeviceInventory::kNetwork).empty()) return devices;
  const auto add = [&](const dialects::ClaimAllocation& allocation) {
    std::ranges::copy(allocation.devices, std::back_inserter(devices));
  };
  for (const auto& [id, batch] : batches_) {
    for (const size_t index : batch.open) {
      if (const auto* task = std::get_if<ClaimTask>(&batch.tasks[index].what))
        add(task->allocation);
    }
  }
  for (const auto& [target, write] : unobserved_) {
    if (write.hold != PodId::None) add(*allocation_in(write.action));
  }
  return devices;
}

void PreBinder::release_volume(const PreBindTask& task) {
  if (const auto* volume = std::get_if<VolumeTask>(&task.what))
    assumed_.volumes.erase(assumed_.volumes.find(volume->volume));
}

std::optional<Write> PreBinder::next_write(Time now) {
  while (const std::optional<BatchId> id = deadlines_.take_due(now))
    abort(*id,
          TaskFailure{fmt::format("its devices or volumes were not ready within {}",
                                  format_duration(kPreBindTimeout))},
          now);
  if (const std::optional<std::string> target = resends_.take_due(now))
    return Write{unobserved_.at(*target).action};
  while (!due_.empty()) {
    if (std::optional<Write> write = run_task(due_.extract(due_.begin()).value(), now))
      return write;
  }
  while (const std::optional<std::string> key = maybe_stranded_.take_due(now)) {
    if (std::optional<Write> write = free_if_stranded(*key, now)) return write;
  }
  return std::nullopt;
}

std::optional<Write> PreBinder::run_task(TaskId id, Time now) {
  const auto batch = batches_.find(id.first);
  if (batch == batches_.end() || !batch->second.open.contains(id.second)) return std::nullopt;
  PreBindTask& task = batch->second.tasks[id.second];
  const PodRecord* record = cache_.pod(task.pod);
  const Node* node = engine_.node_of(task.pod);
  TaskProgress progress = TaskFailure{"its pod is gone"};
  if (record && node)
    progress =
        std::visit([&](auto& what) { return advance(cache_, *record, *node, what); }, task.what);
  if (auto* action = std::get_if<dialects::AnyWrite>(&progress))
    return send(std::move(*action), id);
  if (const auto* failure = std::get_if<TaskFailure>(&progress)) abort(id.first, *failure, now);
  if (!std::holds_alternative<TaskDone>(progress) || awaits_write(task, id)) return std::nullopt;
  batch->second.open.erase(id.second);
  release_volume(task);
  if (batch->second.open.empty())
    std::ranges::copy(close(id.first).pods, std::back_inserter(ready_));
  return std::nullopt;
}

// A claim that looks ready may have a write in flight that frees it.
bool PreBinder::awaits_write(const PreBindTask& task, TaskId id) {
  const auto* claim = std::get_if<ClaimTask>(&task.what);
  const auto write = claim ? unobserved_.find(target_of_claim(claim->key)) : unobserved_.end();
  if (write == unobserved_.end()) return false;
  write->second.tasks.insert(id);
  return true;
}

// A second write to one object is dropped. Its task runs again once the first write shows.
std::optional<Write> PreBinder::send(dialects::AnyWrite action, std::optional<TaskId> task) {
  const auto [entry, added] = unobserved_.try_emplace(target_of(action), UnobservedWrite{action});
  if (task) entry->second.tasks.insert(*task);
  return added ? std::optional(Write{std::move(action)}) : std::nullopt;
}

void PreBinder::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const std::string target = target_of(write.action);
  const auto entry = unobserved_.find(target);
  if (entry == unobserved_.end() ||
      dialects::object_of(entry->second.action) != dialects::object_of(write.action))
    return;
  using enum Outcome::Kind;
  if (outcome.kind == Unknown || outcome.kind == Throttled) resends_.set(target, now + kPause);
  Time& may_land_until = entry->second.may_land_until;
  if (outcome.kind == Unknown) may_land_until = now + kMaxTimeInFlight;
  if (outcome.kind != Refused) return;
  const std::set<TaskId> tasks = entry->second.tasks;
  if (now < may_land_until) {
    resends_.set(target, may_land_until);
  } else {
    forget_write(target);
  }
  if (tasks.empty() && std::holds_alternative<dialects::EditResourceClaim>(write.action))
    maybe_stranded_.set_no_later_than(dialects::object_of(write.action).key(),
                                      now + kSharedClaimTimeout);
  for (const auto& [batch, task] : tasks)
    abort(batch,
          TaskFailure{fmt::format("a write to {} failed: {}",
                                  dialects::object_of(write.action).name, outcome.message)},
          now);
}

bool PreBinder::is_observed(const dialects::AnyWrite& action) const {
  const dialects::ObjectMeta& sent = dialects::object_of(action);
  const auto differs = [&](const auto* seen) {
    return !seen || seen->metadata.resource_version != sent.resource_version;
  };
  if (std::holds_alternative<dialects::CreateResourceClaim>(action))
    return cache_.resource_claims().find(sent.key()) != nullptr;
  if (std::holds_alternative<dialects::EditResourceClaim>(action))
    return differs(cache_.resource_claims().find(sent.key()));
  if (std::holds_alternative<dialects::SetSelectedNode>(action))
    return differs(cache_.volume_claims().claim(sent.key()));
  if (std::holds_alternative<dialects::BindVolume>(action))
    return differs(cache_.volume_claims().volumes().volume(sent.name));
  const PodRecord* record = cache_.pod(sent.key());
  return differs(record ? &record->pod : nullptr);
}

void PreBinder::forget_write(const std::string& target) {
  resends_.erase(target);
  const auto entry = unobserved_.extract(target);
  due_.insert(entry.mapped().tasks.begin(), entry.mapped().tasks.end());
  if (entry.mapped().hold != PodId::None) engine_.remove_assigned_pod(entry.mapped().hold);
}

void PreBinder::abort(BatchId id, const std::optional<TaskFailure>& failure, Time now) {
  if (!batches_.contains(id)) return;
  const Batch batch = close(id);
  for (auto& [target, write] : unobserved_) {
    const bool was_its =
        std::erase_if(write.tasks, [&](const TaskId& task) { return task.first == id; }) > 0;
    const dialects::ClaimAllocation* allocation = allocation_in(write.action);
    if (!was_its || !allocation || write.hold != PodId::None) continue;
    write.hold = PodId{kFirstHold + ++last_id_};
    if (!allocation->node.empty())
      engine_.set_assigned_pod(write.hold, device_holder(allocation->node, allocation->devices));
  }
  for (const PodId pod : batch.pods)
    failure ? engine_.bind_refused(pod, failure->message, now) : engine_.bind_not_done(pod);
  for (const PreBindTask& task : batch.tasks) {
    // After a failure, the claim is freed before its pods are planned again.
    if (const auto* claim = std::get_if<ClaimTask>(&task.what))
      maybe_stranded_.set_no_later_than(claim->key, failure ? now : now + kPause);
  }
  needs_cycle_ = true;
}

PreBinder::Batch PreBinder::close(BatchId id) {
  Batch batch = std::move(batches_.extract(id).mapped());
  for (const PodId pod : batch.pods) members_.erase(pod);
  for (const size_t task : batch.open) release_volume(batch.tasks[task]);
  deadlines_.erase(id);
  return batch;
}

bool PreBinder::has_held_device(const dialects::ResourceClaim& claim) const {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId node = ledger.find_node(cache_.resource_claims().node_of(*claim.allocation));
  return node != engine::kNone &&
         std::ranges::any_of(ledger.slots_on(node), [&](engine::SlotId id) {
           const engine::Slot& slot = ledger.slot(id);
           return slot.state == engine::Slot::State::Held &&
                  std::ranges::find_first_of(*slot.allocations, claim.allocation->devices, {},
                                             &DeviceAllocation::device,
                                             &DeviceAllocation::device) != slot.allocations->end();
         });
}

// Whether the claim was created for a pod's extended resources, and the pod then got them from a
// device plugin.
bool PreBinder::is_unused_extended_claim(const dialects::ResourceClaim& claim) const {
  if (claim.reserved_for.size() != 1) return false;
  const PodRecord* owner = cache_.pod(claim.metadata.ns + '/' + claim.reserved_for[0].name);
  return owner && owner->pod.bound() && !owner->pod.extended_claim &&
         dialects::extended_claim_name(owner->pod.metadata) == claim.metadata.name;
}

// Frees a claim that is allocated for pods that have no node, as after a crash between the
// allocation and the bind. The pods are then planned afresh.
std::optional<Write> PreBinder::free_if_stranded(const std::string& key, Time now) {
  auto earlier = fenced_.extract(key);
  const dialects::ResourceClaim* claim = cache_.resource_claims().find(key);
  if (!claim || !claim->allocation) return std::nullopt;
  std::set<std::string> waiting;
  // An earlier fence does not stop the binds that follow a later allocation.
  const bool is_same = earlier && earlier.mapped().first == claim->metadata.resource_version;
  Versions versions = is_same ? std::move(earlier.mapped().second) : Versions{};
  const dialects::Pod* unfenced = nullptr;
  for (const PodId id : cache_.resource_claims().dependant_pods(key)) {
    const PodRecord* user = cache_.pod(id);
    if (!user || user->pod.ended()) continue;
    if (!user->waiting() || !settings_.is_own_scheduler_name(user->pod.spec.common->scheduler))
      return std::nullopt;
    if (engine_.is_placed(id)) {
      maybe_stranded_.set(key, now + kPause);
      return std::nullopt;
    }
    waiting.insert(user->pod.metadata.uid);
    const std::string& version = user->pod.metadata.resource_version;
    if (versions.try_emplace(id, version).first->second == version) unfenced = &user->pod;
  }
  if (is_unused_extended_claim(*claim))
    return send(
        dialects::EditResourceClaim{claim->metadata, dialects::EditResourceClaim::Verb::Free},
        std::nullopt);
  const auto waits = [&](const dialects::ClaimConsumer& one) {
    return one.resource == "podgroups" || waiting.contains(one.uid);
  };
  if (!std::ranges::all_of(claim->reserved_for, waits)) return std::nullopt;
  // A PodGroup would otherwise keep its claim after its pods have ended or were evicted.
  const bool is_idle = !claim->reserved_for.empty() && !claim->allocation->node.empty();
  if (waiting.empty() && !is_idle) return std::nullopt;
  if (!unfenced)
    return send(
        dialects::EditResourceClaim{claim->metadata, dialects::EditResourceClaim::Verb::Free},
        std::nullopt);
  fenced_[key] = {claim->metadata.resource_version, std::move(versions)};
  maybe_stranded_.set(key, now + kPause);
  return send(fence_before_freeing(*unfenced, *claim), std::nullopt);
}

std::optional<PodId> PreBinder::take_ready() {
  if (ready_.empty()) return std::nullopt;
  const PodId pod = ready_.front();
  ready_.pop_front();
  return pod;
}

Time PreBinder::next_deadline() const {
  return due_.empty() ? std::min({deadlines_.next_deadline(), resends_.next_deadline(),
                                  maybe_stranded_.next_deadline()})
                      : kAtOnce;
}

}  // namespace muster::controllers::prebind
