#include "scheduler/controllers/volcano/job_controller.h"

#include <algorithm>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "dialects/volcano/group.h"
#include "scheduler/controllers/volcano/jobs.h"

namespace muster::controllers::volcano {
namespace {

using namespace std::chrono_literals;
using cache::WorkloadEntry;
using cache::WorkloadKey;
using dialects::ObjectMeta;
using dialects::volcano::ChildManifest;
using dialects::volcano::CreateTaskPod;
using dialects::volcano::JobChildren;
using dialects::volcano::kJobType;
using dialects::volcano::SetJobStatus;
using dialects::volcano::UpdateJobResource;
using dialects::volcano::VolcanoCommand;

// The counts in a status change with every pod, so a write waits to collect several changes.
constexpr Duration kStatusDelay = 3s;
constexpr ExponentialBackoff kJobSyncBackoff{250ms, 30s};
constexpr int kSyncsAtOnce = 64;

std::vector<int> sizes_of(const dialects::volcano::VolcanoJob& job) {
  std::vector<int> sizes = {job.minimum};
  for (const dialects::volcano::TaskSpec& task : job.tasks) sizes.push_back(task.replicas);
  return sizes;
}

// The object that a write creates or updates, as "plural/name". Empty for a status or a deletion.
std::string created_by(const dialects::AnyWrite& write) {
  const std::string& name = dialects::object_of(write).name;
  if (const auto* creation = std::get_if<dialects::volcano::CreateJobResource>(&write))
    return creation->plural + '/' + name;
  if (const auto* update = std::get_if<UpdateJobResource>(&write))
    return update->plural + '/' + name;
  return std::holds_alternative<CreateTaskPod>(write) ? "pods/" + name : "";
}

}  // namespace

void VolcanoJobController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (WorkloadId id : changes.touched) {
    if (const WorkloadEntry* part = cache_.workload(id)) id = cache_.top_level_workload(*part).id;
    if (managed_job(cache_.workload(id))) {
      queue_.add(id, now);
    } else if (states_.contains(id) && !queue_.is_writing(id)) {
      forget(id);
    }
  }
  if (!changes.controller_objects) return;
  for (const auto& [key, command] : cache_.controller_objects().commands) {
    const WorkloadEntry* target =
        cache_.workload(WorkloadKey::of(command.metadata.ns, command.target.name, kJobType));
    if (managed_job(target)) queue_.add(target->id, now);
  }
}

void VolcanoJobController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.admissions) {
    if (managed_job(cache_.workload(id))) queue_.add(id, now);
  }
  for (const WorkloadId id : decisions.evictions) {
    const WorkloadEntry& victim = *cache_.workload(id);
    const auto state = states_.find(victim.as_child ? victim.as_child->parent : id);
    if (state == states_.end()) continue;
    // The loss of a pod that Muster evicts is no event for the lifecycle policies.
    for (const auto* pods : {&victim.pods, &victim.child_pods}) {
      for (const auto& [pod, record] : *pods)
        state->second.observed.pods[record->pod.metadata.name] = false;
    }
  }
}

std::optional<Write> VolcanoJobController::next_write(Time now) {
  for (int syncs = 0; writes_.empty() && syncs < kSyncsAtOnce; ++syncs) {
    const std::optional<WorkloadId> id = queue_.pop(now);
    if (!id) break;
    const WorkloadEntry* entry = cache_.workload(*id);
    if (const dialects::FrameworkJob* job = managed_job(entry)) {
      sync_job({*entry, *job, states_[*id], now});
    } else {
      forget(*id);
    }
  }
  return pop_write(writes_);
}

const dialects::FrameworkJob* VolcanoJobController::managed_job(const WorkloadEntry* entry) const {
  const dialects::FrameworkJob* job = volcano_job_in(entry);
  const bool is_managed =
      job && job->is_run_by_us(settings_) && !job->metadata.deleting && !entry->is_dispatched;
  return is_managed ? job : nullptr;
}

void VolcanoJobController::forget(WorkloadId id) {
  states_.erase(id);
  queue_.remove(id);
}

void VolcanoJobController::sync_job(const JobSync& sync) {
  const WorkloadId id = sync.entry.id;
  const ObjectMeta& metadata = sync.job.metadata;
  JobState& state = sync.state;
  if (state.uid != metadata.uid) {
    state = {metadata.uid};
    queue_.reset_backoff(id, sync.now);
  }
  if (state.outdated_version == metadata.resource_version) return;
  const VolcanoCommand* command = command_for(metadata);
  const std::vector<const dialects::Pod*> pods = observe_pods(sync);
  JobSyncPlan plan = plan_job_sync(sync.job, pods, requested_action(command, state.refusals),
                                   state.observed, sync.now);
  queue_.add(id, plan.next_deadline);
  if (plan.must_write_status_first) {
    state.refusals.since = kNever;
    return send(id, SetJobStatus{metadata, sync.job.volcano_job, std::move(plan.status)});
  }
  const auto remove = [&](const auto& deletion) {
    if (try_expect(sync, deletion.object.uid)) send(id, deletion);
  };
  if (command) remove(dialects::volcano::DeleteCommand{command->metadata});
  if (plan.has_expired) return remove(dialects::volcano::DeleteVolcanoJob{metadata});
  for (const dialects::Pod* pod : plan.to_delete) remove(dialects::DeletePod{pod->metadata});
  create_pods(sync, plan);
  if (!queue_.is_writing(id)) sync_status(sync, std::move(plan.status));
}

std::vector<const dialects::Pod*> VolcanoJobController::observe_pods(const JobSync& sync) const {
  JobState& state = sync.state;
  // A pod may be garbage collected with its node before its disruption condition is ever seen.
  const engine::Ledger& ledger = engine_.ledger();
  for (const auto& [pod, name] : std::exchange(state.nodes, {})) {
    const engine::NodeId node = ledger.find_node(name);
    if (node == engine::kNone || !ledger.exists(node) ||
        cache_.node_health().not_ready_since(name) != kNever)
      state.observed.disrupted.insert(pod);
  }
  state.expectations.erase_expired(sync.now);
  std::vector<const dialects::Pod*> pods;
  for (const cache::PodRecord* record : cache_.pods_under(*sync.entry.key)) {
    const dialects::Pod& pod = record->pod;
    if (!pod.owner || pod.owner->uid != sync.job.metadata.uid) continue;
    pods.push_back(&pod);
    state.expectations.erase("pods/" + pod.metadata.name);
    if (pod.bound()) state.nodes[pod.metadata.name] = pod.spec.node;
  }
  return pods;
}

const VolcanoCommand* VolcanoJobController::command_for(const ObjectMeta& job) const {
  const auto& commands = cache_.controller_objects().commands;
  for (auto next = commands.lower_bound(job.ns + '/');
       next != commands.end() && next->second.metadata.ns == job.ns; ++next) {
    const dialects::OwnerReference& target = next->second.target;
    if (target.name == job.name && (target.kind == kJobType || target.kind == "Job") &&
        (target.uid.empty() || target.uid == job.uid))
      return &next->second;
  }
  return nullptr;
}

std::optional<RequestedAction> VolcanoJobController::requested_action(
    const VolcanoCommand* command, const Refusals& refusals) const {
  if (const auto action =
          command ? dialects::volcano::action_named(command->action) : std::nullopt) {
    return RequestedAction{
        action, fmt::format("the Command {} {}", command->metadata.name, command->metadata.uid)};
  }
  if (!refusals.invalid_pod.empty()) return RequestedAction{std::nullopt, refusals.invalid_pod};
  if (refusals.since == kNever || refusals.since + settings_.gang_timeout > refusals.last)
    return std::nullopt;
  return RequestedAction{dialects::volcano::JobAction::AbortJob, "a refusal: " + refusals.message};
}

// The prerequisites are written first, and the pods in the sync that follows their outcomes.
void VolcanoJobController::create_pods(const JobSync& sync, const JobSyncPlan& plan) {
  const WorkloadId id = sync.entry.id;
  // A Job in one of Kueue's queues is admitted only after it has pods.
  const bool may_create = !engine_.workload(id) || !sync.entry.queue.empty() ||
                          (engine_.admission(id) && !engine_.eviction(id));
  std::vector<int>& written_sizes = sync.state.prerequisite_sizes;
  const std::vector<int> sizes = sizes_of(*sync.job.volcano_job);
  const bool is_resized = !written_sizes.empty() && written_sizes != sizes;
  if (!is_resized && (!may_create || plan.to_create.empty())) return;
  if (written_sizes != sizes) {
    written_sizes = sizes;
    return create_prerequisites(sync, JobChildren(sync.job).prerequisites());
  }
  std::optional<JobChildren> children;
  for (const auto& [task, index] : plan.to_create) {
    const std::string name =
        dialects::volcano::pod_name(sync.job.metadata.name, sync.job.roles[task].name, index);
    if (!try_expect(sync, "pods/" + name)) continue;
    if (!children) children.emplace(sync.job);
    last_pod_creation_ = sync.now;
    send(id, create_pod(children->pod(task, index), sync.job.metadata));
  }
}

void VolcanoJobController::create_prerequisites(const JobSync& sync,
                                                const std::vector<ChildManifest>& children) {
  const ObjectMeta& owner = sync.job.metadata;
  for (const ChildManifest& child : children) {
    sync.state.fallbacks[child.plural + '/' + child.name] = update_resource(child, owner);
    send(sync.entry.id, create_resource(child, owner));
  }
}

void VolcanoJobController::sync_status(const JobSync& sync,
                                       dialects::volcano::VolcanoJobStatus wanted) {
  JobState& state = sync.state;
  const dialects::volcano::VolcanoJobStatus& stored = sync.job.volcano_job->status;
  if (wanted == stored) {
    state.status_due = kNever;
    return;
  }
  state.status_due = std::min(state.status_due, sync.now + kStatusDelay);
  // For a limited time, the status also yields to the creation of other Jobs' pods.
  const Time due = std::clamp(last_pod_creation_ + kStatusDelay, state.status_due,
                              state.status_due + 3 * kStatusDelay);
  if (due > sync.now) return queue_.add(sync.entry.id, due);
  state.status_due = kNever;
  // Only a Job that waits gets its PodGroup here. One that starts at once thus saves a write.
  if (stored.phase == dialects::volcano::JobPhase::New && state.prerequisite_sizes.empty())
    create_prerequisites(sync, {JobChildren(sync.job).group(false)});
  send(sync.entry.id, SetJobStatus{sync.job.metadata, sync.job.volcano_job, std::move(wanted)});
}

bool VolcanoJobController::try_expect(const JobSync& sync, const std::string& key) {
  if (sync.state.expectations.try_expect(key, sync.now)) return true;
  queue_.add(sync.entry.id, sync.state.expectations.deadline(key));
  return false;
}

void VolcanoJobController::send(WorkloadId id, dialects::AnyWrite write) {
  queue_.start_write(id);
  writes_.push_back({std::move(write), id});
}

void VolcanoJobController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  const WorkloadId id = write.workload;
  JobState& state = states_.at(id);
  const ObjectMeta& object = dialects::object_of(write.action);
  const std::string key = created_by(write.action);
  const bool creates = !key.empty();
  const bool creates_pod = std::holds_alternative<CreateTaskPod>(write.action);
  const bool sets_status = std::holds_alternative<SetJobStatus>(write.action);
  const bool deletes = !creates && !sets_status;
  const auto fallback = state.fallbacks.extract(key);
  queue_.finish_write(id, now);
  if (fallback && outcome.kind == Outdated) return send(id, fallback.mapped());
  if (sets_status && outcome.kind == Done) state.outdated_version = object.resource_version;
  if (outcome.kind == Done || (deletes && outcome.kind == Outdated)) {
    if (creates_pod) state.refusals.since = kNever;
    return queue_.reset_backoff(id, now);
  }
  queue_.back_off(id, kJobSyncBackoff, now);
  if (!sets_status) state.expectations.erase(creates ? key : object.uid);
  if (creates && !creates_pod) state.prerequisite_sizes.clear();
  if (creates && outcome.kind != Throttled && outcome.kind != Unknown)
    record_refusal(write, outcome, state.refusals, now);
}

void VolcanoJobController::record_refusal(const Write& write, const Outcome& outcome,
                                          Refusals& refusals, Time now) {
  const auto* pod = std::get_if<CreateTaskPod>(&write.action);
  // A terminating pod of the same name, such as one of an earlier Job, only has to be waited for.
  const cache::PodRecord* other = pod ? cache_.pod(pod->object.key()) : nullptr;
  if (other && other->pod.metadata.deleting) return;
  // Volcano's webhook would have rejected the Job, and no retry can succeed.
  if (pod && outcome.cause == Outcome::Cause::InvalidObject) refusals.invalid_pod = outcome.message;
  const bool is_taken = std::holds_alternative<UpdateJobResource>(write.action) ||
                        outcome.kind == Outcome::Kind::Outdated;
  refusals.message = fmt::format("{}: {}", created_by(write.action),
                                 is_taken ? "it exists, and is not this Job's" : outcome.message);
  // A creation that is sent twice is refused once. A long gap therefore starts a new run, so that
  // such a refusal cannot abort the Job much later.
  const bool continues_run = std::exchange(refusals.last, now) + 4 * kJobSyncBackoff.max > now;
  if (refusals.since != kNever && continues_run) return;
  refusals.since = now;
  if (const WorkloadEntry* entry = cache_.workload(write.workload))
    event_recorder_.warn(*entry, "FailedCreate", "cannot create " + refusals.message);
}

}  // namespace muster::controllers::volcano
