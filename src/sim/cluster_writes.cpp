// What the simulated API server does with each of Muster's writes.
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
bool Cluster::edit_version(Store& store, const dialects::Metadata& seen, const Edit& change) {
  const auto entry = store.find(seen.key());
  if (entry == store.end()) return false;
  const dialects::Metadata& stored = dialects::metadata_of(entry->second);
  if (stored.uid != seen.uid || stored.version != seen.version) return false;
  change(std::get<Type>(entry->second));
  publish(entry->second);
  return true;
}

bool Cluster::accept(const Bind& bind) {
  return edit_version<Pod>(pods_, bind.object, [&](Pod& pod) {
    pod.spec.node = bind.node;
    pod.bound_rank = bind.rank;
    pod.condition = {};
    pod.ready = true;
  });
}

// The other scheduler is taken to bind the pod at once.
bool Cluster::accept(const Ungate& ungate) {
  return edit_version<Pod>(pods_, ungate.object, [&](Pod& pod) {
    pod.spec = dialects::with_edits(pod.spec, ungate.edits);
    pod.spec.awaits_release = false;
    pod.handed_node = pod.spec.node = ungate.node;
    pod.ready = pod.bound();
  });
}

bool Cluster::accept(const SetWaiting& waiting) {
  return edit_version<Pod>(pods_, waiting.object,
                           [&](Pod& pod) { pod.condition = waiting.condition; });
}

bool Cluster::accept(const Evict& evict) {
  const Pod* known = pod(evict.object.key());
  if (!known || known->metadata.uid != evict.object.uid) return false;
  edit_version<Pod>(pods_, known->metadata, [](Pod& pod) { pod.disrupted = true; });
  if (evict.deletes) delete_pod(evict.object.key());
  return true;
}

bool Cluster::accept(const SetSuspended& change) {
  return edit_version<Job>(jobs_, change.object, [&](Job& job) {
    job.suspended = change.suspended;
    job.released = change.released;
  });
}

bool Cluster::accept(const EditJob& edit) {
  return edit_version<Job>(jobs_, edit.object, [&](Job& job) {
    job.pods = dialects::with_edits(edit.pristine, edit.edits);
    job.pods.awaits_release |= edit.gates;
    job.parallelism = edit.parallelism;
    job.completions = edit.completions;
    job.suspended = !edit.resumes;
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
    // No controller of a check runs here, so each passes at once.
    for (dialects::CheckState& check : workload.status.checks)
      check.state = dialects::CheckState::State::Ready;
  });
}

bool Cluster::accept(const DeleteWorkload& removal) {
  const WorkloadObject* known = workload(removal.object.key());
  if (!known || known->metadata.version != removal.object.version) return false;
  erase(workloads_, removal.object.key());
  return true;
}

}  // namespace muster::sim
