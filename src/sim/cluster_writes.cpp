// What the simulated API server does with each of Muster's writes.
#include "dialects/script.h"
#include "dialects/volcano/job_children.h"
#include "sim/cluster.h"

namespace muster::sim {
namespace {

using namespace control;
using dialects::Job;
using dialects::Pod;
using dialects::WorkloadObject;

}  // namespace

Outcome Cluster::perform(const Write& write) {
  const bool done =
      std::visit([this](const auto& action) { return this->accept(action); }, write.action);
  return done ? Outcome{} : Outcome{Outcome::Kind::Outdated, "the object has changed"};
}

template <typename Type, typename Edit>
bool Cluster::edit_version(Store& store, const dialects::Metadata& seen, const Edit& change,
                           const std::string& prefix) {
  const auto entry = store.find(prefix + seen.key());
  if (entry == store.end()) return false;
  const dialects::Metadata& stored = dialects::metadata_of(entry->second);
  if (stored.uid != seen.uid || stored.version != seen.version) return false;
  change(std::get<Type>(entry->second));
  publish(entry->second);
  return true;
}

bool Cluster::accept(const Bind& bind) {
  if (const Pod* known = pod(bind.object.key()); known && known->bound()) return false;
  return edit_version<Pod>(pods_, bind.object, [&](Pod& pod) {
    pod.spec.node = bind.node;
    pod.bound_rank = bind.rank;
    pod.bound_minimum = bind.minimum;
    pod.backfilled = bind.backfilled;
    pod.grants = bind.cards;
    pod.condition = {};
    start(pod);
  });
}

// The other scheduler is taken to bind the pod at once.
bool Cluster::accept(const Ungate& ungate) {
  return edit_version<Pod>(pods_, ungate.object, [&](Pod& pod) {
    pod.spec = dialects::with_edits(pod.spec, ungate.edits);
    pod.spec.common.edit().awaits_release = false;
    pod.handed_node = pod.spec.node = ungate.node;
    if (pod.bound()) start(pod);
  });
}

bool Cluster::accept(const SetWaiting& waiting) {
  return edit_version<Pod>(pods_, waiting.object,
                           [&](Pod& pod) { pod.condition = Boxed(waiting.condition); });
}

bool Cluster::has_pod(const dialects::Metadata& seen) const {
  const Pod* known = pod(seen.key());
  return known && known->metadata.uid == seen.uid;
}

bool Cluster::accept(const Evict& evict) {
  if (!has_pod(evict.object)) return false;
  const std::string key = evict.object.key();
  edit_version<Pod>(pods_, pod(key)->metadata, [&](Pod& pod) { pod.set_disruption(evict.reason); });
  if (evict.untracks) untrack_pod(key);
  if (evict.deletes) delete_pod(key);
  return true;
}

bool Cluster::accept(const Untrack& untrack) {
  if (!has_pod(untrack.object)) return false;
  untrack_pod(untrack.object.key());
  return true;
}

bool Cluster::accept(const ForceDelete& force) {
  if (!has_pod(force.object)) return false;
  if (force.fails) end_pod(force.object.key(), dialects::Phase::Failed);
  erase_pod(force.object.key());
  return true;
}

bool Cluster::accept(const SetNodeAside& mark) {
  const dialects::NodeObject* known = node(mark.object.name);
  return known && edit_version<dialects::NodeObject>(
                      nodes_, known->metadata, [&](dialects::NodeObject& object) {
                        object.conditions.set_aside_until = mark.until.value_or(Time{});
                      });
}

bool Cluster::accept(const SetSuspended& change) {
  const auto suspend = [&](dialects::Submission& owner) {
    owner.suspended = change.suspended;
    owner.released = change.released;
  };
  const std::string& type = change.endpoint.api->type;
  if (type == dialects::kJobOwner) return edit_version<Job>(jobs_, change.object, suspend);
  const auto edit = [&](dialects::Framework& framework) {
    suspend(framework);
    for (dialects::Role& role : framework.roles) {
      role.pods.common.edit().awaits_release |=
          std::ranges::count(change.gated, role.name, &dialects::Role::name) > 0;
    }
  };
  return edit_version<dialects::Framework>(owners_, change.object, edit, type + '/');
}

bool Cluster::accept(const SetGroupStatus& change) {
  const auto edit = [&](dialects::PodGroup& group) { group.status = change.status; };
  return edit_version<dialects::PodGroup>(owners_, change.object, edit,
                                          change.endpoint.api->type + '/');
}

bool Cluster::accept(const EditJob& edit) {
  return edit_version<Job>(jobs_, edit.object, [&](Job& job) {
    job.pods = dialects::with_edits(edit.pristine, edit.edits);
    job.pods.common.edit().awaits_release |= edit.gates;
    job.parallelism = edit.parallelism;
    job.completions = edit.completions;
    job.suspended = !edit.resumes;
    job.has_start_time = edit.resumes;
  });
}

bool Cluster::accept(const CreateWorkload& create) {
  if (workloads_.contains(create.object.key())) return false;
  WorkloadObject workload = create.workload;
  introduce(workload.metadata, std::nullopt);
  put(workloads_, std::move(workload));
  return true;
}

bool Cluster::accept(const SetTerms& change) {
  return edit_version<WorkloadObject>(
      workloads_, change.object, [&](WorkloadObject& workload) { workload.terms = change.terms; });
}

bool Cluster::accept(const SetWorkloadStatus& change) {
  return edit_version<WorkloadObject>(workloads_, change.object, [&](WorkloadObject& workload) {
    workload.status = change.status;
    if (!workload.status.admission) return;
    // No other controller of a check runs here, so theirs pass at once.
    for (dialects::CheckState& check : workload.status.checks) {
      if (!book_.dispatching_of(check.name)) check.state = dialects::CheckState::State::Ready;
    }
  });
}

bool Cluster::accept(const DeleteWorkload& removal) {
  const WorkloadObject* known = workload(removal.object.key());
  if (!known || known->metadata.version != removal.object.version) return false;
  erase(workloads_, removal.object.key());
  return true;
}

bool Cluster::accept(const SetJobStatus& change) {
  const auto edit = [&](dialects::Framework& job) { set_status(job, change.status); };
  return edit_version<dialects::Framework>(owners_, change.object, edit,
                                           std::string(dialects::volcano::kJobType) + '/');
}

bool Cluster::accept(const FailPod& failure) {
  return edit_version<Pod>(pods_, failure.object,
                           [](Pod& pod) { pod.phase = dialects::Phase::Failed; });
}

bool Cluster::accept(const EditClaim& edit) {
  return edit_version<dialects::ResourceClaim>(
      device_claims_, edit.object, [&](dialects::ResourceClaim& claim) {
        if (edit.verb == EditClaim::Verb::Protect) {
          claim.finalizers = edit.finalizers;
          return;
        }
        claim.reservers = edit.reservers;
        if (edit.allocation || edit.verb == EditClaim::Verb::Free)
          claim.allocation = edit.allocation;
      });
}

bool Cluster::accept(const NameClaim& name) {
  return edit_version<Pod>(pods_, name.object, [&](Pod& pod) {
    pod.extended_claim = Boxed<std::string>::unless_blank(name.claim);
  });
}

bool Cluster::accept(const GiveVolume& give) {
  return edit_version<dialects::Volume>(volumes_, give.object, [&](dialects::Volume& volume) {
    volume.claim = give.claim.key();
    volume.claim_uid = give.claim.uid;
  });
}

bool Cluster::accept(const SelectNode& select) {
  return edit_version<dialects::Claim>(volume_claims_, select.object, [&](dialects::Claim& claim) {
    claim.selected_node = select.node;
  });
}

bool Cluster::accept(const LabelNode& change) {
  const auto entry = nodes_.find(change.object.name);
  if (entry == nodes_.end()) return false;
  auto& object = std::get<dialects::NodeObject>(entry->second);
  std::vector<Labels::Entry> kept(object.node.labels.begin(), object.node.labels.end());
  std::erase_if(kept, [&](const Labels::Entry& label) {
    return std::ranges::count(change.removed, label.first) > 0;
  });
  object.node.labels = Labels(std::move(kept));
  object.policy_labels.clear();
  for (const auto& [key, value] : change.labels) {
    object.node.labels.set(key, value);
    object.policy_labels.push_back(key);
  }
  publish(entry->second);
  return true;
}

bool Cluster::accept(const MarkNode& mark) {
  return edit_version<dialects::NodeObject>(nodes_, mark.object, [](dialects::NodeObject& object) {
    std::vector<Taint>& taints = object.node.taints;
    object.markers.leaving_at.reset();
    if (std::erase_if(taints, [](const Taint& one) { return one.key == dialects::kLeavingTaint; }) >
        0)
      return;
    object.markers.leaving_at = taints.size();
    taints.push_back({std::string(dialects::kLeavingTaint), "", Effect::NoSchedule});
  });
}

// Of a status, only whether it has ended is read here.
bool Cluster::accept(const MirrorStatus& change) {
  const std::string& type = change.endpoint.api->type;
  Store& store = type == dialects::kJobOwner ? jobs_ : owners_;
  const auto entry = store.find((&store == &jobs_ ? "" : type + '/') + change.object.key());
  if (entry == store.end()) return false;
  dialects::Submission& work = *dialects::submission_in(entry->second);
  if (work.metadata.uid != change.object.uid) return false;
  if (std::exchange(work.phase, change.phase) != change.phase) publish(entry->second);
  return true;
}

bool Cluster::restate_policy(const Manage& manage) {
  const auto entry = policies_.find(manage.object.key());
  if (entry == policies_.end()) return false;
  const objects::Value status = parser_.parse(manage.json);
  std::get<dialects::TelemetryPolicy>(entry->second).status = {status["compliance"].text(),
                                                               status["message"].text()};
  publish(entry->second);
  return true;
}

// Its pods go at the same instant, or they would seem to be a workload of their own.
void Cluster::erase_volcano_job(const std::string& key) {
  const dialects::Framework& job = *framework(key);
  for (const dialects::volcano::Task& task : job.volcano_job->tasks) {
    for (int index = 0; index < task.replicas && !job.ended(); ++index)
      delete_pod(job.metadata.space + '/' +
                 dialects::volcano::pod_name(job.metadata.name, task.name, index));
  }
  erase(owners_, key);
}

// Only pods, Jobs, Commands, policies and ResourceClaims matter here. The rest is taken as done.
bool Cluster::accept(const Manage& manage) {
  const dialects::Metadata& name = manage.object;
  const std::string job = key_of(name.space, {std::string(dialects::volcano::kJobType), name.name});
  if (manage.plural == "taspolicies") return restate_policy(manage);
  if (manage.verb == Manage::Verb::Delete) {
    const auto differs = [&](const auto* known) {
      return !known || known->metadata.uid != name.uid;
    };
    if (manage.plural == "pods" ? differs(pod(name.key()))
                                : manage.plural == "jobs" && differs(framework(job)))
      return false;
    if (manage.plural == "pods") delete_pod(name.key());
    if (manage.plural == "jobs") erase_volcano_job(job);
    if (manage.plural == "commands") tell(dialects::volcano::Command{name}, false);
  }
  constexpr std::array<std::string_view, 3> kCreated = {"pods", "jobs", "resourceclaims"};
  if (manage.verb != Manage::Verb::Create || std::ranges::count(kCreated, manage.plural) == 0)
    return true;
  if (manage.plural == "pods" ? pods_.contains(name.key())
                              : manage.plural == "jobs" && owners_.contains(job))
    return false;
  if (manage.plural == "resourceclaims" && device_claims_.contains(name.key())) return false;
  const objects::Value manifest = parser_.parse(manage.json);
  Scenario::Act act{.object = catalog_.find(manifest)->decode(manifest)};
  std::string ignored;
  dialects::note_problem(ignored,
                         [&] { act.runs_for = dialects::decode_script(manifest).runs_for; });
  if (!act.runs_for) act.runs_for = runs_for(manage.owner);
  perform(std::move(act));
  return true;
}

bool Cluster::accept(const SaveHistory& save) {
  tell(save.history, true);
  return true;
}

}  // namespace muster::sim
