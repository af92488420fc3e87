#include "scheduler/controllers/volcano/job_controller.h"

#include <fmt/format.h>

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
using dialects::volcano::UpdateJobResource;
using dialects::volcano::VolcanoCommand;

constexpr Duration kTimeToShow = 30s;
// Counts change with every pod, and are written once they have had time to settle.
constexpr Duration kStatusDelay = 3s;
constexpr Duration kLongestSyncPause = 30s;
constexpr int kSyncsAtOnce = 64;

std::vector<int> sizes_of(const dialects::volcano::VolcanoJob& job) {
  std::vector<int> sizes = {job.minimum};
  for (const dialects::volcano::TaskSpec& task : job.tasks) sizes.push_back(task.replicas);
  return sizes;
}

// The object that a write is to bring about, as "plural/name". Empty for a status or a deletion.
std::string created_by(const dialects::AnyWrite& write) {
  const std::string& name = dialects::object_of(write).name;
  if (const auto* creation = std::get_if<dialects::volcano::CreateJobResource>(&write))
    return creation->plural + '/' + name;
  if (const auto* update = std::get_if<UpdateJobResource>(&write))
    return update->plural + '/' + name;
  return std::holds_alternative<CreateTaskPod>(write) ? "pods/" + name : "";
}

}  // namespace

bool VolcanoJobController::is_managed(const WorkloadEntry* entry) const {
  return entry && entry->volcano_job() && !entry->framework->metadata.deleting &&
         !entry->is_dispatched && settings_.is_own_scheduler_name(entry->volcano_job()->scheduler);
}

void VolcanoJobController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (WorkloadId id : changes.touched) {
    if (const WorkloadEntry* part = cache_.workload(id)) id = cache_.top_level_workload(*part).id;
    if (is_managed(cache_.workload(id))) {
      timer_queue_.set_no_later_than(id, now);
    } else if (const auto state = states_.find(id);
               state != states_.end() && state->second.unanswered == 0) {
      states_.erase(state);
    }
  }
  if (!changes.controller_objects) return;
  for (const auto& [key, command] : cache_.controller_objects().commands) {
    const WorkloadEntry* target =
        cache_.workload(WorkloadKey::of(command.metadata.ns, command.target.name, kJobType));
    if (is_managed(target)) timer_queue_.set_no_later_than(target->id, now);
  }
}

void VolcanoJobController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.admissions) {
    if (is_managed(cache_.workload(id))) timer_queue_.set_no_later_than(id, now);
  }
  for (const WorkloadId id : decisions.evictions) {
    const WorkloadEntry& victim = *cache_.workload(id);
    const auto state = states_.find(victim.as_child ? victim.as_child->parent : id);
    if (state == states_.end()) continue;
    for (const auto* pods : {&victim.pods, &victim.child_pods}) {
      for (const auto& [pod, record] : *pods)
        state->second.observed.pods[record->pod.metadata.name] = false;
    }
  }
}

std::optional<Write> VolcanoJobController::next_write(Time now) {
  for (int syncs = 0; writes_.empty() && syncs < kSyncsAtOnce; ++syncs) {
    const std::optional<WorkloadId> id = timer_queue_.take_due(now);
    if (!id) break;
    const WorkloadEntry* entry = cache_.workload(*id);
    JobState& state = states_[*id];
    if (state.unanswered > 0) continue;
    if (!is_managed(entry)) {
      states_.erase(*id);
    } else if (now < state.resumes) {
      timer_queue_.set(*id, state.resumes);
    } else {
      sync(*entry, state, now);
    }
  }
  return pop_write(writes_);
}

void VolcanoJobController::send(WorkloadId id, JobState& state, dialects::AnyWrite any_write) {
  ++state.unanswered;
  writes_.push_back({std::move(any_write), id});
}

// If it is not, it is from now on.
bool VolcanoJobController::is_awaited(WorkloadId id, JobState& state, const std::string& key,
                                      Time now) {
  const auto [entry, added] = state.awaited.try_emplace(key, now + kTimeToShow);
  if (!added) timer_queue_.set_no_later_than(id, entry->second);
  return !added;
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

// A pod may be collected with its node before its condition was ever seen.
void VolcanoJobController::record_lost_nodes(const std::vector<const dialects::Pod*>& pods,
                                             JobState& state) const {
  const engine::Ledger& ledger = engine_.ledger();
  for (const auto& [pod, name] : std::exchange(state.nodes, {})) {
    const engine::NodeId node = ledger.find_node(name);
    if (node == engine::kNone || !ledger.exists(node) ||
        cache_.node_health().not_ready_since(name) != kNever)
      state.observed.disrupted.insert(pod);
  }
  for (const dialects::Pod* pod : pods) {
    if (pod->bound()) state.nodes[pod->metadata.name] = pod->spec.node;
  }
}

void VolcanoJobController::sync(const WorkloadEntry& assembly, JobState& state, Time now) {
  const dialects::FrameworkJob& framework = *assembly.framework;
  const ObjectMeta& job = framework.metadata;
  if (state.uid != job.uid) state = {job.uid};
  if (state.outdated_version == job.resource_version) return;
  std::erase_if(state.awaited, [&](const auto& entry) { return entry.second <= now; });
  std::vector<const dialects::Pod*> pods;
  for (const cache::PodRecord* record : cache_.pods_under(*assembly.key)) {
    if (!record->pod.owner || record->pod.owner->uid != job.uid) continue;
    pods.push_back(&record->pod);
    state.awaited.erase("pods/" + record->pod.metadata.name);
  }
  const VolcanoCommand* command = command_for(job);
  std::optional<RequestedAction> requested;
  if (const auto action =
          command ? dialects::volcano::action_named(command->action) : std::nullopt) {
    requested = {action,
                 fmt::format("the Command {} {}", command->metadata.name, command->metadata.uid)};
  } else if (!state.invalid_pod.empty()) {
    requested = {std::nullopt, state.invalid_pod};
  } else if (state.refused_since != kNever &&
             state.refused_since + settings_.gang_timeout <= state.last_refused) {
    requested = {dialects::volcano::JobAction::AbortJob, "a refusal: " + state.refusal};
  }
  record_lost_nodes(pods, state);
  JobSyncPlan plan = plan_job_sync(framework, pods, requested, state.observed, now);
  timer_queue_.set_no_later_than(assembly.id, plan.next_deadline);
  if (plan.must_write_status_first) {
    state.refused_since = kNever;
    return send(
        assembly.id, state,
        dialects::volcano::SetJobStatus{job, framework.volcano_job, std::move(plan.status)});
  }
  const auto remove = [&](const auto& deletion) {
    if (!is_awaited(assembly.id, state, deletion.object.uid, now))
      send(assembly.id, state, deletion);
  };
  if (command) remove(dialects::volcano::DeleteCommand{command->metadata});
  if (plan.has_expired) return remove(dialects::volcano::DeleteVolcanoJob{job});
  for (const dialects::Pod* pod : plan.to_delete) remove(dialects::DeletePod{pod->metadata});
  create(assembly, state, plan, now);
  if (state.unanswered == 0) report(assembly, state, plan, now);
}

void VolcanoJobController::create(const WorkloadEntry& entry, JobState& state,
                                  const JobSyncPlan& plan, Time now) {
  const dialects::FrameworkJob& framework = *entry.framework;
  const Workload* workload = engine_.workload(entry.id);
  // In a queue of Kueue's, it is admitted only once it has pods.
  const bool has_room = !workload || !entry.queue.empty() ||
                        (engine_.admission(entry.id) && !engine_.eviction(entry.id));
  const std::vector<int> sizes = sizes_of(*framework.volcano_job);
  const bool is_resized = !state.prerequisite_sizes.empty() && state.prerequisite_sizes != sizes;
  if (!is_resized && (!has_room || plan.to_create.empty())) return;
  if (state.prerequisite_sizes != sizes) {
    state.prerequisite_sizes = sizes;
    return create_prerequisites(entry, state, JobChildren(framework).prerequisites());
  }
  std::optional<JobChildren> children;
  for (const auto& [task, index] : plan.to_create) {
    const std::string name =
        dialects::volcano::pod_name(framework.metadata.name, framework.roles[task].name, index);
    if (is_awaited(entry.id, state, "pods/" + name, now)) continue;
    if (!children) children.emplace(framework);
    last_creation_ = now;
    send(entry.id, state, create_pod(children->pod(task, index), framework.metadata));
  }
}

void VolcanoJobController::create_prerequisites(const WorkloadEntry& entry, JobState& state,
                                                const std::vector<ChildManifest>& children) {
  for (const ChildManifest& child : children) {
    const ObjectMeta& job = entry.framework->metadata;
    state.claims[child.plural + '/' + child.name] = update_resource(child, job);
    send(entry.id, state, create_resource(child, job));
  }
}

// A Job that waits gets its PodGroup here, so that one that starts at once needs one write less.
void VolcanoJobController::report(const WorkloadEntry& entry, JobState& state, JobSyncPlan& plan,
                                  Time now) {
  const dialects::FrameworkJob& framework = *entry.framework;
  if (plan.status == framework.volcano_job->status) {
    state.status_due = kNever;
    return;
  }
  state.status_due = std::min(state.status_due, now + kStatusDelay);
  // It also gives way, for a while, to the creation of other Jobs' pods.
  const Time due = std::clamp(last_creation_ + kStatusDelay, state.status_due,
                              state.status_due + 3 * kStatusDelay);
  if (due > now) return timer_queue_.set_no_later_than(entry.id, due);
  state.status_due = kNever;
  if (framework.volcano_job->status.phase == dialects::volcano::JobPhase::New &&
      state.prerequisite_sizes.empty())
    create_prerequisites(entry, state, {JobChildren(framework).group(false)});
  send(entry.id, state,
       dialects::volcano::SetJobStatus{framework.metadata, framework.volcano_job,
                                       std::move(plan.status)});
}

void VolcanoJobController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  JobState& state = states_.at(write.workload);
  const ObjectMeta& object = dialects::object_of(write.any_write);
  const std::string key = created_by(write.any_write);
  const bool creates = !key.empty();
  const bool creates_pod = std::holds_alternative<CreateTaskPod>(write.any_write);
  const bool sets_status = std::holds_alternative<dialects::volcano::SetJobStatus>(write.any_write);
  const bool deletes = !creates && !sets_status;
  const auto claim = state.claims.extract(key);
  if (--state.unanswered == 0) timer_queue_.set_no_later_than(write.workload, now);
  if (claim && outcome.kind == Outdated) return send(write.workload, state, claim.mapped());
  if (sets_status && outcome.kind == Done) state.outdated_version = object.resource_version;
  if (outcome.kind == Done || (deletes && outcome.kind == Outdated)) {
    if (creates_pod) state.refused_since = kNever;
    if (state.resumes <= now) state.pause = {};
    return;
  }
  if (state.resumes <= now)
    state.pause = std::clamp<Duration>(2 * state.pause, 250ms, kLongestSyncPause);
  state.resumes = now + state.pause;
  if (!sets_status) state.awaited.erase(creates ? key : object.uid);
  if (creates && !creates_pod) state.prerequisite_sizes.clear();
  if (creates && outcome.kind != Throttled && outcome.kind != Unknown)
    record_refusal(write, outcome, now);
}

void VolcanoJobController::record_refusal(const Write& write, const Outcome& outcome, Time now) {
  JobState& state = states_.at(write.workload);
  const auto* pod = std::get_if<CreateTaskPod>(&write.any_write);
  // A pod that is on its way out, as one of an earlier Job of this name, is waited for.
  const cache::PodRecord* other = pod ? cache_.pod(pod->object.key()) : nullptr;
  if (other && other->pod.metadata.deleting) return;
  // Volcano's webhook would have denied the Job, and no other attempt can do better.
  if (pod && outcome.cause == Outcome::Cause::InvalidObject) state.invalid_pod = outcome.message;
  const bool is_taken = std::holds_alternative<UpdateJobResource>(write.any_write) ||
                        outcome.kind == Outcome::Kind::Outdated;
  state.refusal = fmt::format("{}: {}", created_by(write.any_write),
                              is_taken ? "it exists, and is not this Job's" : outcome.message);
  // A creation that is sent twice is refused once, and that must not end the Job later.
  const bool goes_on = std::exchange(state.last_refused, now) + 4 * kLongestSyncPause > now;
  if (state.refused_since != kNever && goes_on) return;
  state.refused_since = now;
  if (const WorkloadEntry* entry = cache_.workload(write.workload))
    event_recorder_.warn(*entry, "FailedCreate", "cannot create " + state.refusal);
}

}  // namespace muster::controllers::volcano
