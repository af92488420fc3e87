#include "faults/story.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::faults {
namespace {

using namespace std::chrono_literals;
using System = Story::System;

void draw_settings(Dice& dice, Story& story) {
  Settings& settings = story.settings;
  settings.is_simulated = true;  // nodes state their own metrics
  settings.scorer = dice.one_of({"mix", "pack", "spread"});
  settings.fair_sharing = dice.percent(25);
  settings.reserving.after = dice.one_of<std::optional<Duration>>({std::nullopt, 1min, 10min});
  if (story.system == System::Volcano) settings.other_names = {"volcano"};
  if (story.system == System::YuniKorn) settings.other_names = {"yunikorn"};
  settings.volcano.preempts = dice.percent(50);
}

// Returns their GPUs, by flavor.
std::vector<int> draw_machines(Dice& dice, Story& story) {
  const bool has_devices = dice.percent(30);
  if (story.system == System::Kueue) story.flavors = dice.one_of({1, 1, 2, 3});
  std::vector<int> gpus(story.flavors);
  for (int rack = dice.between(1, 3); rack-- > 0;) {
    for (int index = dice.between(1, 3); index-- > 0;) {
      story.machines.push_back({.name = fmt::format("r{}-n{}", rack, index),
                                .rack = rack,
                                .flavor = dice.below(story.flavors),
                                .gpus = dice.one_of({4, 8, 8}),
                                .devices = has_devices ? dice.one_of({2, 4}) : 0,
                                .is_spot = dice.percent(50),
                                .is_tainted = dice.percent(10)});
      gpus[story.machines.back().flavor] += story.machines.back().gpus;
    }
  }
  return gpus;
}

void draw_teams(Dice& dice, Story& story, const std::vector<int>& gpus) {
  story.is_one_cohort = story.system == System::Kueue && dice.percent(70);
  for (int count = story.system == System::None ? 0 : dice.between(1, 4); count-- > 0;) {
    Team team{.name = fmt::format("q{}", count),
              .is_strict = story.system == System::Kueue && dice.percent(15),
              .preempts = dice.percent(60),
              .is_nested = story.is_one_cohort && dice.percent(40)};
    for (const int all : gpus) team.nominal.push_back(dice.between(4, std::max(4, all * 2 / 3)));
    if (story.is_one_cohort && dice.percent(30)) team.borrows = dice.between(0, 8);
    if (story.is_one_cohort && dice.percent(30))
      team.lends = dice.between(0, std::ranges::min(team.nominal));
    story.teams.push_back(std::move(team));
  }
}

Task::Kind draw_kind(Dice& dice, System system, bool is_queued) {
  using enum Task::Kind;
  if (is_queued && system == System::Volcano) return VolcanoJob;
  if (is_queued && system == System::YuniKorn) return dice.one_of({Pod, IndexedJob});
  if (is_queued) return dice.one_of({Pod, Group, LooseJob, IndexedJob, PyTorchJob, JobSet});
  return dice.one_of(
      {Foreign, Pod, Group, PodGroup, LooseJob, IndexedJob, PyTorchJob, JobSet, Deployment});
}

void draw_demands(Dice& dice, const Story& story, Task& task) {
  using enum Task::Kind;
  task.pods = task.kind == Foreign || task.kind == Pod ? 1 : dice.between(2, 4);
  task.gpus = dice.one_of({1, 2, 4, 4, 8});
  if (task.kind != Deployment && dice.percent(85)) task.runs_for = 1s + dice.up_to(5 * story.pace);
  if (task.kind == Foreign) return;
  task.devices = story.machines[0].devices > 0 && dice.percent(50) ? dice.between(1, 2) : 0;
  task.priority = dice.one_of({0, 0, 1, 2});
  task.in_one_rack =
      task.is_gang() && task.kind != PodGroup && task.kind != VolcanoJob && dice.percent(30);
  task.on_spot = dice.percent(15);
  task.tolerates = dice.percent(50);
  task.one_per_node = dice.percent(15);
  task.shuns_heat = dice.percent(20);
  task.states_limit = task.runs_for && dice.percent(50);
  task.misstates_limit = task.team && story.system == System::Kueue && dice.percent(3);
  task.uses_port = dice.percent(10);
  task.is_protected = dice.percent(10);
  task.never_preempts = dice.percent(10);
}

// Work comes in bursts, so that writes for several are on their way together.
void draw_tasks(Dice& dice, Story& story) {
  Time now = kBeginning;
  for (int count = dice.between(2, 10); count-- > 0;) {
    if (dice.percent(50)) now += dice.up_to(dice.one_of<Duration>({1s, story.pace}));
    Task task{.name = fmt::format("w{}", count), .submitted = std::min(now, kCalm - 10min)};
    if (!story.teams.empty() && dice.percent(80)) task.team = dice.below(story.teams.size());
    task.kind = draw_kind(dice, story.system, task.team.has_value());
    Task again = task;
    draw_demands(dice, story, task);
    if (dice.percent(20))
      task.deleted = task.submitted + dice.up_to(dice.one_of<Duration>({1s, 2 * story.pace}));
    story.tasks.push_back(task);
    if (task.deleted == kNever || dice.percent(30)) continue;
    again.submitted = task.deleted + dice.up_to(dice.one_of<Duration>({10ms, 1min}));
    draw_demands(dice, story, again);
    story.tasks.push_back(std::move(again));
  }
}

// Enough to keep the cluster full for hours, in the queue of some larger work.
void draw_stream(Dice& dice, Story& story) {
  if (!story.settings.reserving.after || story.system == System::Volcano || !dice.percent(5))
    return;
  const std::optional<size_t> team = story.tasks[dice.below(story.tasks.size())].team;
  if (team && story.teams[*team].is_strict) return;
  std::vector<int> gpus(story.flavors);
  for (const Machine& machine : story.machines) gpus[machine.flavor] += machine.gpus;
  int at_once = 0;
  for (size_t flavor = 0; flavor < story.flavors; ++flavor)
    at_once += std::min(gpus[flavor], team ? story.teams[*team].nominal[flavor] : INT32_MAX) / 4;
  const Duration gap = Duration(18min) / std::max(1, at_once);
  for (Time now = kBeginning; now < kCalm + kStream; now += gap) {
    story.tasks.push_back({.name = fmt::format("s{}", story.tasks.size()),
                           .gpus = 4,
                           .team = team,
                           .tolerates = true,
                           .is_in_stream = true,
                           .submitted = now,
                           .runs_for = 10min + dice.up_to(20min)});
  }
  for (Task& task : story.tasks) {
    if (task.is_in_stream || task.deleted != kNever || task.team != team) continue;
    task.submitted = kCalm - 10min;
  }
}

void draw_mishaps(Dice& dice, Story& story) {
  using enum Machine::State;
  for (size_t machine = 0; machine < story.machines.size(); ++machine) {
    if (!dice.percent(25)) continue;
    const Time begins = kBeginning + dice.up_to(5 * story.pace);
    story.mishaps.push_back(
        {begins, machine, dice.one_of({Gone, Gone, Cordoned, Unready, Hot, Unmeasured})});
    story.mishaps.push_back(
        {begins + dice.up_to(dice.one_of<Duration>({1s, 14min})), machine, Well});
  }
  for (int count = dice.one_of({0, 0, 1, 3}); count-- > 0;)
    story.pod_losses.push_back(kBeginning + dice.up_to(7 * story.pace));
}

void draw_endings(Dice dice, Story& story) {
  using enum Machine::State;
  if (dice.percent(30)) story.settings.force_delete_after = 1min;
  for (Task& task : story.tasks) {
    task.exits_cleanly = dice.percent(40);
    task.has_failure_policy = dice.percent(25);
  }
  for (Mishap& mishap : story.mishaps) {
    if (mishap.state != Well && dice.percent(50))
      mishap.state = dice.one_of({Unreachable, Unreachable, Faulty});
  }
}

void draw_minimum(Dice& dice, const Story& story, Task& task) {
  using enum Task::Kind;
  if (task.kind == JobSet) {
    task.kind = RayCluster;
    task.step = dice.between(1, 2);
    task.states_limit = false;
    task.runs_for.reset();
  }
  if (task.kind == VolcanoJob) task.step = dice.one_of({1, 1, 2});
  const int steps = dice.between(1, 2);
  task.minimum = steps * task.step;
  task.pods = (steps + dice.between(task.kind == IndexedJob ? 0 : 1, 2)) * task.step;
  Time at = task.submitted;
  for (int count = task.kind == PodGroup ? 0 : dice.between(0, 3); count-- > 0;) {
    at += dice.up_to(2 * story.pace);
    if (at < std::min(task.deleted, kCalm))
      task.resizes.emplace_back(at, (steps + dice.between(0, 3)) * task.step);
  }
  // Which indexes a Job has to finish is its own matter once some are done.
  if (task.kind == IndexedJob || task.kind == VolcanoJob) {
    if (!task.resizes.empty()) task.runs_for.reset();
    task.states_limit &= task.runs_for.has_value();
  }
}

void draw_elasticity(Dice dice, Story& story) {
  using enum Task::Kind;
  for (Task& task : story.tasks) {
    const bool is_queued_job =
        task.kind == IndexedJob && task.team && story.system == System::Kueue;
    const bool can_be = is_queued_job || task.kind == PodGroup || task.kind == PyTorchJob ||
                        task.kind == JobSet || task.kind == VolcanoJob;
    if (can_be && dice.percent(80)) draw_minimum(dice, story, task);
  }
  for (int count = dice.between(0, 4); count-- > 0;)
    story.pod_losses.push_back(kBeginning + dice.up_to(7 * story.pace));
}

}  // namespace

Story draw_story(Dice& dice, Family family) {
  Story story;
  story.family = family;
  story.system = dice.one_of({System::None, System::Kueue, System::Kueue, System::Kueue,
                              System::Volcano, System::YuniKorn});
  if (family == Family::Devices) story.system = dice.one_of({System::None, System::Kueue});
  story.pace = dice.one_of<Duration>({3s, 20s, 3min});
  draw_settings(dice, story);
  draw_teams(dice, story, draw_machines(dice, story));
  draw_tasks(dice, story);
  if (family != Family::Devices) draw_stream(dice, story);
  draw_mishaps(dice, story);
  story.weather = {.bad_writes = dice.one_of({0, 10, 40}),
                   .stalls = dice.one_of({0, 3, 15}),
                   .expiries = dice.one_of({0, 3}),
                   .crashes = dice.one_of({0, 2, 10}),
                   .freezes = dice.one_of({0, 0, 50})};
  draw_endings(dice, story);
  if (family == Family::Elastic) draw_elasticity(dice, story);
  if (family == Family::Devices) draw_devices(dice, story);
  return story;
}

}  // namespace muster::faults
