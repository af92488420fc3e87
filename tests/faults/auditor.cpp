#include "faults/auditor.h"

#include <algorithm>

#include <fmt/format.h>

#include "faults/manifests.h"

namespace muster::faults {
namespace {

using namespace std::chrono_literals;

// For the reservations ahead and then its own to drain the stream's pods.
constexpr Duration kTimeToDrain = 3h;

}  // namespace

Auditor::Auditor(const Story& story, sim::Cluster& cluster) : story_(story), cluster_(cluster) {
  cluster.add_watcher(*this);
}

void Auditor::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) follow(*pod, false);
  if (const auto* workload = std::get_if<dialects::WorkloadObject>(&object))
    follow(*workload, false);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) follow(*claim, false);
  if (const auto* job = std::get_if<dialects::Job>(&object)) follow(*job, task_of(job->pods));
  if (const auto* job = std::get_if<dialects::Framework>(&object))
    follow(*job, task_of(job->roles.at(0).pods));
}

void Auditor::follow(const dialects::Submission& owner, size_t task) {
  Record::Course& course = record_.courses[task];
  course.has_ended = owner.ended();
  if (owner.phase == dialects::Phase::Failed && course.failed == 0)
    reject("lost", task, "has failed, though none of its pods did");
}

void Auditor::deleted(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) follow(*pod, true);
  if (const auto* workload = std::get_if<dialects::WorkloadObject>(&object))
    follow(*workload, true);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) follow(*claim, true);
}

void Auditor::note_bind(Record::Pod& pod, const std::string& node) {
  Record::Course& course = record_.courses[pod.task];
  pod.machine = &*std::ranges::find(story_.machines, node, &Machine::name);
  pod.bound = last_move_ = cluster_.now();
  ++course.running;
  evicted_.erase(pod.task);
  course.is_disputed |= sender_ && sender_->is_deposed;
  if (sender_) check_constraints(pod);
  if (sender_ && !course.is_disputed) check_sums(pod);
}

void Auditor::follow(const dialects::Pod& pod, bool is_gone) {
  const Time now = cluster_.now();
  Record::Pod& known =
      record_.pods.try_emplace(pod.metadata.uid, Record::Pod{task_of(pod.spec)}).first->second;
  Record::Course& course = record_.courses[known.task];
  if (const std::string* replica = pod.spec.labels.find("ray.io/worker-group-replica-index"))
    known.step = std::stoi(*replica);
  if (const std::string* index = pod.spec.labels.find("volcano.sh/task-index"))
    known.step = std::stoi(*index) / story_.tasks[known.task].step;
  if (pod.bound() && !known.machine) note_bind(known, pod.spec.node);
  if ((is_gone || !pod.live()) && known.stopped == kNever) {
    known.stopped = last_move_ = now;
    known.has_succeeded = pod.phase == dialects::Phase::Succeeded;
    course.running -= known.machine ? 1 : 0;
    ++(known.has_succeeded ? course.succeeded : course.lost);
    course.failed += pod.phase == dialects::Phase::Failed ? 1 : 0;
  }
  // A Job that waits to see how a deleted pod ends takes an exit with 0 for a success.
  if (pod.tracked && pod.phase == dialects::Phase::Succeeded &&
      story_.tasks[known.task].has_failure_policy) {
    known.is_evicted = false;
    course.lost -= known.has_succeeded ? 0 : 1;
    course.succeeded += std::exchange(known.has_succeeded, true) ? 0 : 1;
  }
  // It ended as its gang was evicted, and runs again with the others.
  if (is_gone && known.is_evicted && std::exchange(known.has_succeeded, false)) {
    --course.succeeded;
    ++course.lost;
  }
  if (is_gone || pod.ended()) known.left = std::min(known.left, now);
  record_.pass(now);
}

void Auditor::follow(const dialects::WorkloadObject& workload, bool is_gone) {
  const size_t task = task_of(workload.pod_sets.at(0).pods);
  const dialects::Conditions& conditions = workload.status.conditions;
  if (!is_gone && conditions.holds("Evicted") && conditions.reason("Evicted") == "Preempted")
    marked_.insert(task);
  else
    marked_.erase(task);
  const bool was_admitted = admissions_.erase(workload.metadata.key()) > 0;
  const bool is_admitted = !is_gone && workload.status.admission && !workload.finished();
  record_.courses[task].is_disputed |=
      sender_ && sender_->is_deposed && was_admitted != is_admitted;
  if (was_admitted || is_admitted)
    last_admitted_[story_.tasks[task].name] = is_admitted ? kNever : cluster_.now();
  if (!is_admitted) return;
  if (std::ranges::count(admissions_, task, &decltype(admissions_)::value_type::second) > 0)
    reject("run twice", task, "has two admissions");
  admissions_[workload.metadata.key()] = task;
}

void Auditor::follow(const dialects::ResourceClaim& claim, bool is_gone) {
  const std::string key = claim.metadata.key();
  const bool was_allocated = allocations_.erase(key) > 0;
  if (is_gone || !claim.allocation) return;
  if (!was_allocated && sender_ && sender_->is_deposed) disputed_claims_.insert(key);
  for (const Grant& grant : claim.allocation->grants) {
    for (const auto& [other, devices] : allocations_) {
      if (devices.contains(grant.device) && !disputed_claims_.contains(other) &&
          !disputed_claims_.contains(key))
        throw Violation(fmt::format("device: {} is in {} and in {}", grant.device, other, key));
    }
    allocations_[key].insert(grant.device);
  }
}

void Auditor::check_constraints(const Record::Pod& pod) const {
  const Task& task = story_.tasks[pod.task];
  const Machine& machine = *pod.machine;
  const Record::Condition& condition = record_.conditions[&machine - story_.machines.data()];
  const Time since = sender_->horizon - kTimeToAct;
  if (!Record::suits(task, machine))
    reject("constraint", pod.task, "may not be on " + machine.name);
  if (condition.usable < since || (task.shuns_heat && condition.cool < since))
    reject("constraint", pod.task,
           "is bound to " + machine.name + ", which has long been ruled out");
  if (record_.courses[pod.task].is_disputed) return;
  for (const auto& [uid, other] : record_.pods) {
    if (&other == &pod || other.task != pod.task || !other.machine || other.stopped != kNever)
      continue;
    if (task.in_one_rack && other.machine->rack != machine.rack &&
        cluster_.node(other.machine->name))
      reject("constraint", pod.task, "is in two racks");
    if (task.one_per_node && other.machine == &machine)
      reject("constraint", pod.task, "has two pods on a node");
    if (task.team && other.machine->flavor != machine.flavor)
      reject("constraint", pod.task, "is in two flavors");
  }
}

bool Auditor::could_have_known(const Record::Pod& pod) const {
  return story_.tasks[pod.task].kind == Task::Kind::Foreign
             ? pod.bound < sender_->horizon
             : !record_.courses[pod.task].is_disputed;
}

void Auditor::check_sums(const Record::Pod& pod) const {
  const Task& task = story_.tasks[pod.task];
  const Record::Course& course = record_.courses[pod.task];
  // Pods for an owner that is gone are collected at once.
  if (course.running + course.succeeded > task.most_pods() && cluster_.now() < task.deleted)
    reject("run twice", pod.task, "has a pod too many");
  int gpus = 0;
  std::vector<int> use(story_.teams.size());
  for (const auto& [uid, other] : record_.pods) {
    if (!other.machine || other.left != kNever || !could_have_known(other)) continue;
    const Task& work = story_.tasks[other.task];
    if (other.machine == pod.machine) gpus += work.gpus;
    if (work.team && other.machine->flavor == pod.machine->flavor && other.stopped == kNever &&
        cluster_.now() < work.deleted)
      use[*work.team] += work.gpus;
  }
  if (gpus > pod.machine->gpus) reject("node", pod.task, "overfills " + pod.machine->name);
  if (!task.team || cluster_.now() >= task.deleted) return;
  if (task.misstates_limit) reject("way round", pod.task, "runs though its terms cannot be read");
  if (story_.system == Story::System::Kueue &&
      (!last_admitted_.contains(task.name) ||
       last_admitted_.at(task.name) < sender_->horizon - kTimeToAct))
    reject("admission", pod.task, "runs without one");
  if (record_.headroom(*task.team, pod.machine->flavor, use) < 0)
    reject("quota", pod.task, "overdraws " + story_.teams[*task.team].name);
}

void Auditor::hear(const control::Write& write, const Sender& sender) {
  const Time since = sender.horizon - kTimeToAct;
  if (const auto* evict = std::get_if<control::Evict>(&write.action)) {
    Record::Pod& pod = record_.pods.at(evict->object.uid);
    pod.is_evicted = true;
    // Its growth gives way to what it cannot do without.
    const bool is_for_itself = evict->message.ends_with("cannot do without") &&
                               record_.courses[pod.task].was_short >= since;
    if (!sender.is_deposed && !is_for_itself && !marked_.contains(pod.task))
      check_eviction(pod.task, evict->reason == "PreemptionByScheduler", since);
  }
  const auto* change = std::get_if<control::SetWorkloadStatus>(&write.action);
  if (!change || sender.is_deposed || std::ranges::count(change->attained, "Evicted") == 0) return;
  if (const dialects::WorkloadObject* known = cluster_.workload(change->object.key());
      known && known->metadata.uid == change->object.uid)
    check_eviction(task_of(known->pod_sets.at(0).pods),
                   change->status.conditions.reason("Evicted") == "Preempted", since);
}

// Room that is held for other waiting work cannot be seen from here, so such work excuses any
// preemptor.
void Auditor::check_eviction(size_t victim, bool is_preempted, Time since) {
  if (!evicted_.insert(victim).second || cluster_.now() >= story_.tasks[victim].deleted) return;
  const auto is_on_bad_node = [&](const auto& entry) {
    const Record::Pod& pod = entry.second;
    if (pod.task != victim || !pod.machine || pod.left < since) return false;
    const Record::Condition& condition = record_.conditions[pod.machine - story_.machines.data()];
    return (is_preempted ? condition.faulty : condition.unusable) >= since;
  };
  if (std::ranges::any_of(record_.pods, is_on_bad_node)) return;
  if (!is_preempted) {
    if (std::max(record_.courses[victim].was_short, record_.courses[victim].was_partial) < since)
      reject("eviction", victim, "is released though it had its minimum");
    return;
  }
  const auto has_waited = [&](const Record::Course& course) { return course.waited >= since; };
  const bool is_crowded =
      std::ranges::count_if(record_.courses, has_waited) > 1 || !disputed_claims_.empty();
  if (story_.tasks[victim].is_protected) reject("protection", victim, "is preempted");
  for (size_t task = 0; task < story_.tasks.size(); ++task) {
    // Small work in a cohort may take its queue's own nodes back, though there is room elsewhere.
    const bool keeps_together =
        story_.tasks[task].team &&
        (story_.tasks[task].minimum ? 1 : story_.tasks[task].pods) * story_.tasks[task].gpus < 8;
    if (has_waited(record_.courses[task]) && entitlements_.could_outrank(task, victim, since) &&
        (is_crowded || keeps_together || !record_.fits(task, since)))
      return;
  }
  reject("eviction", victim, "is preempted, and nothing that outranks it lacked room");
}

void Auditor::pass() {
  const Time now = cluster_.now();
  record_.pass(now);
  for (const Mishap& mishap : story_.mishaps) {
    if (mishap.at <= now) record_.states[mishap.machine] = mishap.state;
  }
  for (size_t task = 0; task < story_.tasks.size(); ++task) {
    const Time since = record_.courses[task].partial_since;
    // A member that has left no trace may have succeeded, for all that a new leader knows.
    const bool is_unknowable = story_.tasks[task].is_bare() && record_.courses[task].lost > 0 &&
                               story_.weather.crashes > 0;
    if (since != kNever && !is_unknowable &&
        std::max(since, kCalm) + story_.settings.gang_timeout + kTimeToAct < now)
      reject("gang", task, "stays partial");
  }
  if (now >= std::max(next_look_for_starved_, kCalm + kTimeToDrain)) {
    next_look_for_starved_ = now + 10min;
    check_starvation();
  }
}

void Auditor::check_starvation() const {
  const Time now = cluster_.now();
  for (size_t task = 0; task < story_.tasks.size() && now < kCalm + kStream; ++task) {
    if (!is_excused(task) && entitlements_.is_starved(task, now - kTimeToDrain))
      reject("starvation", task, "has been passed for hours");
  }
}

// Whether it does not wait, or has a reason to that no eviction would remove.
bool Auditor::is_excused(size_t task) const {
  const Task& work = story_.tasks[task];
  if (record_.courses[task].waited != cluster_.now() || work.misstates_limit) return true;
  if (work.is_bare() && record_.courses[task].lost > 0) return true;
  if (work.devices > 0 && !disputed_claims_.empty()) return true;
  if (!work.team || !story_.teams[*work.team].is_strict) return false;
  for (size_t other = 0; other < story_.tasks.size(); ++other) {
    if (other != task && story_.tasks[other].team == work.team &&
        record_.courses[other].waited == cluster_.now())
      return true;
  }
  return false;
}

void Auditor::check_rest() const {
  const Time now = cluster_.now();
  for (size_t task = 0; task < story_.tasks.size(); ++task) {
    if (is_excused(task)) continue;
    if (record_.fits(task, now)) reject("progress", task, "fits, and waits");
    if (entitlements_.can_reclaim(task, now)) reject("guarantee", task, "waits for borrowers");
    if (entitlements_.can_preempt(task, now)) reject("priority", task, "waits for lesser work");
  }
}

void Auditor::reject(std::string_view promise, size_t task, std::string_view what) const {
  throw Violation(fmt::format("{}: {} (task {}) {}", promise, story_.tasks[task].name, task, what));
}

}  // namespace muster::faults
