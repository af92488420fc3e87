#include "sim/api_server/fake_api_server.h"

#include <algorithm>
#include <type_traits>
#include <utility>
#include <variant>

#include "model/overloaded.h"

namespace muster::sim {
namespace {

using dialects::FrameworkJob;
using dialects::Job;
using dialects::Pod;

// Of the kinds that are not stored, only those that own or name other objects need a uid, and a
// priority class needs its creation time.
template <typename Type>
constexpr bool kNeedsIdentity = std::is_same_v<Type, dialects::CronJob> ||
                                std::is_same_v<Type, dialects::WorkloadPriorityClass> ||
                                std::is_same_v<Type, dialects::volcano::JobFlow> ||
                                std::is_same_v<Type, dialects::volcano::VolcanoCommand>;

bool same_template(dialects::PodTemplate left, const dialects::PodTemplate& right) {
  if (*left.shape != *right.shape) return false;
  left.shape = right.shape;
  left.source = right.source;
  return left == right;
}

void keep_identity(const dialects::ObjectMeta& former, dialects::ObjectMeta& metadata) {
  metadata.uid = former.uid;
  metadata.created = former.created;
}

}  // namespace

void FakeApiServer::perform(Scenario::TimedChange change) {
  if (change.deletes) return remove(change.object);
  const std::optional<Duration> run_time = change.runs_for;
  std::visit(Overloaded{
                 [&](Pod& pod) { apply(std::move(pod), run_time); },
                 [&](Job& job) { apply(std::move(job), run_time); },
                 [&](FrameworkJob& framework) { apply(std::move(framework), run_time); },
                 [&](dialects::PodGroup& group) { apply(std::move(group), run_time); },
                 [&](dialects::volcano::VolcanoCronJob& cron) { apply(std::move(cron), run_time); },
                 [&](dialects::PersistentVolumeClaim& claim) { apply(std::move(claim)); },
                 [&]<typename Type>(Type& other) {
                   if (is_stored(change.object)) return update(std::move(change.object));
                   if constexpr (kNeedsIdentity<Type>) assign_identity(other.metadata, run_time);
                   pass_through(change.object, true);
                 },
             },
             change.object);
}

controllers::Outcome FakeApiServer::perform(const controllers::Write& write) {
  if (write_handler_.dispatch(write.action)) return {};
  return {controllers::Outcome::Kind::Outdated, "the object has changed"};
}

void FakeApiServer::remove(const dialects::Object& object) {
  if (const auto* pod = std::get_if<Pod>(&object)) return delete_pod(pod->metadata.key());
  is_stored(object) ? erase_like(object) : pass_through(object, false);
}

// An object of a kind that is not stored only goes to admission and to the watchers.
void FakeApiServer::pass_through(const dialects::Object& object, bool exists) {
  admission_.on_change(object, exists);
  notify(object, exists);
}

// A later manifest of a live pod ends it, changes it in place, or replaces it if the node differs.
void FakeApiServer::apply(Pod pod, std::optional<Duration> runs_for) {
  const std::string key = pod.metadata.key();
  const Pod* former = this->pod(key);
  // An object with a uid comes from a dump, and has been through the webhook already.
  if (pod.metadata.uid.empty()) admission_.apply_pod_webhook(pod);
  if (former && former->live() && pod.ended()) return end_pod_as(pod);
  if (!former || !former->live() || (former->bound() && former->spec.node != pod.spec.node)) {
    finalizing_.erase(key);
    erase<Pod>(key);
    return create(std::move(pod), runs_for);
  }
  keep_identity(former->metadata, pod.metadata);
  pod.tracked = former->tracked;
  pod.started = std::min(pod.started, former->started);
  if (pod.bound()) start(pod);
  assign_identity(pod.metadata, runs_for);
  admission_.apply_pod_defaults(pod);
  put(std::move(pod));
}

// Ends a live pod in the way that a later manifest of it states.
void FakeApiServer::end_pod_as(const Pod& ended) {
  const std::string key = ended.metadata.key();
  if (ended.metadata.deleting) delete_pod(key);
  if (!pod(key)) return;
  Pod& stored = pod_unpublished(key);
  stored.disrupted |= ended.disrupted;
  stored.told_to_stop |= ended.told_to_stop;
  stored.rejected = ended.rejected;
  stored.rejected_for_capacity = ended.rejected_for_capacity;
  stored.rejected_for_device = ended.rejected_for_device;
  end_pod(key, ended.phase, ended.exit_code);
  if (ended.metadata.deleting) erase_pod(key);
}

// A Job's template is immutable, so a manifest with another template is a new Job. Otherwise the
// Job keeps its progress, and what Muster has edited.
void FakeApiServer::apply(Job job, std::optional<Duration> runs_for) {
  const std::string key = job.metadata.key();
  const Job* former = this->job(key);
  if (job.metadata.uid.empty() && admission_.apply_webhook(job)) job.suspended = true;
  const auto original = submitted_.extract(key);
  if (!job.queue_request.queue.empty()) submitted_[key] = job;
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
    keep_identity(former->metadata, job.metadata);
    job.succeeded = former->succeeded;
    job.failed = former->failed;
    job.ended_indexes = former->ended_indexes;
  } else {
    erase<Job>(key);
  }
  assign_identity(job.metadata, runs_for);
  put(std::move(job));
}

// A later manifest changes a job that has not ended in place, which is how a job is resized.
void FakeApiServer::apply(FrameworkJob framework, std::optional<Duration> runs_for) {
  const std::string key = key_of(framework);
  const FrameworkJob* former = this->framework(key);
  if (framework.metadata.uid.empty() && admission_.apply_webhook(framework))
    framework.suspended = !former || former->ended() || former->suspended;
  if (former && !former->ended()) {
    keep_identity(former->metadata, framework.metadata);
    if (framework.volcano_job) set_status(framework, former->volcano_job->status);
  } else {
    erase<FrameworkJob>(key);
  }
  assign_identity(framework.metadata, runs_for);
  put(std::move(framework));
}

void FakeApiServer::apply(dialects::PodGroup group, std::optional<Duration> runs_for) {
  if (const dialects::PodGroup* former = this->group(key_of(group)))
    keep_identity(former->metadata, group.metadata);
  assign_identity(group.metadata, runs_for);
  put(std::move(group));
}

// A later manifest changes a CronJob in place, so that the CronJob keeps its Jobs.
void FakeApiServer::apply(dialects::volcano::VolcanoCronJob cron,
                          std::optional<Duration> runs_for) {
  const auto* former = find<dialects::volcano::VolcanoCronJob>(cron.metadata.key());
  if (former) cron.metadata.uid = former->metadata.uid;
  assign_identity(cron.metadata, runs_for);
  if (former) cron.metadata.created = former->metadata.created;
  put(std::move(cron));
}

// A bound claim keeps its volume through a later manifest, unless the manifest has another uid.
void FakeApiServer::apply(dialects::PersistentVolumeClaim claim) {
  const dialects::PersistentVolumeClaim* former = volume_claim(claim.metadata.key());
  if (former && former->bound && !claim.bound &&
      (claim.metadata.uid.empty() || claim.metadata.uid == former->metadata.uid)) {
    claim.metadata.uid = former->metadata.uid;
    claim.volume = former->volume;
    claim.bound = true;
  }
  update(std::move(claim));
}

void FakeApiServer::create(Pod pod, std::optional<Duration> runs_for) {
  assign_identity(pod.metadata, runs_for);
  admission_.apply_pod_defaults(pod);
  // The Job controller adopts the pods of a dump.
  pod.tracked |= pod.live() && pod.owner && pod.owner->kind == dialects::kJobOwner;
  if (pod.bound() && !pod.ended()) start(pod);
  put(std::move(pod));
}

// A pod of a dump whose containers wait because of an error goes on waiting.
void FakeApiServer::start(Pod& pod) const {
  pod.started = std::min(pod.started, now());
  if (const std::string& reason = pod.spec.common->simulated_behavior->cannot_start;
      !reason.empty()) {
    pod.start_delay = CopyOnWrite(dialects::StartDelay{reason});
  } else if (pod.start_delay && !pod.start_delay->is_error()) {
    pod.start_delay = {};
  }
  if (pod.start_delay) pod.start_delay.edit().since = std::min(pod.start_delay->since, pod.started);
  pod.ready = !pod.start_delay;
  if (pod.ready && !pod.ended()) pod.phase = dialects::Phase::Running;
}

void FakeApiServer::set_ready(const std::string& key, bool is_ready) {
  edit<Pod>(key, [&](Pod& pod) { pod.ready = is_ready && !pod.start_delay; });
}

void FakeApiServer::end_pod(const std::string& key, dialects::Phase phase, int exit_code) {
  edit<Pod>(key, [&](Pod& pod) {
    pod.phase = phase;
    pod.exit_code = exit_code;
    pod.ready = false;
    pod.start_delay = {};
    pod.stopped = std::min(pod.stopped, now());
    pod.was_forced = finalizing_.contains(key);
  });
}

void FakeApiServer::reject_pod(const std::string& key) {
  Pod& pod = pod_unpublished(key);
  pod.rejected = pod.rejected_for_capacity = true;
  end_pod(key, dialects::Phase::Failed);
}

void FakeApiServer::disrupt_pod(const std::string& key) {
  edit<Pod>(key, [](Pod& pod) { pod.disrupted = true; });
}

void FakeApiServer::delete_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || known->metadata.deleting) return;
  if (!known->bound() || known->ended()) return erase_pod(key);
  edit<Pod>(key, [&](Pod& pod) {
    pod.metadata.deleting = pod.told_to_stop = true;
    pod.stopped = now();
  });
}

void FakeApiServer::erase_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || !known->tracked) return erase<Pod>(key);
  if (!finalizing_.insert(key).second) return;
  edit<Pod>(key, [&](Pod& pod) {
    pod.metadata.deleting = true;
    pod.stopped = std::min(pod.stopped, now());
    // Kubernetes' pod garbage collector fails a deleted pod that has no node.
    if (!pod.bound() && !pod.ended()) pod.phase = dialects::Phase::Failed;
    pod.was_forced = pod.ended();
  });
}

void FakeApiServer::remove_job_finalizer(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || !known->tracked) return;
  const bool is_finalizing = finalizing_.erase(key) > 0;
  if (!is_finalizing && (known->phase != dialects::Phase::Succeeded || known->told_to_stop))
    return edit<Pod>(key, [](Pod& pod) { pod.tracked = false; });
  pod_unpublished(key).tracked = false;
  if (is_finalizing) erase<Pod>(key);
}

}  // namespace muster::sim
