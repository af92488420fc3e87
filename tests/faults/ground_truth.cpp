#include "faults/ground_truth.h"

#include <algorithm>
#include <ranges>

namespace muster::faults {

GroundTruth::GroundTruth(const FaultScenario& played)
    : scenario(played),
      task_progress(played.tasks.size()),
      conditions(played.machines.size()),
      states(played.machines.size(), Machine::State::Well) {}

void GroundTruth::advance(Time now) {
  present = now;
  for (size_t task = 0; task < task_progress.size(); ++task) {
    TaskProgress& course = task_progress[task];
    const Task& work = scenario.tasks[task];
    const int pods_now = course.running + course.succeeded;
    const bool waits = is_wanted(task, now) && pods_now < work.pods_at(now);
    const int astray = waits ? in_partial_steps(task) : 0;
    const bool is_partial = waits && course.running > 0 && work.is_gang() &&
                            (pods_now < work.least_needed() || astray > 0);
    if (waits) course.waited = now;
    if (waits && pods_now - astray < work.most_needed()) course.was_short = now;
    if (course.running > 0) course.ran = now;
    if (is_partial) course.was_partial = now;
    course.partial_since = is_partial ? std::min(course.partial_since, now) : kNever;
  }
  using enum Machine::State;
  for (size_t machine = 0; machine < states.size(); ++machine) {
    const Machine::State state = states[machine];
    Condition& condition = conditions[machine];
    (state >= Gone ? condition.unusable : condition.usable) = now;
    if (state == Faulty) condition.faulty = now;
    (state == Hot || state == Unmeasured ? condition.hot : condition.cool) = now;
  }
}

bool GroundTruth::is_wanted(size_t task, Time now) const {
  const Task& work = scenario.tasks[task];
  return work.kind != Task::Kind::Foreign && work.submitted <= now && now <= work.deleted &&
         !task_progress[task].has_ended;
}

// The pods that run in a step that lacks others.
int GroundTruth::in_partial_steps(size_t task) const {
  const int size = scenario.tasks[task].step;
  if (size == 1) return 0;
  std::map<int, std::pair<int, int>> steps;  // with the pods that run, and that have succeeded
  for (const auto& [uid, pod] : pods) {
    if (pod.task != task || !pod.machine) continue;
    steps[pod.step].first += pod.stopped == kNever ? 1 : 0;
    steps[pod.step].second += pod.has_succeeded ? 1 : 0;
  }
  int sum = 0;
  for (const auto& [running, succeeded] : steps | std::views::values)
    sum += running + succeeded < size ? running : 0;
  return sum;
}

int GroundTruth::wanted(size_t task) const {
  const Task& work = scenario.tasks[task];
  const TaskProgress& course = task_progress[task];
  if (!work.is_gang()) return 1;
  const int needed = std::min(work.most_needed(), work.pods_at(present)) - course.succeeded;
  return work.minimum && (course.running > 0 || needed <= 0) ? work.step : needed;
}

// Growth keeps to the rack and the flavor of the pods that run.
bool GroundTruth::could_join(size_t task, const Machine& machine) const {
  const Task& work = scenario.tasks[task];
  return !work.minimum || std::ranges::all_of(pods, [&](const auto& entry) {
    const Pod& pod = entry.second;
    if (pod.task != task || !pod.machine || (pod.stopped != kNever && !pod.has_succeeded))
      return true;
    return (!work.in_one_rack || pod.machine->rack == machine.rack) &&
           (!work.team || pod.machine->flavor == machine.flavor);
  });
}

bool GroundTruth::suits(const Task& task, const Machine& machine) {
  return (machine.is_spot || !task.on_spot) && (task.tolerates || !machine.is_tainted);
}

int GroundTruth::places_on(size_t machine, size_t task, Time since, const Tasks& gone) const {
  const Machine& node = scenario.machines[machine];
  const Task& work = scenario.tasks[task];
  if (!suits(work, node) || !could_join(task, node) || conditions[machine].unusable >= since ||
      (work.shuns_heat && conditions[machine].hot >= since))
    return 0;
  int gpus = node.gpus;
  int devices = node.devices;
  int most = work.one_per_node || work.uses_port ? 1 : work.most_pods();
  for (const auto& [uid, pod] : pods) {
    if (pod.machine != &node || pod.left < since || gone.contains(pod.task)) continue;
    gpus -= scenario.tasks[pod.task].gpus;
    devices -= scenario.tasks[pod.task].devices;
    if (pod.task == task && work.one_per_node) most = 0;
    if (work.uses_port && scenario.tasks[pod.task].uses_port) most = 0;
  }
  return std::max(
      0, std::min({most, gpus / work.gpus, work.devices > 0 ? devices / work.devices : most}));
}

bool GroundTruth::fits(size_t task, Time since, const Tasks& gone) const {
  if (!scenario.tasks[task].team) return fits_in(std::nullopt, task, since, gone);
  for (size_t flavor = 0; flavor < scenario.flavors; ++flavor) {
    if (fits_in(flavor, task, since, gone)) return true;
  }
  return false;
}

bool GroundTruth::fits_in(std::optional<size_t> flavor, size_t task, Time since,
                          const Tasks& gone) const {
  const Task& work = scenario.tasks[task];
  const int wanted = this->wanted(task);
  if (flavor &&
      headroom(work.team.value(), *flavor, use_of(*flavor, since, gone)) < wanted * work.gpus)
    return false;
  std::map<int, int> places;  // by rack
  for (size_t index = 0; index < scenario.machines.size(); ++index) {
    const Machine& machine = scenario.machines[index];
    if (flavor.value_or(machine.flavor) == machine.flavor)
      places[work.in_one_rack ? machine.rack : 0] += places_on(index, task, since, gone);
  }
  return std::ranges::any_of(places, [&](const auto& rack) { return rack.second >= wanted; });
}

std::vector<int> GroundTruth::use_of(size_t flavor, Time since, const Tasks& gone) const {
  std::vector<int> use(scenario.teams.size());
  for (const auto& [uid, pod] : pods) {
    const Task& task = scenario.tasks[pod.task];
    if (task.team && pod.machine && pod.machine->flavor == flavor && pod.left >= since &&
        !gone.contains(pod.task))
      use[*task.team] += task.gpus;
  }
  return use;
}

int GroundTruth::headroom(size_t team, size_t flavor, const std::vector<int>& use) const {
  const Team& own = scenario.teams[team];
  if (!scenario.is_one_cohort) return own.nominal[flavor] - use[team];
  const auto kept_by = [&](const Team& one) {
    return one.nominal[flavor] - one.lends.value_or(one.nominal[flavor]);
  };
  int pool = 0;
  for (size_t index = 0; index < use.size(); ++index) {
    const Team& one = scenario.teams[index];
    pool += one.nominal[flavor] - std::max(use[index], kept_by(one));
  }
  const int within_reach = std::max(0, kept_by(own) - use[team]) + pool;
  return own.borrows ? std::min(within_reach, own.nominal[flavor] + *own.borrows - use[team])
                     : within_reach;
}

}  // namespace muster::faults
