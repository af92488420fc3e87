#include "faults/invariant_checker.h"

#include <algorithm>

#include <fmt/format.h>

#include "faults/manifests.h"

namespace muster::faults {
namespace {

using namespace std::chrono_literals;

// The time for the reservations ahead of a task, and then its own, to drain the stream's pods.
constexpr Duration kTimeToDrain = 3h;

}  // namespace

InvariantChecker::InvariantChecker(const FaultScenario& scenario, sim::FakeApiServer& cluster)
    : scenario_(scenario), cluster_(cluster) {
  cluster.add_watcher(*this);
}

void InvariantChecker::changed(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) follow(*pod, false);
  if (const auto* workload = std::get_if<dialects::KueueWorkload>(&object))
    follow(*workload, false);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) follow(*claim, false);
  if (const auto* job = std::get_if<dialects::Job>(&object)) follow(*job, task_of(job->pods));
  if (const auto* job = std::get_if<dialects::FrameworkJob>(&object))
    follow(*job, task_of(job->roles.at(0).pods));
}

void InvariantChecker::follow(const dialects::OwnerObject& owner, size_t task) {
  GroundTruth::TaskProgress& task_progress = truth_.task_progress[task];
  task_progress.has_ended = owner.ended();
  if (owner.phase == dialects::Phase::Failed && task_progress.failed == 0)
    reject("lost", task, "has failed, though none of its pods did");
}

void InvariantChecker::deleted(const dialects::Object& object) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object)) follow(*pod, true);
  if (const auto* workload = std::get_if<dialects::KueueWorkload>(&object)) follow(*workload, true);
  if (const auto* claim = std::get_if<dialects::ResourceClaim>(&object)) follow(*claim, true);
}

void InvariantChecker::note_bind(GroundTruth::Pod& pod, const std::string& node) {
  GroundTruth::TaskProgress& task_progress = truth_.task_progress[pod.task];
  pod.machine = &*std::ranges::find(scenario_.machines, node, &Machine::name);
  pod.bound = last_move_ = cluster_.now();
  ++task_progress.running;
  evicted_.erase(pod.task);
  task_progress.is_disputed |= sender_ && sender_->is_deposed;
  if (sender_) check_constraints(pod);
  if (sender_ && !task_progress.is_disputed) check_sums(pod);
}

void InvariantChecker::follow(const dialects::Pod& pod, bool is_gone) {
  const Time now = cluster_.now();
  GroundTruth::Pod& known =
      truth_.pods.try_emplace(pod.metadata.uid, GroundTruth::Pod{task_of(pod.spec)}).first->second;
  GroundTruth::TaskProgress& task_progress = truth_.task_progress[known.task];
  if (const std::string* replica = pod.spec.labels.find("ray.io/worker-group-replica-index"))
    known.step = std::stoi(*replica);
  if (const std::string* index = pod.spec.labels.find("volcano.sh/task-index"))
    known.step = std::stoi(*index) / scenario_.tasks[known.task].step;
  if (pod.bound() && !known.machine) note_bind(known, pod.spec.node);
  if ((is_gone || !pod.live()) && known.stopped == kNever) {
    known.stopped = last_move_ = now;
    known.has_succeeded = pod.phase == dialects::Phase::Succeeded;
    task_progress.running -= known.machine ? 1 : 0;
    ++(known.has_succeeded ? task_progress.succeeded : task_progress.lost);
    task_progress.failed += pod.phase == dialects::Phase::Failed ? 1 : 0;
  }
  // A Job that waits to see how a deleted pod ends takes an exit with 0 for a success.
  if (pod.tracked && pod.phase == dialects::Phase::Succeeded &&
      scenario_.tasks[known.task].has_failure_policy) {
    known.is_evicted = false;
    task_progress.lost -= known.has_succeeded ? 0 : 1;
    task_progress.succeeded += std::exchange(known.has_succeeded, true) ? 0 : 1;
  }
  // The pod ended as its gang was evicted, and runs again with the others.
  if (is_gone && known.is_evicted && std::exchange(known.has_succeeded, false)) {
    --task_progress.succeeded;
    ++task_progress.lost;
  }
  if (is_gone || pod.ended()) known.left = std::min(known.left, now);
  truth_.advance(now);
}

void InvariantChecker::follow(const dialects::KueueWorkload& workload, bool is_gone) {
  const size_t task = task_of(workload.pod_sets.at(0).pods);
  const dialects::Conditions& conditions = workload.status.conditions;
  if (!is_gone && conditions.is_true("Evicted") && conditions.reason("Evicted") == "Preempted")
    marked_.insert(task);
  else
    marked_.erase(task);
  const bool was_admitted = admissions_.erase(workload.metadata.key()) > 0;
  const bool is_admitted = !is_gone && workload.status.admission && !workload.finished();
  truth_.task_progress[task].is_disputed |=
      sender_ && sender_->is_deposed && was_admitted != is_admitted;
  if (was_admitted || is_admitted)
    last_admitted_[scenario_.tasks[task].name] = is_admitted ? kNever : cluster_.now();
  if (!is_admitted) return;
  if (std::ranges::count(admissions_, task, &decltype(admissions_)::value_type::second) > 0)
    reject("run twice", task, "has two admissions");
  admissions_[workload.metadata.key()] = task;
}

void InvariantChecker::follow(const dialects::ResourceClaim& claim, bool is_gone) {
  const std::string key = claim.metadata.key();
  const bool was_allocated = allocations_.erase(key) > 0;
  if (is_gone || !claim.allocation) return;
  if (!was_allocated && sender_ && sender_->is_deposed) disputed_claims_.insert(key);
  for (const DeviceAllocation& device_allocation : claim.allocation->devices) {
    for (const auto& [other, devices] : allocations_) {
      if (devices.contains(device_allocation.device) && !disputed_claims_.contains(other) &&
          !disputed_claims_.contains(key))
        throw BrokenPromise(
            fmt::format("device: {} is in {} and in {}", device_allocation.device, other, key));
    }
    allocations_[key].insert(device_allocation.device);
  }
}

void InvariantChecker::check_constraints(const GroundTruth::Pod& pod) const {
  const Task& task = scenario_.tasks[pod.task];
  const Machine& machine = *pod.machine;
  const GroundTruth::Condition& condition = truth_.conditions[&machine - scenario_.machines.data()];
  const Time since = sender_->horizon - kTimeToAct;
  if (!GroundTruth::suits(task, machine))
    reject("constraint", pod.task, "may not be on " + machine.name);
  if (condition.usable < since || (task.shuns_heat && condition.cool < since))
    reject("constraint", pod.task,
           "is bound to " + machine.name + ", which has long been ruled out");
  if (truth_.task_progress[pod.task].is_disputed) return;
  for (const auto& [uid, other] : truth_.pods) {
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

bool InvariantChecker::could_have_known(const GroundTruth::Pod& pod) const {
  return scenario_.tasks[pod.task].kind == Task::Kind::Foreign
             ? pod.bound < sender_->horizon
             : !truth_.task_progress[pod.task].is_disputed;
}

void InvariantChecker::check_sums(const GroundTruth::Pod& pod) const {
  const Task& task = scenario_.tasks[pod.task];
  const GroundTruth::TaskProgress& task_progress = truth_.task_progress[pod.task];
  // Pods for an owner that is gone are collected at once.
  if (task_progress.running + task_progress.succeeded > task.most_pods() &&
      cluster_.now() < task.deleted)
    reject("run twice", pod.task, "has a pod too many");
  int gpus = 0;
  std::vector<int> use(scenario_.teams.size());
  for (const auto& [uid, other] : truth_.pods) {
    if (!other.machine || other.left != kNever || !could_have_known(other)) continue;
    const Task& work = scenario_.tasks[other.task];
    if (other.machine == pod.machine) gpus += work.gpus;
    if (work.team && other.machine->flavor == pod.machine->flavor && other.stopped == kNever &&
        cluster_.now() < work.deleted)
      use[*work.team] += work.gpus;
  }
  if (gpus > pod.machine->gpus) reject("node", pod.task, "overfills " + pod.machine->name);
  if (!task.team || cluster_.now() >= task.deleted) return;
  if (task.misstates_limit) reject("way round", pod.task, "runs though its terms cannot be read");
  if (scenario_.system == FaultScenario::System::Kueue &&
      (!last_admitted_.contains(task.name) ||
       last_admitted_.at(task.name) < sender_->horizon - kTimeToAct))
    reject("admission", pod.task, "runs without one");
  if (truth_.headroom(*task.team, pod.machine->flavor, use) < 0)
    reject("quota", pod.task, "overdraws " + scenario_.teams[*task.team].name);
}

void InvariantChecker::on_write(const controllers::Write& write, const Sender& sender) {
  const Time since = sender.horizon - kTimeToAct;
  if (const auto* evict = std::get_if<dialects::Evict>(&write.action)) {
    GroundTruth::Pod& pod = truth_.pods.at(evict->object.uid);
    pod.is_evicted = true;
    // A workload may evict its own extra pods to make room for the ones that it needs.
    const bool is_for_itself = evict->message.ends_with("cannot do without") &&
                               truth_.task_progress[pod.task].was_short >= since;
    if (!sender.is_deposed && !is_for_itself && !marked_.contains(pod.task))
      check_eviction(pod.task, evict->reason == "PreemptionByScheduler", since);
  }
  const auto* change = std::get_if<dialects::SetWorkloadStatus>(&write.action);
  if (!change || sender.is_deposed ||
      std::ranges::count(change->conditions_made_true, "Evicted") == 0)
    return;
  if (const dialects::KueueWorkload* known = cluster_.workload(change->object.key());
      known && known->metadata.uid == change->object.uid)
    check_eviction(task_of(known->pod_sets.at(0).pods),
                   change->status.conditions.reason("Evicted") == "Preempted", since);
}

// Capacity that is held for other waiting work cannot be seen from here, so such work excuses any
// preemptor.
void InvariantChecker::check_eviction(size_t victim, bool is_preempted, Time since) {
  if (!evicted_.insert(victim).second || cluster_.now() >= scenario_.tasks[victim].deleted) return;
  const auto is_on_bad_node = [&](const auto& entry) {
    const GroundTruth::Pod& pod = entry.second;
    if (pod.task != victim || !pod.machine || pod.left < since) return false;
    const GroundTruth::Condition& condition =
        truth_.conditions[pod.machine - scenario_.machines.data()];
    return (is_preempted ? condition.faulty : condition.unusable) >= since;
  };
  if (std::ranges::any_of(truth_.pods, is_on_bad_node)) return;
  if (!is_preempted) {
    if (std::max(truth_.task_progress[victim].was_short, truth_.task_progress[victim].was_partial) <
        since)
      reject("eviction", victim, "is released though it had its minimum");
    return;
  }
  const auto has_waited = [&](const GroundTruth::TaskProgress& task_progress) {
    return task_progress.waited >= since;
  };
  const bool is_crowded =
      std::ranges::count_if(truth_.task_progress, has_waited) > 1 || !disputed_claims_.empty();
  if (scenario_.tasks[victim].is_protected) reject("protection", victim, "is preempted");
  for (size_t task = 0; task < scenario_.tasks.size(); ++task) {
    // Small work in a cohort may take its queue's own nodes back, though there is room elsewhere.
    const bool keeps_together = scenario_.tasks[task].team &&
                                (scenario_.tasks[task].minimum ? 1 : scenario_.tasks[task].pods) *
                                        scenario_.tasks[task].gpus <
                                    8;
    if (has_waited(truth_.task_progress[task]) &&
        entitlements_.could_outrank(task, victim, since) &&
        (is_crowded || keeps_together || !truth_.fits(task, since)))
      return;
  }
  reject("eviction", victim, "is preempted, and nothing that outranks it lacked room");
}

void InvariantChecker::on_time_passing() {
  const Time now = cluster_.now();
  truth_.advance(now);
  for (const NodeFault& node_fault : scenario_.node_faults) {
    if (node_fault.at <= now) truth_.states[node_fault.machine] = node_fault.state;
  }
  for (size_t task = 0; task < scenario_.tasks.size(); ++task) {
    const Time since = truth_.task_progress[task].partial_since;
    // A new leader cannot tell whether a member that left no trace had succeeded.
    const bool is_unknowable = scenario_.tasks[task].is_bare() &&
                               truth_.task_progress[task].lost > 0 &&
                               scenario_.fault_rates.crashes > 0;
    if (since != kNever && !is_unknowable &&
        std::max(since, kFaultsEnd) + scenario_.settings.gang_timeout + kTimeToAct < now)
      reject("gang", task, "stays partial");
  }
  if (now >= std::max(next_look_for_starved_, kFaultsEnd + kTimeToDrain)) {
    next_look_for_starved_ = now + 10min;
    check_starvation();
  }
}

void InvariantChecker::check_starvation() const {
  const Time now = cluster_.now();
  for (size_t task = 0; task < scenario_.tasks.size() && now < kFaultsEnd + kStream; ++task) {
    if (!is_excused(task) && entitlements_.is_starved(task, now - kTimeToDrain))
      reject("starvation", task, "has been passed for hours");
  }
}

// Whether the task is not waiting, or waits for a reason that no eviction would remove.
bool InvariantChecker::is_excused(size_t task) const {
  const Task& work = scenario_.tasks[task];
  if (truth_.task_progress[task].waited != cluster_.now() || work.misstates_limit) return true;
  if (work.is_bare() && truth_.task_progress[task].lost > 0) return true;
  if (work.devices > 0 && !disputed_claims_.empty()) return true;
  if (!work.team || !scenario_.teams[*work.team].is_strict) return false;
  for (size_t other = 0; other < scenario_.tasks.size(); ++other) {
    if (other != task && scenario_.tasks[other].team == work.team &&
        truth_.task_progress[other].waited == cluster_.now())
      return true;
  }
  return false;
}

void InvariantChecker::check_rest() const {
  const Time now = cluster_.now();
  for (size_t task = 0; task < scenario_.tasks.size(); ++task) {
    if (is_excused(task)) continue;
    if (truth_.fits(task, now)) reject("progress", task, "fits, and waits");
    if (entitlements_.can_reclaim(task, now)) reject("guarantee", task, "waits for borrowers");
    if (entitlements_.can_preempt(task, now)) reject("priority", task, "waits for lesser work");
  }
}

void InvariantChecker::reject(std::string_view promise, size_t task, std::string_view what) const {
  throw BrokenPromise(
      fmt::format("{}: {} (task {}) {}", promise, scenario_.tasks[task].name, task, what));
}

}  // namespace muster::faults
