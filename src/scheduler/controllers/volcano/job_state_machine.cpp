#include "scheduler/controllers/volcano/job_state_machine.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/volcano/job_children.h"
#include "dialects/volcano/job_status.h"

namespace muster::controllers::volcano {
namespace {

using namespace dialects::volcano;
using dialects::Phase;
using dialects::Pod;

constexpr size_t kMaxPhaseHistory = 32;

bool runs(const Pod& pod) { return pod.live() && (pod.phase == Phase::Running || pod.ready); }

const char* phase_name(const Pod& pod) {
  if (pod.ended()) return pod.phase == Phase::Succeeded ? "Succeeded" : "Failed";
  return runs(pod) ? "Running" : "Pending";
}

// An event that a lifecycle policy may act on.
struct PodIncident {
  JobEvent event;
  size_t task = 0;
  std::string pod = {};
  int exit_code = 0;
};

// One sync of one Job. Each pod of the spec has a slot, which the pod of that name fills.
class JobStateMachine {
 public:
  JobStateMachine(const dialects::FrameworkJob& framework, const std::vector<const Pod*>& pods,
                  ObservedPods& observed, Time now)
      : framework_(framework),
        job_(*framework.volcano_job),
        pods_(pods),
        observed_(observed),
        now_(now),
        last_action_(decode_action_record(job_.status.message)),
        plan_{job_.status} {
    for (const TaskSpec& task : job_.tasks) slots_.emplace_back(task.replicas);
    status().counts.clear();
    status().terminating = 0;
    if (!framework.error.empty()) return;
    for (const Pod* pod : pods) assign_slot(*pod);
  }

  JobSyncPlan run(const std::optional<RequestedAction>& requested) {
    using enum JobPhase;
    const JobPhase phase = job_.status.phase;
    const bool is_active = phase == New || phase == Pending || phase == Running;
    if (!framework_.error.empty() && is_active) {
      // A started Job whose spec was made invalid keeps its pods.
      plan_.status = job_.status;
      if (phase == New) decide(Failed, "Invalid", framework_.error);
    } else if (requested && !requested->action && is_active) {
      decide(Failed, "Invalid", requested->cause);
    } else if (requested && requested->action && obeys(*requested, is_active)) {
      act(*requested->action, std::nullopt, requested->cause);
    } else if (is_active) {
      sync_active();
    } else {
      phase == Restarting ? restart() : wind_down();
    }
    return std::move(plan_);
  }

 private:
  VolcanoJobStatus& status() { return plan_.status; }

  // The task and the index of the pod's slot. Nothing for a pod that the spec does not call for.
  std::optional<std::pair<size_t, int>> slot_of(const Pod& pod) const {
    const std::vector<size_t> roles = framework_.roles_of(pod);
    if (roles.empty()) return std::nullopt;
    const std::optional<int> index = framework_.roles[roles[0]].position_of(pod);
    if (!index || *index >= job_.tasks[roles[0]].replicas) return std::nullopt;
    return std::pair(roles[0], *index);
  }

  void assign_slot(const Pod& pod) {
    const auto slot = slot_of(pod);
    if (slot) slots_[slot->first][slot->second] = &pod;
    if (pod.metadata.deleting) {
      ++status().terminating;
    } else if (slot && !pod.rejected_for_capacity && !pod.failed_by_disruption()) {
      ++status().counts[job_.tasks[slot->first].name][phase_name(pod)];
    } else {
      plan_.to_delete.push_back(&pod);
    }
  }

  int count(const char* phase, const TaskSpec* only = nullptr) const {
    int sum = 0;
    for (const auto& [task, counts] : plan_.status.counts) {
      if ((!only || task == only->name) && counts.contains(phase)) sum += counts.at(phase);
    }
    return sum;
  }

  void enter(JobPhase phase) {
    if (std::exchange(status().phase, phase) == phase) return;
    status().since = std::chrono::floor<std::chrono::seconds>(now_);
    if (status().history.size() >= kMaxPhaseHistory)
      status().history.erase(status().history.begin());
    status().history.emplace_back(phase, status().since);
  }

  void decide(JobPhase phase, std::string_view reason, std::string message) {
    enter(phase);
    status().reason = reason;
    status().message = std::move(message);
    plan_.must_write_status_first = true;
  }

  // A request is carried out only once, although its Command stays until it has been deleted.
  bool obeys(const RequestedAction& requested, bool is_active) const {
    const JobPhase phase = job_.status.phase;
    if (last_action_.cause == requested.cause) return false;
    if (requested.action == JobAction::ResumeJob)
      return phase == JobPhase::Aborted || phase == JobPhase::Aborting;
    return is_active || phase == JobPhase::Restarting;
  }

  void act(JobAction action, const std::optional<PodIncident>& incident, const std::string& cause) {
    using enum JobPhase;
    std::string target = framework_.metadata.name;
    const bool is_partial = action == JobAction::RestartTask ||
                            action == JobAction::RestartPartition ||
                            action == JobAction::RestartPod;
    if (is_partial && incident) {
      if (incident->pod.empty()) action = JobAction::RestartTask;
      target = action == JobAction::RestartTask ? job_.tasks[incident->task].name : incident->pod;
    } else {
      if (is_partial) action = JobAction::RestartJob;
      ++status().version;
    }
    JobPhase phase = Restarting;
    if (action == JobAction::AbortJob) phase = Aborting;
    if (action == JobAction::TerminateJob) phase = Terminating;
    if (action == JobAction::CompleteJob) phase = Completing;
    const bool is_disruption = incident && observed_.disrupted.contains(incident->pod);
    if (phase == Restarting && !is_disruption) ++status().retries;
    decide(phase, name_of(action), encode_action_record({target, cause}));
  }

  void sync_active() {
    if (apply_policies() || conclude()) return;
    const int begun = count("Running") + count("Succeeded") + count("Failed");
    enter(begun >= std::max(1, job_.minimum) ? JobPhase::Running : JobPhase::Pending);
    for (size_t task = 0; task < slots_.size(); ++task) {
      if (!may_start(job_.tasks[task])) continue;
      for (int index = 0; index < std::ssize(slots_[task]); ++index) {
        if (!slots_[task][index]) plan_.to_create.emplace_back(task, index);
      }
    }
  }

  bool may_start(const TaskSpec& task) const {
    const auto is_ready = [&](const std::string& name) {
      const TaskSpec& other = *job_.task(name);
      const auto is_up = [](const Pod* pod) {
        return pod && (pod->phase == Phase::Succeeded || (pod->live() && pod->ready));
      };
      return std::ranges::count_if(slots_[&other - job_.tasks.data()], is_up) >=
             std::max(other.minimum, std::min(1, other.replicas));
    };
    return task.depends_on.empty() ||
           (task.needs_all ? std::ranges::all_of(task.depends_on, is_ready)
                           : std::ranges::any_of(task.depends_on, is_ready));
  }

  // Ends the Job if its pods have decided the result. Returns whether it did.
  bool conclude() {
    const auto end = [&](JobPhase phase, std::string message) {
      decide(phase, "", std::move(message));
      return true;
    };
    const int succeeded = count("Succeeded");
    if (job_.min_success > 0 && succeeded >= job_.min_success) return end(JobPhase::Completed, "");
    int sum_of_minimums = 0;
    for (const TaskSpec& task : job_.tasks) {
      sum_of_minimums += task.minimum;
      const int ended = count("Succeeded", &task) + count("Failed", &task);
      if (ended < task.replicas &&
          (may_start(task) || count("Pending", &task) + count("Running", &task) > 0))
        return false;
    }
    if (succeeded + count("Failed") == 0) return false;
    for (const TaskSpec& task : job_.tasks) {
      if (job_.minimum >= sum_of_minimums && count("Succeeded", &task) < task.minimum)
        return end(JobPhase::Failed, fmt::format("too few pods of {} succeeded", task.name));
    }
    if (succeeded >= std::max(job_.minimum, job_.min_success)) return end(JobPhase::Completed, "");
    return end(JobPhase::Failed, "too few of its pods succeeded");
  }

  // Records the events of one pod. Preemption must not spend retries, so a preempted pod does not
  // count as lost. Nor does a pod that its kubelet rejected for lack of capacity.
  void observe_slot(size_t task, int index, std::map<std::string, bool>& known,
                    std::vector<PodIncident>& incidents) {
    const std::string name = pod_name(framework_.metadata.name, job_.tasks[task].name, index);
    const Pod* pod = slots_[task][index];
    const auto before = observed_.pods.find(name);
    const bool is_new = before == observed_.pods.end();
    const bool matters = is_new ? pod != nullptr : before->second;
    if (pod && pod->disrupted) observed_.disrupted.insert(name);
    if (pod && !pod->disrupted) observed_.disrupted.erase(name);
    if (pod && !pod->metadata.deleting && !pod->rejected_for_capacity) {
      known[name] = (matters || !pod->bound()) && !pod->preempted &&
                    (!pod->ended() || pod->failed_by_disruption());
      if (runs(*pod)) observed_.lost.erase(name);
      if (pod->phase == Phase::Failed)
        incidents.push_back({JobEvent::PodFailed, task, name, pod->exit_code});
      if (pod->live() && !runs(*pod)) incidents.push_back({JobEvent::PodPending, task, name});
      if (const int most = job_.tasks[task].max_retry; most > 0 && pod->restarts >= most)
        incidents.push_back({JobEvent::TaskFailed, task});
      return;
    }
    if (matters && !(pod && (pod->preempted || pod->rejected_for_capacity)))
      observed_.lost[name] = task;
    if (pod) known[name] = false;
  }

  std::vector<PodIncident> list_incidents() {
    std::vector<PodIncident> incidents;
    std::map<std::string, bool> known;
    for (size_t task = 0; task < slots_.size(); ++task) {
      const TaskSpec& own = job_.tasks[task];
      for (int index = 0; index < own.replicas; ++index)
        observe_slot(task, index, known, incidents);
      if (own.replicas > 0 && count("Succeeded", &own) == own.replicas)
        incidents.push_back({JobEvent::TaskCompleted, task});
    }
    observed_.pods = std::move(known);
    for (const auto& [name, task] : observed_.lost) {
      if (task < slots_.size()) incidents.push_back({JobEvent::PodEvicted, task, name});
    }
    return incidents;
  }

  const LifecyclePolicy* policy_for(const PodIncident& incident) const {
    for (const auto* policies : {&job_.tasks[incident.task].policies, &job_.policies}) {
      for (const LifecyclePolicy& policy : *policies) {
        if (incident.event == JobEvent::PodPending && policy.timeout == Duration::zero()) continue;
        if (std::ranges::count(policy.events, incident.event) +
                    std::ranges::count(policy.events, JobEvent::Any) >
                0 ||
            (policy.exit_code != 0 && policy.exit_code == incident.exit_code))
          return &policy;
      }
    }
    return nullptr;
  }

  // Applies the first lifecycle policy that is due. Returns whether there was one.
  bool apply_policies() {
    std::map<std::string, Time> noticed;
    for (const PodIncident& incident : list_incidents()) {
      const LifecyclePolicy* policy = policy_for(incident);
      if (!policy || policy->action == JobAction::ResumeJob) continue;
      const std::string cause =
          fmt::format("{} of {}", name_of(incident.event),
                      incident.pod.empty() ? job_.tasks[incident.task].name : incident.pod);
      const Time due = (noticed[cause] = observed_.noticed.try_emplace(cause, now_).first->second) +
                       policy->timeout;
      if (due > now_) {
        plan_.next_deadline = std::min(plan_.next_deadline, due);
        continue;
      }
      act(policy->action, incident, cause);
      return true;
    }
    observed_.noticed = std::move(noticed);
    return false;
  }

  bool is_restarted(const Pod& pod) const {
    const std::optional<JobAction> action = action_named(job_.status.reason);
    const auto slot = slot_of(pod);
    if (!slot) return true;
    const TaskSpec& task = job_.tasks[slot->first];
    if (action == JobAction::RestartTask) return task.name == last_action_.target;
    if (action != JobAction::RestartPod && action != JobAction::RestartPartition) return true;
    const int size = action == JobAction::RestartPartition ? std::max(1, task.partition_size) : 1;
    const int first = slot->second / size * size;
    for (int index = first; index < first + size; ++index) {
      if (pod_name(framework_.metadata.name, task.name, index) == last_action_.target) return true;
    }
    return false;
  }

  // Pod names are reused, so the replacements must wait until the old pods are gone.
  void restart() {
    observed_ = {};
    if (job_.max_retry >= 0 && job_.status.retries >= job_.max_retry)
      return decide(JobPhase::Failed, "",
                    fmt::format("has no retries left: {}", job_.status.message));
    plan_.to_delete.clear();
    bool is_clear = true;
    for (const Pod* pod : pods_) {
      if (!is_restarted(*pod)) continue;
      is_clear = false;
      if (!pod->metadata.deleting) plan_.to_delete.push_back(pod);
    }
    if (is_clear) decide(JobPhase::Pending, "", job_.status.message);
  }

  void wind_down() {
    using enum JobPhase;
    observed_ = {};
    plan_.to_delete.clear();
    for (const Pod* pod : pods_) {
      if (pod->live()) plan_.to_delete.push_back(pod);
    }
    const JobPhase phase = job_.status.phase;
    if (phase == Aborting || phase == Completing || phase == Terminating) {
      // In the enum, each of these phases is followed by its final phase.
      const JobPhase end{static_cast<int>(phase) + 1};
      if (std::ranges::all_of(pods_, &Pod::ended))
        decide(end, job_.status.reason, job_.status.message);
    } else if (phase != Aborted && job_.time_to_live) {
      const Time expiry = job_.status.since + *job_.time_to_live;
      plan_.has_expired = expiry <= now_;
      if (!plan_.has_expired) plan_.next_deadline = expiry;
    }
  }

  const dialects::FrameworkJob& framework_;
  const VolcanoJob& job_;
  const std::vector<const Pod*>& pods_;
  ObservedPods& observed_;
  Time now_;
  ActionRecord last_action_;
  JobSyncPlan plan_;
  std::vector<std::vector<const Pod*>> slots_;  // by task and index
};

}  // namespace

JobSyncPlan plan_job_sync(const dialects::FrameworkJob& framework,
                          const std::vector<const Pod*>& pods,
                          const std::optional<RequestedAction>& requested, ObservedPods& observed,
                          Time now) {
  return JobStateMachine(framework, pods, observed, now).run(requested);
}

}  // namespace muster::controllers::volcano
