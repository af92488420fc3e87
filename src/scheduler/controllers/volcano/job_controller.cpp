#include "scheduler/controllers/volcano/job_controller.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace muster::controllers::volcano {
namespace {

using namespace std::chrono_literals;
using cache::WorkloadEntry;
using cache::WorkloadKey;
using dialects::ObjectMeta;
using dialects::volcano::ChildManifest;
using dialects::volcano::JobChildren;
using dialects::volcano::kJobType;
using dialects::volcano::VolcanoCommand;
using Verb = GenericWrite::Verb;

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

}  // namespace

GenericWrite creation_of(const ChildManifest& child, const ObjectMeta& owner) {
  return {{owner.ns, child.name},
          Verb::Create,
          child.api_version,
          child.plural,
          boost::json::serialize(child.manifest),
          owner.uid};
}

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

void VolcanoJobController::send(WorkloadId id, JobState& state, AnyWrite any_write) {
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
    return send(assembly.id, state,
                SetJobStatus{job, framework.volcano_job, std::move(plan.status)});
  }
  const auto remove = [&](const ObjectMeta& object, const char* api_version, const char* plural) {
    if (!is_awaited(assembly.id, state, object.uid, now))
      send(assembly.id, state, GenericWrite{object, Verb::Delete, api_version, plural});
  };
  if (command) remove(command->metadata, "bus.volcano.sh/v1alpha1", "commands");
  if (plan.has_expired) return remove(job, "batch.volcano.sh/v1alpha1", "jobs");
  for (const dialects::Pod* pod : plan.to_delete) remove(pod->metadata, "v1", "pods");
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
    send(entry.id, state, creation_of(children->pod(task, index), framework.metadata));
  }
}

void VolcanoJobController::create_prerequisites(const WorkloadEntry& entry, JobState& state,
                                                const std::vector<ChildManifest>& children) {
  for (const ChildManifest& child : children) {
    GenericWrite creation = creation_of(child, entry.framework->metadata);
    GenericWrite& claim = state.claims[child.plural + '/' + child.name] = creation;
    claim.verb = Verb::Claim;
    claim.field = child.changing_field;
    claim.json = claim.field.empty() ? "" : boost::json::serialize(child.manifest.at(claim.field));
    send(entry.id, state, std::move(creation));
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
       SetJobStatus{framework.metadata, framework.volcano_job, std::move(plan.status)});
}

void VolcanoJobController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  JobState& state = states_.at(write.workload);
  const auto* generic_write = std::get_if<GenericWrite>(&write.any_write);
  const std::string key =
      generic_write ? generic_write->plural + '/' + generic_write->object.name : "";
  const bool creates = generic_write && generic_write->verb != Verb::Delete;
  const auto claim = state.claims.extract(key);
  if (--state.unanswered == 0) timer_queue_.set_no_later_than(write.workload, now);
  if (claim && outcome.kind == Outdated) return send(write.workload, state, claim.mapped());
  if (!generic_write && outcome.kind == Done)
    state.outdated_version = object_of(write.any_write).resource_version;
  if (outcome.kind == Done || (generic_write && !creates && outcome.kind == Outdated)) {
    if (creates && generic_write->plural == "pods") state.refused_since = kNever;
    if (state.resumes <= now) state.pause = {};
    return;
  }
  if (state.resumes <= now)
    state.pause = std::clamp<Duration>(2 * state.pause, 250ms, kLongestSyncPause);
  state.resumes = now + state.pause;
  if (generic_write) state.awaited.erase(creates ? key : generic_write->object.uid);
  if (creates && generic_write->plural != "pods") state.prerequisite_sizes.clear();
  if (creates && outcome.kind != Throttled && outcome.kind != Unknown)
    record_refusal(write, outcome, now);
}

void VolcanoJobController::record_refusal(const Write& write, const Outcome& outcome, Time now) {
  JobState& state = states_.at(write.workload);
  const auto& generic_write = std::get<GenericWrite>(write.any_write);
  // A pod that is on its way out, as one of an earlier Job of this name, is waited for.
  const cache::PodRecord* other =
      generic_write.plural == "pods" ? cache_.pod(generic_write.object.key()) : nullptr;
  if (other && other->pod.metadata.deleting) return;
  // Volcano's webhook would have denied the Job, and no other attempt can do better.
  if (generic_write.plural == "pods" &&
      outcome.message.find(fmt::format("Pod \"{}\" is invalid", generic_write.object.name)) !=
          std::string::npos)
    state.invalid_pod = outcome.message;
  const bool is_taken =
      generic_write.verb == Verb::Claim || outcome.kind == Outcome::Kind::Outdated;
  state.refusal = fmt::format("{}/{}: {}", generic_write.plural, generic_write.object.name,
                              is_taken ? "it exists, and is not this Job's" : outcome.message);
  // A creation that is sent twice is refused once, and that must not end the Job later.
  const bool goes_on = std::exchange(state.last_refused, now) + 4 * kLongestSyncPause > now;
  if (state.refused_since != kNever && goes_on) return;
  state.refused_since = now;
  if (const WorkloadEntry* entry = cache_.workload(write.workload))
    event_recorder_.warn(*entry, "FailedCreate", "cannot create " + state.refusal);
}

}  // namespace muster::controllers::volcano
