#include "sim/cluster.h"

#include "model/overloaded.h"

namespace muster::sim {
namespace {

using control::Outcome;
using dialects::Job;
using dialects::Metadata;
using dialects::Pod;

template <typename Type, typename Store>
const Type* find(const Store& store, const std::string& key) {
  const auto entry = store.find(key);
  return entry == store.end() ? nullptr : &std::get<Type>(entry->second);
}

template <typename Type>
bool is_current(const Type* stored, const Metadata& seen) {
  return stored && stored->metadata.uid == seen.uid && stored->metadata.version == seen.version;
}

bool same_template(dialects::PodTemplate left, const dialects::PodTemplate& right) {
  if (*left.shape != *right.shape) return false;
  left.shape = right.shape;
  return left == right;
}

}  // namespace

// Every change goes through here, and is given a version of its own.
template <typename Type, typename Edit>
void Cluster::edit(Store& store, const std::string& key, const Edit& change) {
  dialects::Object& object = store.try_emplace(key, std::in_place_type<Type>).first->second;
  Type& typed = std::get<Type>(object);
  change(typed);
  typed.metadata.version = std::to_string(++revision_);
  for (Watcher* watcher : watchers_) watcher->changed(object);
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
                 [&](dialects::PriorityClass& known) { admission_.set(known); },
                 [&](dialects::RuntimeClass& known) { admission_.set(known); },
                 [&](auto& /*other*/) {
                   for (Watcher* watcher : watchers_) watcher->changed(act.object);
                 },
             },
             act.object);
}

void Cluster::remove(const dialects::Object& object) {
  std::visit(Overloaded{
                 [&](const Pod& pod) { delete_pod(pod.metadata.key()); },
                 [&](const Job& job) { erase(jobs_, job.metadata.key()); },
                 [&](const dialects::PriorityClass& known) { admission_.remove(known); },
                 [&](const dialects::RuntimeClass& known) { admission_.remove(known); },
                 [&](const auto& /*other*/) {
                   for (Watcher* watcher : watchers_) watcher->deleted(object);
                 },
             },
             object);
}

// A later manifest says that the pod has ended, or changes it where it stands, or is a new pod.
void Cluster::apply(Pod pod, std::optional<Duration> runs_for) {
  const std::string key = pod.metadata.key();
  const Pod* former = this->pod(key);
  if (former && former->live() && pod.ended()) return end_pod(key, pod.phase);
  if (!former || !former->live() || (former->bound() && former->spec.node != pod.spec.node)) {
    erase(pods_, key);
    return create(std::move(pod), runs_for);
  }
  pod.metadata.uid = former->metadata.uid;
  pod.metadata.created = former->metadata.created;
  introduce(pod.metadata, runs_for);
  admission_.admit(pod.spec);
  edit<Pod>(pods_, key, [&](Pod& stored) { stored = std::move(pod); });
}

// A Job's template cannot be changed, so one with another is a new Job.
void Cluster::apply(Job job, std::optional<Duration> runs_for) {
  const std::string key = job.metadata.key();
  const Job* former = this->job(key);
  if (former && !former->ended() && same_template(former->pods, job.pods)) {
    job.metadata.uid = former->metadata.uid;
    job.metadata.created = former->metadata.created;
    job.succeeded = former->succeeded;
    job.ended_indexes = former->ended_indexes;
  } else {
    erase(jobs_, key);
  }
  introduce(job.metadata, runs_for);
  edit<Job>(jobs_, key, [&](Job& stored) { stored = std::move(job); });
}

void Cluster::introduce(Metadata& metadata, std::optional<Duration> runs_for) {
  if (metadata.uid.empty()) metadata.uid = 's' + std::to_string(++revision_);
  if (metadata.created == Time{}) metadata.created = now_;
  if (runs_for) run_times_[metadata.uid] = *runs_for;
}

void Cluster::create(Pod pod, std::optional<Duration> runs_for) {
  introduce(pod.metadata, runs_for);
  admission_.admit(pod.spec);
  edit<Pod>(pods_, pod.metadata.key(), [&](Pod& stored) { stored = std::move(pod); });
}

void Cluster::end_pod(const std::string& key, dialects::Phase phase) {
  edit<Pod>(pods_, key, [&](Pod& pod) { pod.phase = phase; });
}

void Cluster::delete_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || known->metadata.deleting) return;
  if (!known->bound() || known->ended()) return erase_pod(key);
  edit<Pod>(pods_, key, [](Pod& pod) { pod.metadata.deleting = true; });
}

void Cluster::erase_pod(const std::string& key) { erase(pods_, key); }

void Cluster::update_status(Job job) {
  edit<Job>(jobs_, job.metadata.key(), [&](Job& stored) { stored = std::move(job); });
}

Outcome Cluster::perform(const control::Write& write) {
  const auto bind = [&](const control::Bind& request) {
    const std::string key = request.pod.key();
    if (!is_current(pod(key), request.pod)) return false;
    edit<Pod>(pods_, key, [&](Pod& pod) {
      pod.spec.node = request.node;
      pod.bound_rank = request.rank;
      pod.condition = {};
    });
    return true;
  };
  const auto set_waiting = [&](const control::SetWaiting& request) {
    const std::string key = request.pod.key();
    if (!is_current(pod(key), request.pod)) return false;
    edit<Pod>(pods_, key, [&](Pod& pod) { pod.condition = request.condition; });
    return true;
  };
  const auto evict = [&](const control::Evict& request) {
    const Pod* known = pod(request.pod.key());
    if (!known || known->metadata.uid != request.pod.uid) return false;
    delete_pod(request.pod.key());
    return true;
  };
  const auto set_released = [&](const control::SetReleased& request) {
    const std::string key = request.job.key();
    if (!is_current(job(key), request.job)) return false;
    edit<Job>(jobs_, key, [&](Job& job) { job.suspended = job.released = request.released; });
    return true;
  };
  const auto announce = [](const control::Announce&) { return true; };
  const bool done =
      std::visit(Overloaded{bind, set_waiting, evict, set_released, announce}, write.action);
  return done ? Outcome{} : Outcome{Outcome::Kind::Outdated, "the object has changed"};
}

const Pod* Cluster::pod(const std::string& key) const { return find<Pod>(pods_, key); }

const Job* Cluster::job(const std::string& key) const { return find<Job>(jobs_, key); }

std::optional<Duration> Cluster::runs_for(const std::string& uid) const {
  const auto entry = run_times_.find(uid);
  return entry == run_times_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace muster::sim
