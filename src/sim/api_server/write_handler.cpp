#include "sim/api_server/write_handler.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "dialects/muster/simulation_annotations.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::sim {
namespace {

using dialects::FrameworkJob;
using dialects::Job;
using dialects::KueueWorkload;
using dialects::NodeObject;
using dialects::ObjectMeta;
using dialects::Pod;

bool is_done(bool was_applied) { return was_applied; }
bool is_done(IgnoredWrite /*ignored*/) { return true; }

// The key of a framework's job or a PodGroup.
std::string owner_key(std::string_view type, const ObjectMeta& object) {
  return ObjectStore::key_of(object.ns, {std::string(type), object.name});
}

// Whether the stored object, which may be null, is the one that a write is meant for.
template <typename Type>
bool has_uid_of(const Type* stored, const ObjectMeta& seen) {
  return stored && stored->metadata.uid == seen.uid;
}

// Changes the object under `key` if it still has the uid and the version of `seen`.
template <typename Type, typename Edit>
bool edit_version(ObjectStore& store, const std::string& key, const ObjectMeta& seen,
                  const Edit& change) {
  const Type* stored = store.find<Type>(key);
  if (!has_uid_of(stored, seen) || stored->metadata.resource_version != seen.resource_version)
    return false;
  store.edit<Type>(key, change);
  return true;
}

template <typename Type, typename Edit>
bool edit_version(ObjectStore& store, const ObjectMeta& seen, const Edit& change) {
  return edit_version<Type>(store, seen.key(), seen, change);
}

// Changes the object of this name, whatever its uid and version.
template <typename Type, typename Edit>
bool edit_by_name(ObjectStore& store, const ObjectMeta& name, const Edit& change) {
  if (!store.find<Type>(name.key())) return false;
  store.edit<Type>(name.key(), change);
  return true;
}

// Only the phase of a mirrored status matters to a simulation.
template <typename Type>
bool mirror_phase(ObjectStore& store, const std::string& key,
                  const dialects::MirrorStatus& change) {
  const Type* stored = store.find<Type>(key);
  if (!has_uid_of(stored, change.object)) return false;
  if (stored->phase != change.phase)
    store.edit<Type>(key, [&](Type& work) { work.phase = change.phase; });
  return true;
}

}  // namespace

bool WriteHandler::dispatch(const dialects::AnyWrite& write) {
  return std::visit([this](const auto& typed) { return is_done(this->handle(typed)); }, write);
}

// An object without a run time of its own gets its owner's.
void WriteHandler::create_from(const std::string& manifest,
                               std::optional<Duration> owner_run_time) {
  const formats::Value parsed = parser_.parse(manifest);
  Scenario::TimedChange change{.object = server_.catalog().find(parsed)->decode(parsed)};
  std::string ignored;
  dialects::capture_error(
      ignored, [&] { change.runs_for = dialects::decode_simulation_annotations(parsed).runs_for; });
  if (!change.runs_for) change.runs_for = owner_run_time;
  server_.perform(std::move(change));
}

bool WriteHandler::handle(const dialects::Bind& bind) {
  if (const Pod* known = server_.pod(bind.object.key()); known && known->bound()) return false;
  return edit_version<Pod>(server_, bind.object, [&](Pod& pod) {
    pod.spec.node = bind.node;
    pod.bound_rank = bind.rank;
    pod.bound_minimum = bind.minimum;
    pod.backfilled = bind.backfilled;
    pod.card_allocations = bind.cards;
    pod.condition = {};
    server_.start(pod);
  });
}

// If the pod is handed to another scheduler, that scheduler is taken to bind it at once.
bool WriteHandler::handle(const dialects::Ungate& ungate) {
  return edit_version<Pod>(server_, ungate.object, [&](Pod& pod) {
    pod.spec = dialects::with_edits(pod.spec, ungate.edits);
    pod.spec.common.edit().has_admission_gate = false;
    pod.handed_node = pod.spec.node = ungate.node;
    if (pod.bound()) server_.start(pod);
  });
}

bool WriteHandler::handle(const dialects::SetWaiting& waiting) {
  return edit_version<Pod>(server_, waiting.object,
                           [&](Pod& pod) { pod.condition = CopyOnWrite(waiting.condition); });
}

bool WriteHandler::handle(const dialects::Evict& evict) {
  const std::string key = evict.object.key();
  if (!has_uid_of(server_.pod(key), evict.object)) return false;
  server_.edit<Pod>(key, [&](Pod& pod) { pod.set_disruption(evict.reason); });
  if (evict.removes_job_finalizer) server_.remove_job_finalizer(key);
  if (evict.deletes) server_.delete_pod(key);
  return true;
}

bool WriteHandler::handle(const dialects::RemoveJobFinalizer& removal) {
  const std::string key = removal.object.key();
  if (!has_uid_of(server_.pod(key), removal.object)) return false;
  server_.remove_job_finalizer(key);
  return true;
}

bool WriteHandler::handle(const dialects::DeletePod& deletion) {
  const std::string key = deletion.object.key();
  if (!has_uid_of(server_.pod(key), deletion.object)) return false;
  server_.delete_pod(key);
  return true;
}

bool WriteHandler::handle(const dialects::ForceDelete& force) {
  const std::string key = force.object.key();
  if (!has_uid_of(server_.pod(key), force.object)) return false;
  if (force.fails) server_.end_pod(key, dialects::Phase::Failed);
  server_.erase_pod(key);
  return true;
}

bool WriteHandler::handle(const dialects::FailPod& failure) {
  return edit_version<Pod>(server_, failure.object,
                           [](Pod& pod) { pod.phase = dialects::Phase::Failed; });
}

bool WriteHandler::handle(const dialects::EditJob& edit) {
  return edit_version<Job>(server_, edit.object, [&](Job& job) {
    job.pods = dialects::with_edits(edit.original, edit.edits);
    job.pods.common.edit().has_admission_gate |= edit.gates;
    job.parallelism = edit.parallelism;
    job.completions = edit.completions;
    job.suspended = !edit.resumes;
    job.has_start_time = edit.resumes;
  });
}

bool WriteHandler::handle(const dialects::SetGroupStatus& change) {
  return edit_version<dialects::PodGroup>(
      server_, owner_key(change.endpoint.api->type, change.object), change.object,
      [&](dialects::PodGroup& group) { group.status = change.status; });
}

bool WriteHandler::handle(const dialects::BindVolume& bind) {
  using dialects::PersistentVolume;
  return edit_version<PersistentVolume>(server_, bind.object, [&](PersistentVolume& volume) {
    volume.claim = bind.claim.key();
    volume.claim_uid = bind.claim.uid;
  });
}

bool WriteHandler::handle(const dialects::SetSelectedNode& select) {
  using dialects::PersistentVolumeClaim;
  return edit_version<PersistentVolumeClaim>(
      server_, select.object,
      [&](PersistentVolumeClaim& claim) { claim.selected_node = select.node; });
}

bool WriteHandler::handle(const dialects::SetSuspended& change) {
  const auto suspend = [&](dialects::OwnerObject& owner) {
    owner.suspended = change.suspended;
    owner.suspended_by_us = change.released;
  };
  const std::string& type = change.endpoint.api->type;
  if (type == dialects::kJobOwner) return edit_version<Job>(server_, change.object, suspend);
  const auto suspend_and_gate = [&](FrameworkJob& framework) {
    suspend(framework);
    for (dialects::Role& role : framework.roles) {
      role.pods.common.edit().has_admission_gate |=
          std::ranges::count(change.gated, role.name, &dialects::Role::name) > 0;
    }
  };
  return edit_version<FrameworkJob>(server_, owner_key(type, change.object), change.object,
                                    suspend_and_gate);
}

bool WriteHandler::handle(const dialects::CreateWorkload& create) {
  if (server_.workload(create.object.key())) return false;
  server_.update(create.workload);
  return true;
}

bool WriteHandler::handle(const dialects::PatchWorkloadSpec& change) {
  return edit_version<KueueWorkload>(server_, change.object,
                                     [&](KueueWorkload& workload) { workload.spec = change.spec; });
}

bool WriteHandler::handle(const dialects::SetWorkloadStatus& change) {
  return edit_version<KueueWorkload>(server_, change.object, [&](KueueWorkload& workload) {
    workload.status = change.status;
    if (!workload.status.admission) return;
    // No other controller of admission checks is simulated, so their checks pass at once.
    for (dialects::AdmissionCheckState& check : workload.status.checks) {
      if (!server_.admission().is_multikueue_check(check.name))
        check.state = dialects::AdmissionCheckState::State::Ready;
    }
  });
}

bool WriteHandler::handle(const dialects::DeleteWorkload& deletion) {
  const std::string key = deletion.object.key();
  const KueueWorkload* known = server_.workload(key);
  if (!known || known->metadata.resource_version != deletion.object.resource_version) return false;
  server_.erase<KueueWorkload>(key);
  return true;
}

bool WriteHandler::handle(const dialects::MirrorStatus& change) {
  const std::string& type = change.endpoint.api->type;
  if (type == dialects::kJobOwner) return mirror_phase<Job>(server_, change.object.key(), change);
  return mirror_phase<FrameworkJob>(server_, owner_key(type, change.object), change);
}

bool WriteHandler::handle(const dialects::CreateResourceClaim& create) {
  if (server_.device_claim(create.object.key())) return false;
  create_from(create.manifest, std::nullopt);
  return true;
}

bool WriteHandler::handle(const dialects::EditResourceClaim& edit) {
  using enum dialects::EditResourceClaim::Verb;
  using dialects::ResourceClaim;
  return edit_version<ResourceClaim>(server_, edit.object, [&](ResourceClaim& claim) {
    if (edit.verb == Protect) {
      claim.finalizers = edit.finalizers;
      return;
    }
    claim.reserved_for = edit.consumers;
    if (edit.allocation || edit.verb == Free) claim.allocation = edit.allocation;
  });
}

bool WriteHandler::handle(const dialects::SetExtendedClaim& change) {
  return edit_version<Pod>(server_, change.object, [&](Pod& pod) {
    pod.extended_claim = CopyOnWrite<std::string>::unless_default(change.claim);
  });
}

bool WriteHandler::handle(const dialects::LabelNode& change) {
  return edit_by_name<NodeObject>(server_, change.object, [&](NodeObject& object) {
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
  });
}

bool WriteHandler::handle(const dialects::SetPolicyStatus& change) {
  using dialects::TelemetryPolicy;
  return edit_by_name<TelemetryPolicy>(
      server_, change.object, [&](TelemetryPolicy& policy) { policy.status = change.status; });
}

bool WriteHandler::handle(const dialects::ToggleScaleDownTaint& toggle) {
  return edit_version<NodeObject>(server_, toggle.object, [](NodeObject& object) {
    std::vector<Taint>& taints = object.node.taints;
    object.markers.leaving_at.reset();
    const auto is_leaving = [](const Taint& taint) { return taint.key == kToBeDeletedTaint; };
    if (std::erase_if(taints, is_leaving) > 0) return;
    object.markers.leaving_at = taints.size();
    taints.push_back({std::string(kToBeDeletedTaint), "", Effect::NoSchedule});
  });
}

bool WriteHandler::handle(const dialects::SaveHistory& save) {
  server_.perform({.object = save.history});
  return true;
}

bool WriteHandler::handle(const dialects::SetNodeAside& mark) {
  return edit_by_name<NodeObject>(server_, mark.object, [&](NodeObject& object) {
    object.conditions.set_aside_until = mark.until.value_or(Time{});
  });
}

bool WriteHandler::handle(const dialects::volcano::SetJobStatus& change) {
  return edit_version<FrameworkJob>(server_, owner_key(dialects::volcano::kJobType, change.object),
                                    change.object,
                                    [&](FrameworkJob& job) { set_status(job, change.status); });
}

bool WriteHandler::handle(const dialects::volcano::CreateTaskPod& create) {
  if (server_.pod(create.object.key())) return false;
  create_from(create.manifest, server_.runs_for(create.owner_uid));
  return true;
}

bool WriteHandler::handle(const dialects::volcano::CreateVolcanoJob& create) {
  if (server_.framework(owner_key(dialects::volcano::kJobType, create.object))) return false;
  create_from(create.manifest, server_.runs_for(create.owner_uid));
  return true;
}

// The Job's pods are deleted at the same instant, or they would seem to be a workload of their own.
bool WriteHandler::handle(const dialects::volcano::DeleteVolcanoJob& deletion) {
  const std::string key = owner_key(dialects::volcano::kJobType, deletion.object);
  const FrameworkJob* job = server_.framework(key);
  if (!has_uid_of(job, deletion.object)) return false;
  for (const dialects::volcano::TaskSpec& task : job->volcano_job->tasks) {
    for (int index = 0; index < task.replicas && !job->ended(); ++index) {
      server_.delete_pod(job->metadata.ns + '/' +
                         dialects::volcano::pod_name(job->metadata.name, task.name, index));
    }
  }
  server_.erase<FrameworkJob>(key);
  return true;
}

bool WriteHandler::handle(const dialects::volcano::DeleteCommand& deletion) {
  server_.perform({.object = dialects::volcano::VolcanoCommand{deletion.object}, .deletes = true});
  return true;
}

}  // namespace muster::sim
