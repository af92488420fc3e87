#include "faults/fault_scenario.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::faults {
namespace {

using namespace std::chrono_literals;
using System = FaultScenario::System;

void draw_settings(Random& random, FaultScenario& scenario) {
  Settings& settings = scenario.settings;
  settings.is_simulated = true;  // nodes state their own metrics
  settings.scorer = random.one_of({"mix", "pack", "spread"});
  settings.fair_sharing = random.percent(25);
  settings.reservations.after = random.one_of<std::optional<Duration>>({std::nullopt, 1min, 10min});
  if (scenario.system == System::Volcano) settings.other_names = {"volcano"};
  if (scenario.system == System::YuniKorn) settings.other_names = {"yunikorn"};
  settings.volcano.preempts = random.percent(50);
}

// Returns the machines' GPUs, by flavor.
std::vector<int> draw_machines(Random& random, FaultScenario& scenario) {
  const bool has_devices = random.percent(30);
  if (scenario.system == System::Kueue) scenario.flavors = random.one_of({1, 1, 2, 3});
  std::vector<int> gpus(scenario.flavors);
  for (int rack = random.between(1, 3); rack-- > 0;) {
    for (int index = random.between(1, 3); index-- > 0;) {
      scenario.machines.push_back({.name = fmt::format("r{}-n{}", rack, index),
                                   .rack = rack,
                                   .flavor = random.below(scenario.flavors),
                                   .gpus = random.one_of({4, 8, 8}),
                                   .devices = has_devices ? random.one_of({2, 4}) : 0,
                                   .is_spot = random.percent(50),
                                   .is_tainted = random.percent(10)});
      gpus[scenario.machines.back().flavor] += scenario.machines.back().gpus;
    }
  }
  return gpus;
}

void draw_teams(Random& random, FaultScenario& scenario, const std::vector<int>& gpus) {
  scenario.is_one_cohort = scenario.system == System::Kueue && random.percent(70);
  for (int count = scenario.system == System::None ? 0 : random.between(1, 4); count-- > 0;) {
    Team team{.name = fmt::format("q{}", count),
              .is_strict = scenario.system == System::Kueue && random.percent(15),
              .preempts = random.percent(60),
              .is_nested = scenario.is_one_cohort && random.percent(40)};
    for (const int all : gpus) team.nominal.push_back(random.between(4, std::max(4, all * 2 / 3)));
    if (scenario.is_one_cohort && random.percent(30)) team.borrows = random.between(0, 8);
    if (scenario.is_one_cohort && random.percent(30))
      team.lends = random.between(0, std::ranges::min(team.nominal));
    scenario.teams.push_back(std::move(team));
  }
}

Task::Kind draw_kind(Random& random, System system, bool is_queued) {
  using enum Task::Kind;
  if (is_queued && system == System::Volcano) return VolcanoJob;
  if (is_queued && system == System::YuniKorn) return random.one_of({Pod, IndexedJob});
  if (is_queued) return random.one_of({Pod, Group, LooseJob, IndexedJob, PyTorchJob, JobSet});
  return random.one_of(
      {Foreign, Pod, Group, PodGroup, LooseJob, IndexedJob, PyTorchJob, JobSet, Deployment});
}

void draw_demands(Random& random, const FaultScenario& scenario, Task& task) {
  using enum Task::Kind;
  task.pods = task.kind == Foreign || task.kind == Pod ? 1 : random.between(2, 4);
  task.gpus = random.one_of({1, 2, 4, 4, 8});
  if (task.kind != Deployment && random.percent(85))
    task.runs_for = 1s + random.up_to(5 * scenario.pace);
  if (task.kind == Foreign) return;
  task.devices = scenario.machines[0].devices > 0 && random.percent(50) ? random.between(1, 2) : 0;
  task.priority = random.one_of({0, 0, 1, 2});
  task.in_one_rack =
      task.is_gang() && task.kind != PodGroup && task.kind != VolcanoJob && random.percent(30);
  task.on_spot = random.percent(15);
  task.tolerates = random.percent(50);
  task.one_per_node = random.percent(15);
  task.shuns_heat = random.percent(20);
  task.states_limit = task.runs_for && random.percent(50);
  task.misstates_limit = task.team && scenario.system == System::Kueue && random.percent(3);
  task.uses_port = random.percent(10);
  task.is_protected = random.percent(10);
  task.never_preempts = random.percent(10);
}

// Work comes in bursts, so that the writes for several workloads are in flight together.
void draw_tasks(Random& random, FaultScenario& scenario) {
  Time now = kBeginning;
  for (int count = random.between(2, 10); count-- > 0;) {
    if (random.percent(50)) now += random.up_to(random.one_of<Duration>({1s, scenario.pace}));
    Task task{.name = fmt::format("w{}", count), .submitted = std::min(now, kFaultsEnd - 10min)};
    if (!scenario.teams.empty() && random.percent(80))
      task.team = random.below(scenario.teams.size());
    task.kind = draw_kind(random, scenario.system, task.team.has_value());
    Task again = task;
    draw_demands(random, scenario, task);
    if (random.percent(20))
      task.deleted =
          task.submitted + random.up_to(random.one_of<Duration>({1s, 2 * scenario.pace}));
    scenario.tasks.push_back(task);
    if (task.deleted == kNever || random.percent(30)) continue;
    again.submitted = task.deleted + random.up_to(random.one_of<Duration>({10ms, 1min}));
    draw_demands(random, scenario, again);
    scenario.tasks.push_back(std::move(again));
  }
}

// Draws enough small pods to keep the cluster full for hours, in the queue of some larger work.
void draw_stream(Random& random, FaultScenario& scenario) {
  if (!scenario.settings.reservations.after || scenario.system == System::Volcano ||
      !random.percent(5))
    return;
  const std::optional<size_t> team = scenario.tasks[random.below(scenario.tasks.size())].team;
  if (team && scenario.teams[*team].is_strict) return;
  std::vector<int> gpus(scenario.flavors);
  for (const Machine& machine : scenario.machines) gpus[machine.flavor] += machine.gpus;
  int at_once = 0;
  for (size_t flavor = 0; flavor < scenario.flavors; ++flavor)
    at_once += std::min(gpus[flavor], team ? scenario.teams[*team].nominal[flavor] : INT32_MAX) / 4;
  const Duration gap = Duration(18min) / std::max(1, at_once);
  for (Time now = kBeginning; now < kFaultsEnd + kStream; now += gap) {
    scenario.tasks.push_back({.name = fmt::format("s{}", scenario.tasks.size()),
                              .gpus = 4,
                              .team = team,
                              .tolerates = true,
                              .is_in_stream = true,
                              .submitted = now,
                              .runs_for = 10min + random.up_to(20min)});
  }
  for (Task& task : scenario.tasks) {
    if (task.is_in_stream || task.deleted != kNever || task.team != team) continue;
    task.submitted = kFaultsEnd - 10min;
  }
}

void draw_node_faults(Random& random, FaultScenario& scenario) {
  using enum Machine::State;
  for (size_t machine = 0; machine < scenario.machines.size(); ++machine) {
    if (!random.percent(25)) continue;
    const Time begins = kBeginning + random.up_to(5 * scenario.pace);
    scenario.node_faults.push_back(
        {begins, machine, random.one_of({Gone, Gone, Cordoned, Unready, Hot, Unmeasured})});
    scenario.node_faults.push_back(
        {begins + random.up_to(random.one_of<Duration>({1s, 14min})), machine, Well});
  }
  for (int count = random.one_of({0, 0, 1, 3}); count-- > 0;)
    scenario.pod_losses.push_back(kBeginning + random.up_to(7 * scenario.pace));
}

void draw_endings(Random random, FaultScenario& scenario) {
  using enum Machine::State;
  if (random.percent(30)) scenario.settings.force_delete_after = 1min;
  for (Task& task : scenario.tasks) {
    task.exits_cleanly = random.percent(40);
    task.has_failure_policy = random.percent(25);
  }
  for (NodeFault& node_fault : scenario.node_faults) {
    if (node_fault.state != Well && random.percent(50))
      node_fault.state = random.one_of({Unreachable, Unreachable, Faulty});
  }
}

void draw_minimum(Random& random, const FaultScenario& scenario, Task& task) {
  using enum Task::Kind;
  if (task.kind == JobSet) {
    task.kind = RayCluster;
    task.step = random.between(1, 2);
    task.states_limit = false;
    task.runs_for.reset();
  }
  if (task.kind == VolcanoJob) task.step = random.one_of({1, 1, 2});
  const int steps = random.between(1, 2);
  task.minimum = steps * task.step;
  task.pods = (steps + random.between(task.kind == IndexedJob ? 0 : 1, 2)) * task.step;
  Time at = task.submitted;
  for (int count = task.kind == PodGroup ? 0 : random.between(0, 3); count-- > 0;) {
    at += random.up_to(2 * scenario.pace);
    if (at < std::min(task.deleted, kFaultsEnd))
      task.resizes.emplace_back(at, (steps + random.between(0, 3)) * task.step);
  }
  // A resized Job runs for ever, because which indexes it must still finish is up to its
  // controller.
  if (task.kind == IndexedJob || task.kind == VolcanoJob) {
    if (!task.resizes.empty()) task.runs_for.reset();
    task.states_limit &= task.runs_for.has_value();
  }
}

void draw_elasticity(Random random, FaultScenario& scenario) {
  using enum Task::Kind;
  for (Task& task : scenario.tasks) {
    const bool is_queued_job =
        task.kind == IndexedJob && task.team && scenario.system == System::Kueue;
    const bool can_be = is_queued_job || task.kind == PodGroup || task.kind == PyTorchJob ||
                        task.kind == JobSet || task.kind == VolcanoJob;
    if (can_be && random.percent(80)) draw_minimum(random, scenario, task);
  }
  for (int count = random.between(0, 4); count-- > 0;)
    scenario.pod_losses.push_back(kBeginning + random.up_to(7 * scenario.pace));
}

}  // namespace

FaultScenario draw_scenario(Random& random, Family family) {
  FaultScenario scenario;
  scenario.family = family;
  scenario.system = random.one_of({System::None, System::Kueue, System::Kueue, System::Kueue,
                                   System::Volcano, System::YuniKorn});
  if (family == Family::Devices) scenario.system = random.one_of({System::None, System::Kueue});
  scenario.pace = random.one_of<Duration>({3s, 20s, 3min});
  draw_settings(random, scenario);
  draw_teams(random, scenario, draw_machines(random, scenario));
  draw_tasks(random, scenario);
  if (family != Family::Devices) draw_stream(random, scenario);
  draw_node_faults(random, scenario);
  scenario.fault_rates = {.bad_writes = random.one_of({0, 10, 40}),
                          .stalls = random.one_of({0, 3, 15}),
                          .expiries = random.one_of({0, 3}),
                          .crashes = random.one_of({0, 2, 10}),
                          .freezes = random.one_of({0, 0, 50})};
  draw_endings(random, scenario);
  if (family == Family::Elastic) draw_elasticity(random, scenario);
  if (family == Family::Devices) draw_devices(random, scenario);
  return scenario;
}

}  // namespace muster::faults
