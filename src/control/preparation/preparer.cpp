#include "control/preparation/preparer.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::control::preparation {
namespace {

using assembly::PodRecord;

constexpr Duration kLongestWait = std::chrono::minutes(10);
constexpr Duration kPause = std::chrono::seconds(1);
// The API server gives a request up after a minute.
constexpr Duration kLongestFlight = std::chrono::minutes(2);
// A claim that has a name of its own may be allocated on purpose, and a group may get pods again.
constexpr Duration kPatienceWithShared = std::chrono::minutes(1);
// The assembler counts its ids up from 1.
constexpr uint64_t kFirstHold = uint64_t{1} << 63;

std::string target_of_claim(const std::string& key) { return "claim " + key; }

std::string target_of(const Action& action) {
  const std::string key = object_of(action).key();
  const bool is_claim =
      std::holds_alternative<EditClaim>(action) || std::holds_alternative<Manage>(action);
  return is_claim ? target_of_claim(key) : fmt::format("{} {}", action.index(), key);
}

const dialects::Allocation* allocation_in(const Action& action) {
  const auto* edit = std::get_if<EditClaim>(&action);
  return edit && edit->allocation ? &*edit->allocation : nullptr;
}

}  // namespace

void Preparer::observe(const assembly::Changes& changes, Time now) {
  for (auto entry = unsettled_.begin(); entry != unsettled_.end();) {
    const auto& [target, write] = *entry++;
    // Nobody waits for a claim that was made for a batch that is over.
    const bool is_void = std::holds_alternative<Manage>(write.action) && write.tasks.empty();
    if (is_void || has_moved(write.action)) settle(target);
  }
  for (const PodId id : changes.pods) {
    const auto member = members_.find(id);
    if (member == members_.end()) continue;
    if (const PodRecord* record = cache_.pod(id); !record || !record->waiting()) {
      give_up(member->second.batch, std::nullopt, now);
    } else {
      for (const size_t task : member->second.tasks) due_.emplace(member->second.batch, task);
    }
  }
  for (const std::string& key : changes.claims) {
    const dialects::ResourceClaim* claim = cache_.claims().find(key);
    if (claim && claim->allocation) suspects_.set(key, now + patience_with(*claim));
  }
}

// A claim whose pods were fenced is freed as soon as that shows, before they are planned again.
Duration Preparer::patience_with(const dialects::ResourceClaim& claim) const {
  if (fenced_.contains(claim.metadata.key())) return {};
  const bool is_groups =
      std::ranges::count(claim.reservers, "podgroups", &dialects::Reserver::resource) > 0;
  const bool may_be_meant = (claim.owner_uid.empty() || is_groups) &&
                            claim.allocation->conditions.empty() && !is_promised(claim);
  return may_be_meant ? kPatienceWithShared : kPause;
}

void Preparer::follow(const engine::Decisions& decisions, Time now) {
  wants_turn_ = false;
  for (auto first = decisions.binds.begin(); first != decisions.binds.end();) {
    std::vector<PodId> pods;
    bool has_needs = false;
    for (const WorkloadId workload = first->workload;
         first != decisions.binds.end() && first->workload == workload; ++first) {
      // A gated pod comes round again, and another scheduler prepares its own.
      const PodRecord* record = cache_.pod(first->pod);
      if (!record || record->pod.spec.common->awaits_release ||
          !settings_.answers_to(record->pod.spec.common->scheduler))
        continue;
      pods.push_back(first->pod);
      has_needs = has_needs || needs_preparing(*record);
    }
    if (has_needs) begin(pods, now);
  }
  for (const PodId pod : decisions.overtaken) {
    if (const auto member = members_.find(pod); member != members_.end()) {
      give_up(member->second.batch, std::nullopt, now);
    } else if (std::erase(ready_, pod) > 0) {
      engine_.bind_not_done(pod);
      wants_turn_ = true;
    }
  }
}

bool Preparer::needs_preparing(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  const auto is_unbound = [&](const dialects::ClaimUse& use) {
    const dialects::Claim* claim =
        cache_.storage().claim(pod.metadata.space + '/' + pod.claim_name(use));
    return claim && !claim->bound;
  };
  return std::ranges::any_of(pod.spec.common->claims, is_unbound) ||
         (record.ties && !cache_.claims().of(pod).empty());
}

void Preparer::begin(const std::vector<PodId>& pods, Time now) {
  Promises promised = promises();
  const BatchId id = ++last_id_;
  Batch& batch = batches_[id];
  std::vector<Placed> placed;
  for (const PodId pod : pods) {
    if (!engine_.begin_bind(pod)) continue;
    batch.pods.push_back(pod);
    members_[pod] = {id};
    placed.push_back({*cache_.pod(pod), *engine_.node_of(pod), engine_.grants_of(pod)});
  }
  std::optional<Failure> failure = plan_claims(cache_, placed, now, promised, batch.tasks);
  if (!failure) failure = plan_volumes(cache_, placed, promised, batch.tasks);
  if (failure) return give_up(id, failure, now);
  for (size_t task = 0; task < batch.tasks.size(); ++task) {
    batch.open.insert(task);
    due_.emplace(id, task);
    members_[batch.tasks[task].pod].tasks.push_back(task);
  }
  deadlines_.set(id, now + kLongestWait);
  if (batch.tasks.empty()) std::ranges::copy(close(id).pods, std::back_inserter(ready_));
}

// The ledger has the devices that are on nodes.
Promises Preparer::promises() const {
  Promises promises;
  const auto add = [&](const dialects::Allocation& allocation) {
    std::ranges::copy(allocation.grants, std::back_inserter(promises.devices));
  };
  const bool has_remote = !cache_.inventory().pools_on(assembly::Inventory::kNetwork).empty();
  for (const auto& [id, batch] : batches_) {
    for (const size_t index : batch.open) {
      const auto& what = batch.tasks[index].what;
      if (const auto* task = std::get_if<VolumeTask>(&what)) promises.volumes.insert(task->volume);
      if (const auto* task = std::get_if<ClaimTask>(&what); task && has_remote)
        add(task->allocation);
    }
  }
  for (const auto& [target, write] : unsettled_) {
    if (write.hold != PodId::None) add(*allocation_in(write.action));
  }
  return promises;
}

std::optional<Write> Preparer::next(Time now) {
  while (const std::optional<BatchId> id = deadlines_.take_due(now))
    give_up(*id,
            Failure{fmt::format("its devices or volumes were not ready within {}",
                                format_duration(kLongestWait))},
            now);
  if (const std::optional<std::string> target = resends_.take_due(now))
    return Write{unsettled_.at(*target).action};
  while (!due_.empty()) {
    if (std::optional<Write> write = work_on(due_.extract(due_.begin()).value(), now)) return write;
  }
  while (const std::optional<std::string> key = suspects_.take_due(now)) {
    if (std::optional<Write> write = free_if_stranded(*key, now)) return write;
  }
  return std::nullopt;
}

std::optional<Write> Preparer::work_on(TaskId id, Time now) {
  const auto batch = batches_.find(id.first);
  if (batch == batches_.end() || !batch->second.open.contains(id.second)) return std::nullopt;
  Task& task = batch->second.tasks[id.second];
  const PodRecord* record = cache_.pod(task.pod);
  const Node* node = engine_.node_of(task.pod);
  Progress progress = Failure{"its pod is gone"};
  if (record && node)
    progress =
        std::visit([&](auto& what) { return advance(cache_, *record, *node, what); }, task.what);
  if (auto* action = std::get_if<Action>(&progress)) return send(std::move(*action), id);
  if (const auto* failure = std::get_if<Failure>(&progress)) give_up(id.first, *failure, now);
  if (!std::holds_alternative<Done>(progress) || awaits_write(task, id)) return std::nullopt;
  batch->second.open.erase(id.second);
  if (batch->second.open.empty())
    std::ranges::copy(close(id.first).pods, std::back_inserter(ready_));
  return std::nullopt;
}

// A claim that looks ready may be about to be freed.
bool Preparer::awaits_write(const Task& task, TaskId id) {
  const auto* claim = std::get_if<ClaimTask>(&task.what);
  const auto write = claim ? unsettled_.find(target_of_claim(claim->key)) : unsettled_.end();
  if (write == unsettled_.end()) return false;
  write->second.tasks.insert(id);
  return true;
}

// A second write to one object waits for the first, and is then thought over again.
std::optional<Write> Preparer::send(Action action, std::optional<TaskId> task) {
  const auto [entry, added] = unsettled_.try_emplace(target_of(action), Unsettled{action});
  if (task) entry->second.tasks.insert(*task);
  return added ? std::optional(Write{std::move(action)}) : std::nullopt;
}

void Preparer::finished(const Write& write, const Outcome& outcome, Time now) {
  const std::string target = target_of(write.action);
  const auto entry = unsettled_.find(target);
  if (entry == unsettled_.end() || object_of(entry->second.action) != object_of(write.action))
    return;
  using enum Outcome::Kind;
  if (outcome.kind == Unknown || outcome.kind == Throttled) resends_.set(target, now + kPause);
  Time& may_land_until = entry->second.may_land_until;
  if (outcome.kind == Unknown) may_land_until = now + kLongestFlight;
  if (outcome.kind != Refused) return;
  const std::set<TaskId> tasks = entry->second.tasks;
  if (now < may_land_until) {
    resends_.set(target, may_land_until);
  } else {
    settle(target);
  }
  if (tasks.empty() && std::holds_alternative<EditClaim>(write.action))
    suspects_.set_by(object_of(write.action).key(), now + kPatienceWithShared);
  for (const auto& [batch, task] : tasks)
    give_up(batch,
            Failure{fmt::format("a write to {} failed: {}", object_of(write.action).name,
                                outcome.message)},
            now);
}

bool Preparer::has_moved(const Action& action) const {
  const dialects::Metadata& sent = object_of(action);
  const auto differs = [&](const auto* seen) {
    return !seen || seen->metadata.version != sent.version;
  };
  if (std::holds_alternative<Manage>(action)) return cache_.claims().find(sent.key()) != nullptr;
  if (std::holds_alternative<EditClaim>(action)) return differs(cache_.claims().find(sent.key()));
  if (std::holds_alternative<SelectNode>(action))
    return differs(cache_.storage().claim(sent.key()));
  if (std::holds_alternative<GiveVolume>(action))
    return differs(cache_.storage().supply().volume(sent.name));
  const PodRecord* record = cache_.pod(sent.key());
  return differs(record ? &record->pod : nullptr);
}

void Preparer::settle(const std::string& target) {
  resends_.erase(target);
  const auto entry = unsettled_.extract(target);
  due_.insert(entry.mapped().tasks.begin(), entry.mapped().tasks.end());
  if (entry.mapped().hold != PodId::None) engine_.remove_occupant(entry.mapped().hold);
}

void Preparer::give_up(BatchId id, const std::optional<Failure>& failure, Time now) {
  if (!batches_.contains(id)) return;
  const Batch batch = close(id);
  for (auto& [target, write] : unsettled_) {
    const bool was_its =
        std::erase_if(write.tasks, [&](const TaskId& task) { return task.first == id; }) > 0;
    const dialects::Allocation* allocation = allocation_in(write.action);
    if (!was_its || !allocation || write.hold != PodId::None) continue;
    write.hold = PodId{kFirstHold + ++last_id_};
    if (!allocation->node.empty())
      engine_.set_occupant(write.hold, bare_occupant(allocation->node, allocation->grants));
  }
  for (const PodId pod : batch.pods)
    failure ? engine_.bind_refused(pod, failure->message, now) : engine_.bind_not_done(pod);
  for (const Task& task : batch.tasks) {
    // After a failure the claim is freed before its pods are planned again.
    if (const auto* claim = std::get_if<ClaimTask>(&task.what))
      suspects_.set_by(claim->key, failure ? now : now + kPause);
  }
  wants_turn_ = true;
}

Preparer::Batch Preparer::close(BatchId id) {
  Batch batch = std::move(batches_.extract(id).mapped());
  for (const PodId pod : batch.pods) members_.erase(pod);
  deadlines_.erase(id);
  return batch;
}

bool Preparer::is_promised(const dialects::ResourceClaim& claim) const {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId node = ledger.find_node(cache_.claims().node_of(*claim.allocation));
  return node != engine::kNone &&
         std::ranges::any_of(ledger.slots_on(node), [&](engine::SlotId id) {
           const engine::Slot& slot = ledger.slot(id);
           return slot.state == engine::Slot::State::Held &&
                  std::ranges::find_first_of(*slot.grants, claim.allocation->grants, {},
                                             &Grant::device, &Grant::device) != slot.grants->end();
         });
}

// The claim was made for a pod's extended resources, and the pod then went to a device plugin.
bool Preparer::is_left_behind(const dialects::ResourceClaim& claim) const {
  if (claim.reservers.size() != 1) return false;
  const PodRecord* owner = cache_.pod(claim.metadata.space + '/' + claim.reservers[0].name);
  return owner && owner->pod.bound() && !owner->pod.extended_claim &&
         dialects::extended_claim_name(owner->pod.metadata) == claim.metadata.name;
}

// Its pods are then planned afresh, as after a crash between the claim and the bind.
std::optional<Write> Preparer::free_if_stranded(const std::string& key, Time now) {
  auto earlier = fenced_.extract(key);
  const dialects::ResourceClaim* claim = cache_.claims().find(key);
  if (!claim || !claim->allocation) return std::nullopt;
  std::set<std::string> waiting;
  // A fence says nothing of binds for a later allocation.
  const bool is_same = earlier && earlier.mapped().first == claim->metadata.version;
  Versions versions = is_same ? std::move(earlier.mapped().second) : Versions{};
  const dialects::Pod* unfenced = nullptr;
  for (const PodId id : cache_.claims().followers(key)) {
    const PodRecord* user = cache_.pod(id);
    if (!user || user->pod.ended()) continue;
    if (!user->waiting() || !settings_.answers_to(user->pod.spec.common->scheduler))
      return std::nullopt;
    if (engine_.placed(id)) {
      suspects_.set(key, now + kPause);
      return std::nullopt;
    }
    waiting.insert(user->pod.metadata.uid);
    const std::string& version = user->pod.metadata.version;
    if (versions.try_emplace(id, version).first->second == version) unfenced = &user->pod;
  }
  if (is_left_behind(*claim))
    return send(EditClaim{claim->metadata, EditClaim::Verb::Free}, std::nullopt);
  const auto waits = [&](const dialects::Reserver& one) {
    return one.resource == "podgroups" || waiting.contains(one.uid);
  };
  if (!std::ranges::all_of(claim->reservers, waits)) return std::nullopt;
  // A PodGroup would keep its claim when its pods have ended or were evicted.
  const bool is_idle = !claim->reservers.empty() && !claim->allocation->node.empty();
  if (waiting.empty() && !is_idle) return std::nullopt;
  if (!unfenced) return send(EditClaim{claim->metadata, EditClaim::Verb::Free}, std::nullopt);
  fenced_[key] = {claim->metadata.version, std::move(versions)};
  suspects_.set(key, now + kPause);
  return send(fence_before_freeing(*unfenced, *claim), std::nullopt);
}

std::optional<PodId> Preparer::take_ready() {
  if (ready_.empty()) return std::nullopt;
  const PodId pod = ready_.front();
  ready_.pop_front();
  return pod;
}

Time Preparer::wake() const {
  return due_.empty() ? std::min({deadlines_.wake(), resends_.wake(), suspects_.wake()}) : kAtOnce;
}

}  // namespace muster::control::preparation
