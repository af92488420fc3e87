#include "sim/cluster.h"

#include "model/overloaded.h"

namespace muster::sim {
namespace {

using dialects::Job;
using dialects::Metadata;
using dialects::Pod;
using dialects::WorkloadObject;

template <typename Type, typename Store>
const Type* find(const Store& store, const std::string& key) {
  const auto entry = store.find(key);
  return entry == store.end() ? nullptr : &std::get<Type>(entry->second);
}

bool same_template(dialects::PodTemplate left, const dialects::PodTemplate& right) {
  if (*left.shape != *right.shape) return false;
  left.shape = right.shape;
  left.source = right.source;
  return left == right;
}

}  // namespace

// Every change goes through here, and is given a version of its own.
void Cluster::publish(dialects::Object& object) {
  std::visit([&](auto& typed) { typed.metadata.version = std::to_string(++revision_); }, object);
  for (Watcher* watcher : watchers_) watcher->changed(object);
}

void Cluster::put(Store& store, dialects::Object object) {
  const std::string key = dialects::metadata_of(object).key();
  publish(store.insert_or_assign(key, std::move(object)).first->second);
}

void Cluster::erase(Store& store, const std::string& key) {
  const auto entry = store.extract(key);
  if (!entry) return;
  for (Watcher* watcher : watchers_) watcher->deleted(entry.mapped());
  run_times_.erase(dialects::metadata_of(entry.mapped()).uid);
}

void Cluster::perform(Scenario::Act act) {
  if (act.deletes) return remove(act.object);
  std::visit(Overloaded{
                 [&](Pod& pod) { apply(std::move(pod), act.runs_for); },
                 [&](Job& job) { apply(std::move(job), act.runs_for); },
                 [&](WorkloadObject& workload) {
                   introduce(workload.metadata, std::nullopt);
                   put(workloads_, std::move(workload));
                 },
                 [&](auto& /*other*/) { tell(act.object, true); },
             },
             act.object);
}

void Cluster::remove(const dialects::Object& object) {
  std::visit(
      Overloaded{
          [&](const Pod& pod) { delete_pod(pod.metadata.key()); },
          [&](const Job& job) { erase(jobs_, job.metadata.key()); },
          [&](const WorkloadObject& workload) { erase(workloads_, workload.metadata.key()); },
          [&](const auto& /*other*/) { tell(object, false); },
      },
      object);
}

// For the kinds that nothing here writes to.
void Cluster::tell(const dialects::Object& object, bool exists) {
  exists ? book_.set(object) : book_.remove(object);
  const auto note = [&](const auto& known) {
    exists ? classes_.set(known) : classes_.remove(known);
  };
  if (const auto* known = std::get_if<dialects::PriorityClass>(&object)) note(*known);
  if (const auto* known = std::get_if<dialects::RuntimeClass>(&object)) note(*known);
  for (Watcher* watcher : watchers_) exists ? watcher->changed(object) : watcher->deleted(object);
}

// A later manifest says that the pod has ended, or changes it where it stands, or is a new pod.
void Cluster::apply(Pod pod, std::optional<Duration> runs_for) {
  const std::string key = pod.metadata.key();
  const Pod* former = this->pod(key);
  if (const dialects::Intake intake = dialects::intake_of(pod, settings_);
      pod.metadata.uid.empty()) {
    if (!intake.scheduler.empty()) pod.spec.scheduler = intake.scheduler;
    pod.spec.awaits_release |= intake.holds;
  }
  if (former && former->live() && pod.ended()) return end_pod(key, pod.phase);
  if (!former || !former->live() || (former->bound() && former->spec.node != pod.spec.node)) {
    erase(pods_, key);
    return create(std::move(pod), runs_for);
  }
  pod.metadata.uid = former->metadata.uid;
  pod.metadata.created = former->metadata.created;
  introduce(pod.metadata, runs_for);
  classes_.admit(pod.spec);
  put(pods_, std::move(pod));
}

// A Job's template cannot be changed, so one with another is a new Job.
void Cluster::apply(Job job, std::optional<Duration> runs_for) {
  const std::string key = job.metadata.key();
  const Job* former = this->job(key);
  // One that has a uid is from a dump, and has been through the webhook.
  if (job.metadata.uid.empty()) {
    const dialects::Intake intake =
        dialects::intake_of(job, settings_, book_.unlabelled(job.metadata.space));
    if (!intake.queue.empty()) job.queueing.queue = intake.queue;
    if (!intake.scheduler.empty()) job.pods.scheduler = intake.scheduler;
    job.suspended |= intake.holds;
  }
  const auto original = submitted_.extract(key);
  if (!job.queueing.queue.empty()) submitted_[key] = job;
  const Job* before = original ? &original.mapped() : former;
  if (former && !former->ended() && same_template(before->pods, job.pods)) {
    if (original) {
      job.pods = former->pods;
      job.suspended = former->suspended;
      if (job.parallelism == before->parallelism) {
        job.parallelism = former->parallelism;
        job.completions = former->completions;
      }
    }
    job.metadata.uid = former->metadata.uid;
    job.metadata.created = former->metadata.created;
    job.succeeded = former->succeeded;
    job.ended_indexes = former->ended_indexes;
  } else {
    erase(jobs_, key);
  }
  introduce(job.metadata, runs_for);
  put(jobs_, std::move(job));
}

void Cluster::introduce(Metadata& metadata, std::optional<Duration> runs_for) {
  if (metadata.uid.empty()) metadata.uid = 's' + std::to_string(++revision_);
  if (metadata.created == Time{}) metadata.created = now_;
  if (runs_for) run_times_[metadata.uid] = *runs_for;
}

void Cluster::create(Pod pod, std::optional<Duration> runs_for) {
  introduce(pod.metadata, runs_for);
  classes_.admit(pod.spec);
  pod.ready = pod.bound();
  put(pods_, std::move(pod));
}

void Cluster::end_pod(const std::string& key, dialects::Phase phase) {
  std::get<Pod>(pods_.at(key)).phase = phase;
  publish(pods_.at(key));
}

void Cluster::delete_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || known->metadata.deleting) return;
  if (!known->bound() || known->ended()) return erase_pod(key);
  std::get<Pod>(pods_.at(key)).metadata.deleting = true;
  publish(pods_.at(key));
}

void Cluster::erase_pod(const std::string& key) { erase(pods_, key); }

void Cluster::update_status(Job job) { put(jobs_, std::move(job)); }

const Pod* Cluster::pod(const std::string& key) const { return find<Pod>(pods_, key); }

const Job* Cluster::job(const std::string& key) const { return find<Job>(jobs_, key); }

const WorkloadObject* Cluster::workload(const std::string& key) const {
  return find<WorkloadObject>(workloads_, key);
}

std::optional<Duration> Cluster::runs_for(const std::string& uid) const {
  const auto entry = run_times_.find(uid);
  return entry == run_times_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace muster::sim
