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
void Cluster::publish(dialects::Object& object) {
  std::visit([&](auto& typed) { typed.metadata.version = std::to_string(++revision_); }, object);
  for (Watcher* watcher : watchers_) watcher->changed(object);
}

void Cluster::put(Store& store, dialects::Object object) {
  const std::string key = &store == &owners_ ? key_of(*dialects::submission_in(object))
                                             : dialects::metadata_of(object).key();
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
                 [&](dialects::Framework& framework) { apply(std::move(framework), act.runs_for); },
                 [&](dialects::Claim& claim) { apply(std::move(claim)); },
                 [&](dialects::volcano::CronJob& cron) { apply(std::move(cron), act.runs_for); },
                 [&](dialects::PodGroup& group) {
                   if (const auto* former = find<dialects::PodGroup>(owners_, key_of(group))) {
                     group.metadata.uid = former->metadata.uid;
                     group.metadata.created = former->metadata.created;
                   }
                   introduce(group.metadata, act.runs_for);
                   put(owners_, std::move(group));
                 },
                 [&](auto& other) {
                   if (store_for(act.object)) return update(std::move(act.object));
                   // Only what makes or names other objects needs a uid, and a class its age.
                   using Type = std::decay_t<decltype(other)>;
                   if constexpr (std::is_same_v<Type, dialects::CronJob> ||
                                 std::is_same_v<Type, dialects::WorkloadPriorityClass> ||
                                 std::is_same_v<Type, dialects::volcano::JobFlow> ||
                                 std::is_same_v<Type, dialects::volcano::Command>)
                     introduce(other.metadata, act.runs_for);
                   tell(act.object, true);
                 },
             },
             act.object);
}

void Cluster::remove(const dialects::Object& object) {
  std::visit(Overloaded{
                 [&](const Pod& pod) { delete_pod(pod.metadata.key()); },
                 [&](const Job& job) { erase(jobs_, job.metadata.key()); },
                 [&](const dialects::Framework& framework) { erase(owners_, key_of(framework)); },
                 [&](const dialects::PodGroup& group) { erase(owners_, key_of(group)); },
                 [&](const auto& other) {
                   Store* store = store_for(object);
                   store ? erase(*store, other.metadata.key()) : tell(object, false);
                 },
             },
             object);
}

Cluster::Store* Cluster::store_for(const dialects::Object& object) {
  if (std::holds_alternative<Pod>(object)) return &pods_;
  if (std::holds_alternative<Job>(object)) return &jobs_;
  if (std::holds_alternative<dialects::NodeObject>(object)) return &nodes_;
  if (std::holds_alternative<dialects::PodGroup>(object)) return &owners_;
  if (std::holds_alternative<WorkloadObject>(object)) return &workloads_;
  if (std::holds_alternative<dialects::ResourceClaim>(object)) return &device_claims_;
  if (std::holds_alternative<dialects::Claim>(object)) return &volume_claims_;
  if (std::holds_alternative<dialects::TelemetryPolicy>(object)) return &policies_;
  if (std::holds_alternative<dialects::volcano::CronJob>(object)) return &cron_jobs_;
  return std::holds_alternative<dialects::Volume>(object) ? &volumes_ : nullptr;
}

// For the kinds that nothing here writes to.
void Cluster::tell(const dialects::Object& object, bool exists) {
  exists ? book_.set(object) : book_.remove(object);
  const auto note = [&](const auto& known) {
    exists ? classes_.set(known) : classes_.remove(known);
  };
  if (const auto* known = std::get_if<dialects::PriorityClass>(&object)) note(*known);
  if (const auto* known = std::get_if<dialects::RuntimeClass>(&object)) note(*known);
  if (const auto* known = std::get_if<dialects::LimitRange>(&object)) note(*known);
  for (Watcher* watcher : watchers_) exists ? watcher->changed(object) : watcher->deleted(object);
}

// A later manifest says that the pod has ended, or changes it where it stands, or is a new pod.
void Cluster::apply(Pod pod, std::optional<Duration> runs_for) {
  const std::string key = pod.metadata.key();
  const Pod* former = this->pod(key);
  if (const dialects::Intake intake = dialects::intake_of(pod, settings_);
      pod.metadata.uid.empty()) {
    if (!intake.scheduler.empty()) pod.spec.common.edit().scheduler = intake.scheduler;
    pod.spec.common.edit().awaits_release |= intake.holds;
  }
  if (former && former->live() && pod.ended()) {
    if (pod.metadata.deleting) delete_pod(key);
    if (!this->pod(key)) return;
    auto& stored = std::get<Pod>(pods_.at(key));
    stored.disrupted |= pod.disrupted;
    stored.told_to_stop |= pod.told_to_stop;
    stored.rejected = pod.rejected;
    stored.outgrew_node = pod.outgrew_node;
    stored.found_no_device = pod.found_no_device;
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
  introduce(pod.metadata, runs_for);
  classes_.admit(pod.spec, pod.metadata.space);
  put(pods_, std::move(pod));
}

// A Job's template cannot be changed, so one with another is a new Job.
void Cluster::apply(Job job, std::optional<Duration> runs_for) {
  const std::string key = job.metadata.key();
  const Job* former = this->job(key);
  // One that has a uid is from a dump, and has been through the webhook.
  if (job.metadata.uid.empty() && take_in(job)) job.suspended = true;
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
    job.failed = former->failed;
    job.ended_indexes = former->ended_indexes;
  } else {
    erase(jobs_, key);
  }
  introduce(job.metadata, runs_for);
  put(jobs_, std::move(job));
}

// A later manifest changes one that has not ended where it stands, which is how it is resized.
void Cluster::apply(dialects::Framework framework, std::optional<Duration> runs_for) {
  const std::string key = key_of(framework);
  const dialects::Framework* former = this->framework(key);
  if (framework.metadata.uid.empty() && take_in(framework))
    framework.suspended = !former || former->ended() || former->suspended;
  if (former && !former->ended()) {
    framework.metadata.uid = former->metadata.uid;
    framework.metadata.created = former->metadata.created;
    if (framework.volcano_job) set_status(framework, former->volcano_job->status);
  } else {
    erase(owners_, key);
  }
  introduce(framework.metadata, runs_for);
  put(owners_, std::move(framework));
}

// A later manifest of a bound claim leaves it its volume, unless it has another uid.
void Cluster::apply(dialects::Claim claim) {
  const dialects::Claim* former = volume_claim(claim.metadata.key());
  if (former && former->bound && !claim.bound &&
      (claim.metadata.uid.empty() || claim.metadata.uid == former->metadata.uid)) {
    claim.metadata.uid = former->metadata.uid;
    claim.volume = former->volume;
    claim.bound = true;
  }
  update(std::move(claim));
}

// A later manifest changes it where it stands, so that it keeps its Jobs.
void Cluster::apply(dialects::volcano::CronJob cron, std::optional<Duration> runs_for) {
  const auto* former = find<dialects::volcano::CronJob>(cron_jobs_, cron.metadata.key());
  if (former) cron.metadata.uid = former->metadata.uid;
  introduce(cron.metadata, runs_for);
  if (former) cron.metadata.created = former->metadata.created;
  put(cron_jobs_, std::move(cron));
}

void Cluster::end_framework(const std::string& key) {
  std::get<dialects::Framework>(owners_.at(key)).phase = dialects::Phase::Succeeded;
  publish(owners_.at(key));
}

void Cluster::introduce(Metadata& metadata, std::optional<Duration> runs_for) {
  if (metadata.uid.empty()) metadata.uid = 's' + std::to_string(++revision_);
  if (metadata.created == Time{}) metadata.created = now_;
  if (runs_for) run_times_[metadata.uid] = *runs_for;
}

void Cluster::create(Pod pod, std::optional<Duration> runs_for) {
  introduce(pod.metadata, runs_for);
  classes_.admit(pod.spec, pod.metadata.space);
  // The Job controller adopts the pods of a dump.
  pod.tracked |= pod.live() && pod.owner && pod.owner->kind == dialects::kJobOwner;
  if (pod.bound() && !pod.ended()) start(pod);
  put(pods_, std::move(pod));
}

// A pod of a dump stays as it is if its containers wait for something that is wrong.
void Cluster::start(Pod& pod) const {
  pod.started = std::min(pod.started, now_);
  if (const std::string& reason = pod.spec.common->conduct->cannot_start; !reason.empty())
    pod.start_delay = Boxed(dialects::StartDelay{reason});
  if (pod.start_delay && !pod.start_delay->is_error() &&
      pod.spec.common->conduct->cannot_start.empty())
    pod.start_delay = {};
  if (pod.start_delay) pod.start_delay.edit().since = std::min(pod.start_delay->since, pod.started);
  pod.ready = !pod.start_delay;
  if (pod.ready && !pod.ended()) pod.phase = dialects::Phase::Running;
}

template <typename Edit>
void Cluster::edit_pod(const std::string& key, const Edit& change) {
  dialects::Object& stored = pods_.at(key);
  change(std::get<Pod>(stored));
  publish(stored);
}

void Cluster::set_ready(const std::string& key, bool is_ready) {
  edit_pod(key, [&](Pod& pod) { pod.ready = is_ready && !pod.start_delay; });
}

void Cluster::end_pod(const std::string& key, dialects::Phase phase, int exit_code) {
  edit_pod(key, [&](Pod& pod) {
    pod.phase = phase;
    pod.exit_code = exit_code;
    pod.ready = false;
    pod.start_delay = {};
    pod.stopped = std::min(pod.stopped, now_);
    pod.was_forced = finalizing_.contains(key);
  });
}

void Cluster::reject_pod(const std::string& key) {
  auto& pod = std::get<Pod>(pods_.at(key));
  pod.rejected = pod.outgrew_node = true;
  end_pod(key, dialects::Phase::Failed);
}

void Cluster::disrupt_pod(const std::string& key) {
  edit_pod(key, [](Pod& pod) { pod.disrupted = true; });
}

void Cluster::delete_pod(const std::string& key) {
  const Pod* known = pod(key);
  if (!known || known->metadata.deleting) return;
  if (!known->bound() || known->ended()) return erase_pod(key);
  edit_pod(key, [&](Pod& pod) {
    pod.metadata.deleting = pod.told_to_stop = true;
    pod.stopped = now_;
  });
}

void Cluster::erase_pod(const std::string& key) {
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

void Cluster::untrack_pod(const std::string& key) {
  const auto entry = pods_.find(key);
  if (entry == pods_.end()) return;
  auto& pod = std::get<Pod>(entry->second);
  if (!std::exchange(pod.tracked, false)) return;
  if (finalizing_.erase(key) > 0) return erase(pods_, key);
  if (pod.phase != dialects::Phase::Succeeded || pod.told_to_stop) publish(entry->second);
}

void Cluster::update(dialects::Object object) {
  std::visit([&](auto& typed) { introduce(typed.metadata, std::nullopt); }, object);
  Store& store = *store_for(object);
  put(store, std::move(object));
}

const Pod* Cluster::pod(const std::string& key) const { return find<Pod>(pods_, key); }

const Job* Cluster::job(const std::string& key) const { return find<Job>(jobs_, key); }

const dialects::NodeObject* Cluster::node(const std::string& name) const {
  return find<dialects::NodeObject>(nodes_, name);
}

const dialects::Framework* Cluster::framework(const std::string& key) const {
  return find<dialects::Framework>(owners_, key);
}

const dialects::PodGroup* Cluster::group(const std::string& key) const {
  return find<dialects::PodGroup>(owners_, key);
}

const dialects::ResourceClaim* Cluster::device_claim(const std::string& key) const {
  return find<dialects::ResourceClaim>(device_claims_, key);
}

const dialects::Claim* Cluster::volume_claim(const std::string& key) const {
  return find<dialects::Claim>(volume_claims_, key);
}

const dialects::Volume* Cluster::volume(const std::string& name) const {
  return find<dialects::Volume>(volumes_, name);
}

std::vector<const Pod*> Cluster::pods_in(const std::string& space) const {
  std::vector<const Pod*> found;
  for (const auto& [key, object] : pods_) {
    if (dialects::metadata_of(object).space == space) found.push_back(&std::get<Pod>(object));
  }
  return found;
}

dialects::PodTemplate Cluster::with_defaults(const Pod& pod) const {
  dialects::PodTemplate spec = pod.spec;
  classes_.admit(spec, pod.metadata.space);
  return spec;
}

const WorkloadObject* Cluster::workload(const std::string& key) const {
  return find<WorkloadObject>(workloads_, key);
}

std::optional<Duration> Cluster::runs_for(const std::string& uid) const {
  const auto entry = run_times_.find(uid);
  return entry == run_times_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace muster::sim
