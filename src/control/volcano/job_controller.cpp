#include "control/volcano/job_controller.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace muster::control::volcano {
namespace {

using namespace std::chrono_literals;
using assembly::Assembly;
using assembly::Identity;
using dialects::Metadata;
using dialects::volcano::Child;
using dialects::volcano::Command;
using dialects::volcano::JobChildren;
using dialects::volcano::kJobType;
using Verb = Manage::Verb;

constexpr Duration kTimeToShow = 30s;
// Counts change with every pod, and are written once they have had time to settle.
constexpr Duration kStatusDelay = 3s;
constexpr Duration kLongestSyncPause = 30s;
constexpr int kSyncsAtOnce = 64;

std::vector<int> sizes_of(const dialects::volcano::Job& job) {
  std::vector<int> sizes = {job.minimum};
  for (const dialects::volcano::Task& task : job.tasks) sizes.push_back(task.replicas);
  return sizes;
}

}  // namespace

Manage creation_of(const Child& child, const Metadata& owner) {
  return {{owner.space, child.name},
          Verb::Create,
          child.api_version,
          child.plural,
          boost::json::serialize(child.manifest),
          owner.uid};
}

bool JobController::is_ward(const Assembly* assembly) const {
  return assembly && assembly->volcano_job() && !assembly->framework->metadata.deleting &&
         !assembly->is_dispatched && settings_.answers_to(assembly->volcano_job()->scheduler);
}

void JobController::observe(const assembly::Changes& changes, Time now) {
  for (WorkloadId id : changes.touched) {
    if (const Assembly* part = cache_.assembly(id)) id = cache_.whole_of(*part).id;
    if (is_ward(cache_.assembly(id))) {
      agenda_.set_by(id, now);
    } else if (const auto ward = wards_.find(id);
               ward != wards_.end() && ward->second.unanswered == 0) {
      wards_.erase(ward);
    }
  }
  if (!changes.shelf) return;
  for (const auto& [key, command] : cache_.shelf().commands) {
    const Assembly* target =
        cache_.assembly(Identity::of(command.metadata.space, command.target.name, kJobType));
    if (is_ward(target)) agenda_.set_by(target->id, now);
  }
}

void JobController::follow(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.admissions) {
    if (is_ward(cache_.assembly(id))) agenda_.set_by(id, now);
  }
  for (const WorkloadId id : decisions.evictions) {
    const Assembly& victim = *cache_.assembly(id);
    const auto ward = wards_.find(victim.annex ? victim.annex->parent : id);
    if (ward == wards_.end()) continue;
    for (const auto* pods : {&victim.pods, &victim.extras}) {
      for (const auto& [pod, record] : *pods)
        ward->second.memory.pods[record->pod.metadata.name] = false;
    }
  }
}

std::optional<Write> JobController::next(Time now) {
  for (int syncs = 0; writes_.empty() && syncs < kSyncsAtOnce; ++syncs) {
    const std::optional<WorkloadId> id = agenda_.take_due(now);
    if (!id) break;
    const Assembly* assembly = cache_.assembly(*id);
    Ward& ward = wards_[*id];
    if (ward.unanswered > 0) continue;
    if (!is_ward(assembly)) {
      wards_.erase(*id);
    } else if (now < ward.resumes) {
      agenda_.set(*id, ward.resumes);
    } else {
      sync(*assembly, ward, now);
    }
  }
  return take_first(writes_);
}

void JobController::send(WorkloadId id, Ward& ward, Action action) {
  ++ward.unanswered;
  writes_.push_back({std::move(action), id});
}

// If it is not, it is from now on.
bool JobController::is_awaited(WorkloadId id, Ward& ward, const std::string& key, Time now) {
  const auto [entry, added] = ward.awaited.try_emplace(key, now + kTimeToShow);
  if (!added) agenda_.set_by(id, entry->second);
  return !added;
}

const Command* JobController::command_for(const Metadata& job) const {
  const auto& commands = cache_.shelf().commands;
  for (auto next = commands.lower_bound(job.space + '/');
       next != commands.end() && next->second.metadata.space == job.space; ++next) {
    const dialects::Owner& target = next->second.target;
    if (target.name == job.name && (target.kind == kJobType || target.kind == "Job") &&
        (target.uid.empty() || target.uid == job.uid))
      return &next->second;
  }
  return nullptr;
}

// A pod may be collected with its node before its condition was ever seen.
void JobController::note_lost_nodes(const std::vector<const dialects::Pod*>& pods,
                                    Ward& ward) const {
  const engine::Ledger& ledger = engine_.ledger();
  for (const auto& [pod, name] : std::exchange(ward.nodes, {})) {
    const engine::NodeId node = ledger.find_node(name);
    if (node == engine::kNone || !ledger.exists(node) ||
        cache_.health().not_ready_since(name) != kNever)
      ward.memory.disrupted.insert(pod);
  }
  for (const dialects::Pod* pod : pods) {
    if (pod->bound()) ward.nodes[pod->metadata.name] = pod->spec.node;
  }
}

void JobController::sync(const Assembly& assembly, Ward& ward, Time now) {
  const dialects::Framework& framework = *assembly.framework;
  const Metadata& job = framework.metadata;
  if (ward.uid != job.uid) ward = {job.uid};
  if (ward.outdated_version == job.version) return;
  std::erase_if(ward.awaited, [&](const auto& entry) { return entry.second <= now; });
  std::vector<const dialects::Pod*> pods;
  for (const assembly::PodRecord* record : cache_.pods_under(*assembly.identity)) {
    if (!record->pod.owner || record->pod.owner->uid != job.uid) continue;
    pods.push_back(&record->pod);
    ward.awaited.erase("pods/" + record->pod.metadata.name);
  }
  const Command* command = command_for(job);
  std::optional<Order> order;
  if (const auto action =
          command ? dialects::volcano::action_named(command->action) : std::nullopt) {
    order = {action,
             fmt::format("the Command {} {}", command->metadata.name, command->metadata.uid)};
  } else if (!ward.invalid_pod.empty()) {
    order = {std::nullopt, ward.invalid_pod};
  } else if (ward.refused_since != kNever &&
             ward.refused_since + settings_.gang_timeout <= ward.last_refused) {
    order = {dialects::volcano::Action::AbortJob, "a refusal: " + ward.refusal};
  }
  note_lost_nodes(pods, ward);
  Course course = follow_job(framework, pods, order, ward.memory, now);
  agenda_.set_by(assembly.id, course.wake);
  if (course.is_decisive) {
    ward.refused_since = kNever;
    return send(assembly.id, ward,
                SetJobStatus{job, framework.volcano_job, std::move(course.status)});
  }
  const auto remove = [&](const Metadata& object, const char* api_version, const char* plural) {
    if (!is_awaited(assembly.id, ward, object.uid, now))
      send(assembly.id, ward, Manage{object, Verb::Delete, api_version, plural});
  };
  if (command) remove(command->metadata, "bus.volcano.sh/v1alpha1", "commands");
  if (course.has_expired) return remove(job, "batch.volcano.sh/v1alpha1", "jobs");
  for (const dialects::Pod* pod : course.to_delete) remove(pod->metadata, "v1", "pods");
  create(assembly, ward, course, now);
  if (ward.unanswered == 0) report(assembly, ward, course, now);
}

void JobController::create(const Assembly& assembly, Ward& ward, const Course& course, Time now) {
  const dialects::Framework& framework = *assembly.framework;
  const Workload* workload = engine_.workload(assembly.id);
  // In a queue of Kueue's, it is admitted only once it has pods.
  const bool has_room = !workload || !assembly.queue.empty() ||
                        (engine_.admission(assembly.id) && !engine_.eviction(assembly.id));
  const std::vector<int> sizes = sizes_of(*framework.volcano_job);
  const bool is_resized = !ward.supported_sizes.empty() && ward.supported_sizes != sizes;
  if (!is_resized && (!has_room || course.to_create.empty())) return;
  if (ward.supported_sizes != sizes) {
    ward.supported_sizes = sizes;
    return support(assembly, ward, JobChildren(framework).supports());
  }
  std::optional<JobChildren> children;
  for (const auto& [task, index] : course.to_create) {
    const std::string name =
        dialects::volcano::pod_name(framework.metadata.name, framework.roles[task].name, index);
    if (is_awaited(assembly.id, ward, "pods/" + name, now)) continue;
    if (!children) children.emplace(framework);
    last_creation_ = now;
    send(assembly.id, ward, creation_of(children->pod(task, index), framework.metadata));
  }
}

void JobController::support(const Assembly& assembly, Ward& ward,
                            const std::vector<Child>& children) {
  for (const Child& child : children) {
    Manage creation = creation_of(child, assembly.framework->metadata);
    Manage& claim = ward.claims[child.plural + '/' + child.name] = creation;
    claim.verb = Verb::Claim;
    claim.field = child.changing_field;
    claim.json = claim.field.empty() ? "" : boost::json::serialize(child.manifest.at(claim.field));
    send(assembly.id, ward, std::move(creation));
  }
}

// A Job that waits gets its PodGroup here, so that one that starts at once needs one write less.
void JobController::report(const Assembly& assembly, Ward& ward, Course& course, Time now) {
  const dialects::Framework& framework = *assembly.framework;
  if (course.status == framework.volcano_job->status) {
    ward.status_due = kNever;
    return;
  }
  ward.status_due = std::min(ward.status_due, now + kStatusDelay);
  // It also gives way, for a while, to the creation of other Jobs' pods.
  const Time due = std::clamp(last_creation_ + kStatusDelay, ward.status_due,
                              ward.status_due + 3 * kStatusDelay);
  if (due > now) return agenda_.set_by(assembly.id, due);
  ward.status_due = kNever;
  if (framework.volcano_job->status.phase == dialects::volcano::JobPhase::New &&
      ward.supported_sizes.empty())
    support(assembly, ward, {JobChildren(framework).group(false)});
  send(assembly.id, ward,
       SetJobStatus{framework.metadata, framework.volcano_job, std::move(course.status)});
}

void JobController::finished(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  Ward& ward = wards_.at(write.workload);
  const auto* manage = std::get_if<Manage>(&write.action);
  const std::string key = manage ? manage->plural + '/' + manage->object.name : "";
  const bool creates = manage && manage->verb != Verb::Delete;
  const auto claim = ward.claims.extract(key);
  if (--ward.unanswered == 0) agenda_.set_by(write.workload, now);
  if (claim && outcome.kind == Outdated) return send(write.workload, ward, claim.mapped());
  if (!manage && outcome.kind == Done) ward.outdated_version = object_of(write.action).version;
  if (outcome.kind == Done || (manage && !creates && outcome.kind == Outdated)) {
    if (creates && manage->plural == "pods") ward.refused_since = kNever;
    if (ward.resumes <= now) ward.pause = {};
    return;
  }
  if (ward.resumes <= now)
    ward.pause = std::clamp<Duration>(2 * ward.pause, 250ms, kLongestSyncPause);
  ward.resumes = now + ward.pause;
  if (manage) ward.awaited.erase(creates ? key : manage->object.uid);
  if (creates && manage->plural != "pods") ward.supported_sizes.clear();
  if (creates && outcome.kind != Throttled && outcome.kind != Unknown)
    note_refusal(write, outcome, now);
}

void JobController::note_refusal(const Write& write, const Outcome& outcome, Time now) {
  Ward& ward = wards_.at(write.workload);
  const auto& manage = std::get<Manage>(write.action);
  // A pod that is on its way out, as one of an earlier Job of this name, is waited for.
  const assembly::PodRecord* other =
      manage.plural == "pods" ? cache_.pod(manage.object.key()) : nullptr;
  if (other && other->pod.metadata.deleting) return;
  // Volcano's webhook would have denied the Job, and no other attempt can do better.
  if (manage.plural == "pods" &&
      outcome.message.find(fmt::format("Pod \"{}\" is invalid", manage.object.name)) !=
          std::string::npos)
    ward.invalid_pod = outcome.message;
  const bool is_taken = manage.verb == Verb::Claim || outcome.kind == Outcome::Kind::Outdated;
  ward.refusal = fmt::format("{}/{}: {}", manage.plural, manage.object.name,
                             is_taken ? "it exists, and is not this Job's" : outcome.message);
  // A creation that is sent twice is refused once, and that must not end the Job later.
  const bool goes_on = std::exchange(ward.last_refused, now) + 4 * kLongestSyncPause > now;
  if (ward.refused_since != kNever && goes_on) return;
  ward.refused_since = now;
  if (const Assembly* assembly = cache_.assembly(write.workload))
    announcer_.warn(*assembly, "FailedCreate", "cannot create " + ward.refusal);
}

}  // namespace muster::control::volcano
