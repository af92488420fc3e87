// What the simulated API server does with each of Muster's writes.
#include "dialects/muster/simulation_annotations.h"
#include "dialects/volcano/job_children.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::sim {
namespace {

using namespace controllers;
using dialects::Job;
using dialects::KueueWorkload;
using dialects::Pod;

}  // namespace

Outcome FakeApiServer::perform(const Write& write) {
  const bool done =
      std::visit([this](const auto& action) { return this->accept(action); }, write.any_write);
  return done ? Outcome{} : Outcome{Outcome::Kind::Outdated, "the object has changed"};
}

template <typename Type, typename Edit>
bool FakeApiServer::edit_version(Store& store, const dialects::ObjectMeta& seen, const Edit& change,
                                 const std::string& prefix) {
  const auto entry = store.find(prefix + seen.key());
  if (entry == store.end()) return false;
  const dialects::ObjectMeta& stored = dialects::metadata_of(entry->second);
  if (stored.uid != seen.uid || stored.resource_version != seen.resource_version) return false;
  change(std::get<Type>(entry->second));
  publish(entry->second);
  return true;
}

bool FakeApiServer::accept(const Bind& bind) {
  if (const Pod* known = pod(bind.object.key()); known && known->bound()) return false;
  return edit_version<Pod>(pods_, bind.object, [&](Pod& pod) {
    pod.spec.node = bind.node;
    pod.bound_rank = bind.rank;
    pod.bound_minimum = bind.minimum;
    pod.backfilled = bind.backfilled;
    pod.card_allocations = bind.cards;
    pod.condition = {};
    start(pod);
  });
}

// The other scheduler is taken to bind the pod at once.
bool FakeApiServer::accept(const Ungate& ungate) {
  return edit_version<Pod>(pods_, ungate.object, [&](Pod& pod) {
    pod.spec = dialects::with_edits(pod.spec, ungate.edits);
    pod.spec.common.edit().has_admission_gate = false;
    pod.handed_node = pod.spec.node = ungate.node;
    if (pod.bound()) start(pod);
  });
}

bool FakeApiServer::accept(const SetWaiting& waiting) {
  return edit_version<Pod>(pods_, waiting.object,
                           [&](Pod& pod) { pod.condition = CopyOnWrite(waiting.condition); });
}

bool FakeApiServer::has_pod(const dialects::ObjectMeta& seen) const {
  const Pod* known = pod(seen.key());
  return known && known->metadata.uid == seen.uid;
}

bool FakeApiServer::accept(const Evict& evict) {
  if (!has_pod(evict.object)) return false;
  const std::string key = evict.object.key();
  edit_version<Pod>(pods_, pod(key)->metadata, [&](Pod& pod) { pod.set_disruption(evict.reason); });
  if (evict.removes_job_finalizer) remove_job_finalizer(key);
  if (evict.deletes) delete_pod(key);
  return true;
}

bool FakeApiServer::accept(const RemoveJobFinalizer& untrack) {
  if (!has_pod(untrack.object)) return false;
  remove_job_finalizer(untrack.object.key());
  return true;
}

bool FakeApiServer::accept(const ForceDelete& force) {
  if (!has_pod(force.object)) return false;
  if (force.fails) end_pod(force.object.key(), dialects::Phase::Failed);
  erase_pod(force.object.key());
  return true;
}

bool FakeApiServer::accept(const SetNodeAside& mark) {
  const dialects::NodeObject* known = node(mark.object.name);
  return known && edit_version<dialects::NodeObject>(
                      nodes_, known->metadata, [&](dialects::NodeObject& object) {
                        object.conditions.set_aside_until = mark.until.value_or(Time{});
                      });
}

bool FakeApiServer::accept(const SetSuspended& change) {
  const auto suspend = [&](dialects::OwnerObject& owner) {
    owner.suspended = change.suspended;
    owner.suspended_by_us = change.released;
  };
  const std::string& type = change.endpoint.api->type;
  if (type == dialects::kJobOwner) return edit_version<Job>(jobs_, change.object, suspend);
  const auto edit = [&](dialects::FrameworkJob& framework) {
    suspend(framework);
    for (dialects::Role& role : framework.roles) {
      role.pods.common.edit().has_admission_gate |=
          std::ranges::count(change.gated, role.name, &dialects::Role::name) > 0;
    }
  };
  return edit_version<dialects::FrameworkJob>(owners_, change.object, edit, type + '/');
}

bool FakeApiServer::accept(const SetGroupStatus& change) {
  const auto edit = [&](dialects::PodGroup& group) { group.status = change.status; };
  return edit_version<dialects::PodGroup>(owners_, change.object, edit,
                                          change.endpoint.api->type + '/');
}

bool FakeApiServer::accept(const EditJob& edit) {
  return edit_version<Job>(jobs_, edit.object, [&](Job& job) {
    job.pods = dialects::with_edits(edit.original, edit.edits);
    job.pods.common.edit().has_admission_gate |= edit.gates;
    job.parallelism = edit.parallelism;
    job.completions = edit.completions;
    job.suspended = !edit.resumes;
    job.has_start_time = edit.resumes;
  });
}

bool FakeApiServer::accept(const CreateWorkload& create) {
  if (workloads_.contains(create.object.key())) return false;
  KueueWorkload workload = create.workload;
  assign_identity(workload.metadata, std::nullopt);
  put(workloads_, std::move(workload));
  return true;
}

bool FakeApiServer::accept(const PatchWorkloadSpec& change) {
  return edit_version<KueueWorkload>(workloads_, change.object, [&](KueueWorkload& workload) {
    workload.spec = change.editable_spec;
  });
}

bool FakeApiServer::accept(const SetWorkloadStatus& change) {
  return edit_version<KueueWorkload>(workloads_, change.object, [&](KueueWorkload& workload) {
    workload.status = change.status;
    if (!workload.status.admission) return;
    // No other controller of a check runs here, so theirs pass at once.
    for (dialects::AdmissionCheckState& check : workload.status.checks) {
      if (!queues_.multikueue_config_of(check.name))
        check.state = dialects::AdmissionCheckState::State::Ready;
    }
  });
}

bool FakeApiServer::accept(const DeleteWorkload& removal) {
  const KueueWorkload* known = workload(removal.object.key());
  if (!known || known->metadata.resource_version != removal.object.resource_version) return false;
  erase(workloads_, removal.object.key());
  return true;
}

bool FakeApiServer::accept(const SetJobStatus& change) {
  const auto edit = [&](dialects::FrameworkJob& job) { set_status(job, change.status); };
  return edit_version<dialects::FrameworkJob>(owners_, change.object, edit,
                                              std::string(dialects::volcano::kJobType) + '/');
}

bool FakeApiServer::accept(const FailPod& failure) {
  return edit_version<Pod>(pods_, failure.object,
                           [](Pod& pod) { pod.phase = dialects::Phase::Failed; });
}

bool FakeApiServer::accept(const EditResourceClaim& edit) {
  return edit_version<dialects::ResourceClaim>(
      device_claims_, edit.object, [&](dialects::ResourceClaim& claim) {
        if (edit.verb == EditResourceClaim::Verb::Protect) {
          claim.finalizers = edit.finalizers;
          return;
        }
        claim.reserved_for = edit.claim_consumers;
        if (edit.allocation || edit.verb == EditResourceClaim::Verb::Free)
          claim.allocation = edit.allocation;
      });
}

bool FakeApiServer::accept(const SetExtendedClaim& name) {
  return edit_version<Pod>(pods_, name.object, [&](Pod& pod) {
    pod.extended_claim = CopyOnWrite<std::string>::unless_default(name.claim);
  });
}

bool FakeApiServer::accept(const BindVolume& give) {
  return edit_version<dialects::PersistentVolume>(volumes_, give.object,
                                                  [&](dialects::PersistentVolume& volume) {
                                                    volume.claim = give.claim.key();
                                                    volume.claim_uid = give.claim.uid;
                                                  });
}

bool FakeApiServer::accept(const SetSelectedNode& select) {
  return edit_version<dialects::PersistentVolumeClaim>(
      volume_claims_, select.object,
      [&](dialects::PersistentVolumeClaim& claim) { claim.selected_node = select.node; });
}

bool FakeApiServer::accept(const LabelNode& change) {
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

bool FakeApiServer::accept(const ToggleScaleDownTaint& mark) {
  return edit_version<dialects::NodeObject>(nodes_, mark.object, [](dialects::NodeObject& object) {
    std::vector<Taint>& taints = object.node.taints;
    object.markers.leaving_at.reset();
    if (std::erase_if(taints,
                      [](const Taint& one) { return one.key == dialects::kToBeDeletedTaint; }) > 0)
      return;
    object.markers.leaving_at = taints.size();
    taints.push_back({std::string(dialects::kToBeDeletedTaint), "", Effect::NoSchedule});
  });
}

// Of a status, only whether it has ended is read here.
bool FakeApiServer::accept(const MirrorStatus& change) {
  const std::string& type = change.endpoint.api->type;
  Store& store = type == dialects::kJobOwner ? jobs_ : owners_;
  const auto entry = store.find((&store == &jobs_ ? "" : type + '/') + change.object.key());
  if (entry == store.end()) return false;
  dialects::OwnerObject& work = *dialects::as_owner_object(entry->second);
  if (work.metadata.uid != change.object.uid) return false;
  if (std::exchange(work.phase, change.phase) != change.phase) publish(entry->second);
  return true;
}

bool FakeApiServer::restate_policy(const GenericWrite& generic_write) {
  const auto entry = policies_.find(generic_write.object.key());
  if (entry == policies_.end()) return false;
  const formats::Value status = parser_.parse(generic_write.json);
  std::get<dialects::TelemetryPolicy>(entry->second).status = {status["compliance"].text(),
                                                               status["message"].text()};
  publish(entry->second);
  return true;
}

// Its pods go at the same instant, or they would seem to be a workload of their own.
void FakeApiServer::erase_volcano_job(const std::string& key) {
  const dialects::FrameworkJob& job = *framework(key);
  for (const dialects::volcano::TaskSpec& task : job.volcano_job->tasks) {
    for (int index = 0; index < task.replicas && !job.ended(); ++index)
      delete_pod(job.metadata.ns + '/' +
                 dialects::volcano::pod_name(job.metadata.name, task.name, index));
  }
  erase(owners_, key);
}

// Only pods, Jobs, Commands, policies and ResourceClaims matter here. The rest is taken as done.
bool FakeApiServer::accept(const GenericWrite& generic_write) {
  const dialects::ObjectMeta& name = generic_write.object;
  const std::string job = key_of(name.ns, {std::string(dialects::volcano::kJobType), name.name});
  if (generic_write.plural == "taspolicies") return restate_policy(generic_write);
  if (generic_write.verb == GenericWrite::Verb::Delete) {
    const auto differs = [&](const auto* known) {
      return !known || known->metadata.uid != name.uid;
    };
    if (generic_write.plural == "pods" ? differs(pod(name.key()))
                                       : generic_write.plural == "jobs" && differs(framework(job)))
      return false;
    if (generic_write.plural == "pods") delete_pod(name.key());
    if (generic_write.plural == "jobs") erase_volcano_job(job);
    if (generic_write.plural == "commands") tell(dialects::volcano::VolcanoCommand{name}, false);
  }
  constexpr std::array<std::string_view, 3> kCreated = {"pods", "jobs", "resourceclaims"};
  if (generic_write.verb != GenericWrite::Verb::Create ||
      std::ranges::count(kCreated, generic_write.plural) == 0)
    return true;
  if (generic_write.plural == "pods" ? pods_.contains(name.key())
                                     : generic_write.plural == "jobs" && owners_.contains(job))
    return false;
  if (generic_write.plural == "resourceclaims" && device_claims_.contains(name.key())) return false;
  const formats::Value manifest = parser_.parse(generic_write.json);
  Scenario::TimedChange change{.object = catalog_.find(manifest)->decode(manifest)};
  std::string ignored;
  dialects::capture_error(ignored, [&] {
    change.runs_for = dialects::decode_simulation_annotations(manifest).runs_for;
  });
  if (!change.runs_for) change.runs_for = runs_for(generic_write.owner);
  perform(std::move(change));
  return true;
}

bool FakeApiServer::accept(const SaveHistory& save) {
  tell(save.history, true);
  return true;
}

}  // namespace muster::sim
