#include "sim/api_server/fake_api_server.h"

#include "model/overloaded.h"

namespace muster::sim {
namespace {

using dialects::Job;
using dialects::KueueWorkload;
using dialects::ObjectMeta;
using dialects::Pod;

template <typename Type, typename Store>
const Type* find(const Store& store, const std::string& key) {
  const auto entry = store.find(key);
  return entry == store.end() ? nullptr : std::get_if<Type>(&entry->second);
}

bool same_template(dialects::PodTemplate left, const dialects::PodTemplate& right) {
  if (*left.shape != *right.shape) return false;
  left.shape = right.shape;
  left.source = right.source;
  return left == right;
}

}  // namespace

// Every change goes through here, and is given a version of its own.
void FakeApiServer::publish(dialects::Object& object) {
  std::visit([&](auto& typed) { typed.metadata.resource_version = std::to_string(++revision_); },
             object);
  for (Watcher* watcher : watchers_) watcher->changed(object);
}

void FakeApiServer::put(Store& store, dialects::Object object) {
  const std::string key = &store == &owners_ ? key_of(*dialects::as_owner_object(object))
                                             : dialects::metadata_of(object).key();
  publish(store.insert_or_assign(key, std::move(object)).first->second);
}

void FakeApiServer::erase(Store& store, const std::string& key) {
  const auto entry = store.extract(key);
  if (!entry) return;
  for (Watcher* watcher : watchers_) watcher->deleted(entry.mapped());
  run_times_.erase(dialects::metadata_of(entry.mapped()).uid);
}

void FakeApiServer::perform(Scenario::TimedChange change) {
  if (change.deletes) return remove(change.object);
  std::visit(
      Overloaded{
          [&](Pod& pod) { apply(std::move(pod), change.runs_for); },
          [&](Job& job) { apply(std::move(job), change.runs_for); },
          [&](dialects::FrameworkJob& framework) { apply(std::move(framework), change.runs_for); },
          [&](dialects::PersistentVolumeClaim& claim) { apply(std::move(claim)); },
          [&](dialects::volcano::VolcanoCronJob& cron) { apply(std::move(cron), change.runs_for); },
          [&](dialects::PodGroup& group) {
            if (const auto* former = find<dialects::PodGroup>(owners_, key_of(group))) {
              group.metadata.uid = former->metadata.uid;
              group.metadata.created = former->metadata.created;
            }
            assign_identity(group.metadata, change.runs_for);
            put(owners_, std::move(group));
          },
          [&](auto& other) {
            if (store_for(change.object)) return update(std::move(change.object));
            // Only what makes or names other objects needs a uid, and a class its age.
            using Type = std::decay_t<decltype(other)>;
            if constexpr (std::is_same_v<Type, dialects::CronJob> ||
                          std::is_same_v<Type, dialects::WorkloadPriorityClass> ||
                          std::is_same_v<Type, dialects::volcano::JobFlow> ||
                          std::is_same_v<Type, dialects::volcano::VolcanoCommand>)
              assign_identity(other.metadata, change.runs_for);
            tell(change.object, true);
          },
      },
      change.object);
}

void FakeApiServer::remove(const dialects::Object& object) {
  std::visit(
      Overloaded{
          [&](const Pod& pod) { delete_pod(pod.metadata.key()); },
          [&](const Job& job) { erase(jobs_, job.metadata.key()); },
          [&](const dialects::FrameworkJob& framework) { erase(owners_, key_of(framework)); },
          [&](const dialects::PodGroup& group) { erase(owners_, key_of(group)); },
          [&](const auto& other) {
            Store* store = store_for(object);
            store ? erase(*store, other.metadata.key()) : tell(object, false);
          },
      },
      object);
}

FakeApiServer::Store* FakeApiServer::store_for(const dialects::Object& object) {
  if (std::holds_alternative<Pod>(object)) return &pods_;
  if (std::holds_alternative<Job>(object)) return &jobs_;
  if (std::holds_alternative<dialects::NodeObject>(object)) return &nodes_;
  if (std::holds_alternative<dialects::PodGroup>(object)) return &owners_;
  if (std::holds_alternative<KueueWorkload>(object)) return &workloads_;
  if (std::holds_alternative<dialects::ResourceClaim>(object)) return &device_claims_;
  if (std::holds_alternative<dialects::PersistentVolumeClaim>(object)) return &volume_claims_;
  if (std::holds_alternative<dialects::TelemetryPolicy>(object)) return &policies_;
  if (std::holds_alternative<dialects::volcano::VolcanoCronJob>(object)) return &cron_jobs_;
  return std::holds_alternative<dialects::PersistentVolume>(object) ? &volumes_ : nullptr;
}

// For the kinds that nothing here writes to.
void FakeApiServer::tell(const dialects::Object& object, bool exists) {
  exists ? queues_.set(object) : queues_.remove(object);
  const auto note = [&](const auto& known) {
    exists ? pod_defaults_.set(known) : pod_defaults_.remove(known);
  };
  if (const auto* known = std::get_if<dialects::PriorityClass>(&object)) note(*known);
  if (const auto* known = std::get_if<dialects::RuntimeClass>(&object)) note(*known);
  if (const auto* known = std::get_if<dialects::LimitRange>(&object)) note(*known);
  for (Watcher* watcher : watchers_) exists ? watcher->changed(object) : watcher->deleted(object);
}

// A later manifest says that the pod has ended, or changes it where it stands, or is a new pod.
void FakeApiServer::apply(Pod pod, std::optional<Duration> runs_for) {
  const std::string key = pod.metadata.key();
  const Pod* former = this->pod(key);
  if (const dialects::Defaulting defaulting = dialects::defaulting_for(pod, settings_);
      pod.metadata.uid.empty()) {
    if (!defaulting.scheduler.empty()) pod.spec.common.edit().scheduler = defaulting.scheduler;
    pod.spec.common.edit().has_admission_gate |= defaulting.holds;
  }
  if (former && former->live() && pod.ended()) {
    if (pod.metadata.deleting) delete_pod(key);
    if (!this->pod(key)) return;
    auto& stored = std::get<Pod>(pods_.at(key));
    stored.disrupted |= pod.disrupted;
    stored.told_to_stop |= pod.told_to_stop;
    stored.rejected = pod.rejected;
    stored.rejected_for_capacity = pod.rejected_for_capacity;
    stored.rejected_for_device = pod.rejected_for_device;
    end_pod(key, pod.phase, pod.exit_code);
    if (pod.metadata.deleting) erase_pod(key);
    return;
  }
  if (!former || !former->live() || (former->bound() && former->spec.node != pod.spec.node)) {
    finalizing_.erase(key);
    erase(pods_, key);
    return create(std::move(pod), runs_for);
  }
  pod.metadata.uid = former->metadata.uid;
  pod.metadata.created = former->metadata.created;
  pod.tracked = former->tracked;
  pod.started = std::min(pod.started, former->started);
  if (pod.bound()) start(pod);
  assign_identity(pod.metadata, runs_for);
  pod_defaults_.apply(pod.spec, pod.metadata.ns);
  put(pods_, std::move(pod));
}

// A Job's template cannot be changed, so one with another is a new Job.
void FakeApiServer::apply(Job job, std::optional<Duration> runs_for) {
  const std::string key = job.metadata.key();
  const Job* former = this->job(key);
  // One that has a uid is from a dump, and has been through the webhook.
  if (job.metadata.uid.empty() && apply_webhook(job)) job.suspended = true;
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
    job.metadata.uid = former->metadata.uid;
    job.metadata.created = former->metadata.created;
    job.succeeded = former->succeeded;
    job.failed = former->failed;
    job.ended_indexes = former->ended_indexes;
  } else {
    erase(jobs_, key);
  }
  assign_identity(job.metadata, runs_for);
  put(jobs_, std::move(job));
}

// A later manifest changes one that has not ended where it stands, which is how it is resized.
void FakeApiServer::apply(dialects::FrameworkJob framework, std::optional<Duration> runs_for) {
  const std::string key = key_of(framework);
  const dialects::FrameworkJob* former = this->framework(key);
  if (framework.metadata.uid.empty() && apply_webhook(framework))
    framework.suspended = !former || former->ended() || former->suspended;
  if (former && !former->ended()) {
    framework.metadata.uid = former->metadata.uid;
    framework.metadata.created = former->metadata.created;
    if (framework.volcano_job) set_status(framework, former->volcano_job->status);
  } else {
    erase(owners_, key);
  }
  assign_identity(framework.metadata, runs_for);
  put(owners_, std::move(framework));
}

// A later manifest of a bound claim leaves it its volume, unless it has another uid.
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

// A later manifest changes it where it stands, so that it keeps its Jobs.
void FakeApiServer::apply(dialects::volcano::VolcanoCronJob cron,
                          std::optional<Duration> runs_for) {
  const auto* former = find<dialects::volcano::VolcanoCronJob>(cron_jobs_, cron.metadata.key());
  if (former) cron.metadata.uid = former->metadata.uid;
  assign_identity(cron.metadata, runs_for);
  if (former) cron.metadata.created = former->metadata.created;
  put(cron_jobs_, std::move(cron));
}

void FakeApiServer::end_framework(const std::string& key) {
  std::get<dialects::FrameworkJob>(owners_.at(key)).phase = dialects::Phase::Succeeded;
  publish(owners_.at(key));
}

void FakeApiServer::assign_identity(ObjectMeta& metadata, std::optional<Duration> runs_for) {
  if (metadata.uid.empty()) metadata.uid = 's' + std::to_string(++revision_);
  if (metadata.created == Time{}) metadata.created = now_;
  if (runs_for) run_times_[metadata.uid] = *runs_for;
}

void FakeApiServer::create(Pod pod, std::optional<Duration> runs_for) {
  assign_identity(pod.metadata, runs_for);
  pod_defaults_.apply(pod.spec, pod.metadata.ns);
  // The Job controller adopts the pods of a dump.
  pod.tracked |= pod.live() && pod.owner && pod.owner->kind == dialects::kJobOwner;
  if (pod.bound() && !pod.ended()) start(pod);
  put(pods_, std::move(pod));
}

// A pod of a dump stays as it is if its containers wait for something that is wrong.
void FakeApiServer::start(Pod& pod) const {
  pod.started = std::min(pod.started, now_);
  if (const std::string& reason = pod.spec.common->simulated_behavior->cannot_start;
      !reason.empty())
    pod.start_delay = CopyOnWrite(dialects::StartDelay{reason});
  if (pod.start_delay && !pod.start_delay->is_error() &&
      pod.spec.common->simulated_behavior->cannot_start.empty())
    pod.start_delay = {};
  if (pod.start_delay) pod.start_delay.edit().since = std::min(pod.start_delay->since, pod.started);
  pod.ready = !pod.start_delay;
  if (pod.ready && !pod.ended()) pod.phase = dialects::Phase::Running;
}

template <typename Edit>
void FakeApiServer::edit_pod(const std::string& key, const Edit& change) {
  dialects::Object& stored = pods_.at(key);
  change(std::get<Pod>(stored));
  publish(stored);
}

void FakeApiServer::set_ready(const std::string& key, bool is_ready) {
  edit_pod(key, [&](Pod& pod) { pod.ready = is_ready && !pod.start_delay; });
}

void FakeApiServer::end_pod(const std::string& key, dialects::Phase phase, int exit_code) {
  edit_pod(key, [&](Pod& pod) {
    pod.phase = phase;
    pod.exit_code = exit_code;
    pod.ready = false;
    pod.start_delay = {};
    pod.stopped = std::min(pod.stopped, now_);
    pod.was_forced = finalizing_.contains(key);
  });
}

void FakeApiServer::reject_pod(const std::string& key) {
  auto& pod = std::get<Pod>(pods_.at(key));
  pod.rejected = pod.rejected_for_capacity = true;
  end_pod(key, dialects::Phase::Failed);
}

void FakeApiServer::disrupt_pod(const std::string& key) {
  edit_pod(key, [](Pod& pod) { pod.disrupted = true; });
}

void FakeApiServer::delete_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || known->metadata.deleting) return;
  if (!known->bound() || known->ended()) return erase_pod(key);
  edit_pod(key, [&](Pod& pod) {
    pod.metadata.deleting = pod.told_to_stop = true;
    pod.stopped = now_;
  });
}

void FakeApiServer::erase_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || !known->tracked) return erase(pods_, key);
  if (!finalizing_.insert(key).second) return;
  edit_pod(key, [&](Pod& pod) {
    pod.metadata.deleting = true;
    pod.stopped = std::min(pod.stopped, now_);
    // Kubernetes' collector fails a deleted pod that has no node.
    if (!pod.bound() && !pod.ended()) pod.phase = dialects::Phase::Failed;
    pod.was_forced = pod.ended();
  });
}

void FakeApiServer::remove_job_finalizer(const std::string& key) {
  const auto entry = pods_.find(key);
  if (entry == pods_.end()) return;
  auto& pod = std::get<Pod>(entry->second);
  if (!std::exchange(pod.tracked, false)) return;
  if (finalizing_.erase(key) > 0) return erase(pods_, key);
  if (pod.phase != dialects::Phase::Succeeded || pod.told_to_stop) publish(entry->second);
}

void FakeApiServer::update(dialects::Object object) {
  std::visit([&](auto& typed) { assign_identity(typed.metadata, std::nullopt); }, object);
  Store& store = *store_for(object);
  put(store, std::move(object));
}

const Pod* FakeApiServer::pod(const std::string& key) const { return find<Pod>(pods_, key); }

const Job* FakeApiServer::job(const std::string& key) const { return find<Job>(jobs_, key); }

const dialects::NodeObject* FakeApiServer::node(const std::string& name) const {
  return find<dialects::NodeObject>(nodes_, name);
}

const dialects::FrameworkJob* FakeApiServer::framework(const std::string& key) const {
  return find<dialects::FrameworkJob>(owners_, key);
}

const dialects::PodGroup* FakeApiServer::group(const std::string& key) const {
  return find<dialects::PodGroup>(owners_, key);
}

const dialects::ResourceClaim* FakeApiServer::device_claim(const std::string& key) const {
  return find<dialects::ResourceClaim>(device_claims_, key);
}

const dialects::PersistentVolumeClaim* FakeApiServer::volume_claim(const std::string& key) const {
  return find<dialects::PersistentVolumeClaim>(volume_claims_, key);
}

const dialects::PersistentVolume* FakeApiServer::volume(const std::string& name) const {
  return find<dialects::PersistentVolume>(volumes_, name);
}

std::vector<const Pod*> FakeApiServer::pods_in(const std::string& ns) const {
  std::vector<const Pod*> found;
  for (const auto& [key, object] : pods_) {
    if (dialects::metadata_of(object).ns == ns) found.push_back(&std::get<Pod>(object));
  }
  return found;
}

dialects::PodTemplate FakeApiServer::with_defaults(const Pod& pod) const {
  dialects::PodTemplate spec = pod.spec;
  pod_defaults_.apply(spec, pod.metadata.ns);
  return spec;
}

const KueueWorkload* FakeApiServer::workload(const std::string& key) const {
  return find<KueueWorkload>(workloads_, key);
}

std::optional<Duration> FakeApiServer::runs_for(const std::string& uid) const {
  const auto entry = run_times_.find(uid);
  return entry == run_times_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace muster::sim
