#include "faults/entitlements.h"

#include <algorithm>

namespace muster::faults {

bool Entitlements::could_outrank(size_t winner, size_t loser, Time since) const {
  const Task& one = scenario_.tasks[winner];
  const Task& other = scenario_.tasks[loser];
  if (one.never_preempts) return false;
  if (!other.team)
    return one.priority > other.priority || (one.team && one.priority == other.priority);
  if (!one.team || one.team == other.team) {
    const bool is_guaranteed = !one.team && scenario_.system == FaultScenario::System::Kueue &&
                               !could_have_borrowed(*other.team, since);
    return one.priority > other.priority && !is_guaranteed;
  }
  return scenario_.system != FaultScenario::System::Kueue ||
         could_have_borrowed(*other.team, since);
}

// An admission may come long before its pods, so all that the team wanted counts.
bool Entitlements::could_have_borrowed(size_t team, Time since) const {
  int wanted = 0;
  for (size_t task = 0; task < scenario_.tasks.size(); ++task) {
    const Task& work = scenario_.tasks[task];
    const GroundTruth::TaskProgress& task_progress = truth_.task_progress[task];
    if (work.team == team && std::max(task_progress.waited, task_progress.ran) >= since)
      wanted += work.most_pods() * work.gpus;
  }
  return scenario_.is_one_cohort && wanted > std::ranges::min(scenario_.teams[team].nominal);
}

int Entitlements::asked_by(size_t task) const {
  const Task& work = scenario_.tasks[task];
  return (work.minimum ? truth_.wanted(task) : work.pods) * work.gpus;
}

bool Entitlements::may_evict(size_t task) const {
  const Task& work = scenario_.tasks[task];
  return !work.never_preempts && (!work.team || (scenario_.system == FaultScenario::System::Kueue &&
                                                 scenario_.teams[*work.team].preempts));
}

GroundTruth::Tasks Entitlements::evictable() const {
  GroundTruth::Tasks tasks;
  for (size_t task = 0; task < scenario_.tasks.size(); ++task) {
    const Task& work = scenario_.tasks[task];
    const GroundTruth::TaskProgress& task_progress = truth_.task_progress[task];
    if (task_progress.running > 0 && !task_progress.is_disputed && !work.is_protected &&
        work.kind != Task::Kind::Foreign)
      tasks.insert(task);
  }
  return tasks;
}

bool Entitlements::can_preempt(size_t task, Time now) const {
  const Task& work = scenario_.tasks[task];
  GroundTruth::Tasks victims = evictable();
  std::erase_if(victims, [&](size_t victim) {
    return scenario_.tasks[victim].team != work.team ||
           scenario_.tasks[victim].priority >= work.priority;
  });
  if (!may_evict(task)) return false;
  if (!work.team) return truth_.fits(task, now, victims);
  for (size_t flavor = 0; flavor < scenario_.flavors; ++flavor) {
    if (asked_by(task) <= scenario_.teams[*work.team].nominal[flavor] &&
        truth_.fits_in(flavor, task, now, victims))
      return true;
  }
  return false;
}

bool Entitlements::can_reclaim(size_t task, Time now) const {
  const Task& work = scenario_.tasks[task];
  if (!work.team || !may_evict(task)) return false;
  std::vector<size_t> others;
  std::ranges::copy_if(evictable(), std::back_inserter(others), [&](size_t victim) {
    const Task& other = scenario_.tasks[victim];
    return other.team ? other.team != work.team : other.priority <= work.priority;
  });
  for (uint32_t chosen = 1; chosen < 1U << others.size(); ++chosen) {
    GroundTruth::Tasks victims;
    for (size_t index = 0; index < others.size(); ++index) {
      if ((chosen >> index & 1) != 0) victims.insert(others[index]);
    }
    for (size_t flavor = 0; flavor < scenario_.flavors; ++flavor) {
      if (can_reclaim_from(victims, task, flavor, now)) return true;
    }
  }
  return false;
}

// Each victim must be a borrower even if it is the last to go.
bool Entitlements::can_reclaim_from(const GroundTruth::Tasks& victims, size_t task, size_t flavor,
                                    Time now) const {
  const Task& work = scenario_.tasks[task];
  const size_t team = work.team.value();
  const auto use_without = [&](const GroundTruth::Tasks& gone) {
    std::vector<int> use = truth_.use_of(flavor, now, gone);
    use[team] += asked_by(task);
    return use;
  };
  const std::vector<int> before = use_without({});
  const auto is_borrower = [&](size_t victim) {
    const std::optional<size_t> theirs = scenario_.tasks[victim].team;
    if (!theirs) return excess_of(team, scenario_.teams.size(), flavor, before) <= 0;
    GroundTruth::Tasks rest = victims;
    rest.erase(victim);
    const std::vector<int> use = use_without(rest);
    return scenario_.is_one_cohort && excess_of(team, *theirs, flavor, before) <= 0 &&
           use[*theirs] > scenario_.teams[*theirs].nominal[flavor] &&
           excess_of(*theirs, team, flavor, use) > 0;
  };
  return before[team] <= scenario_.teams[team].nominal[flavor] &&
         std::ranges::all_of(victims, is_borrower) && truth_.fits_in(flavor, task, now, victims);
}

int Entitlements::excess_of(size_t team, size_t other, size_t flavor,
                            const std::vector<int>& use) const {
  const auto is_nested = [&](size_t one) {
    return one < use.size() && scenario_.teams[one].is_nested;
  };
  if (!is_nested(team) || is_nested(other))
    return use[team] - scenario_.teams[team].nominal[flavor];
  int excess = 0;
  for (size_t one = 0; one < use.size(); ++one) {
    const int nominal = scenario_.teams[one].nominal[flavor];
    const int lends = scenario_.teams[one].lends.value_or(nominal);
    if (is_nested(one)) excess += std::max(use[one] - nominal, -lends);
  }
  return excess;
}

bool Entitlements::is_starved(size_t task, Time since) const {
  const Task& work = scenario_.tasks[task];
  GroundTruth::Tasks stream;
  GroundTruth::Tasks all;
  for (size_t other = 0; other < scenario_.tasks.size(); ++other) {
    all.insert(other);
    if (scenario_.tasks[other].is_in_stream) stream.insert(other);
  }
  if (stream.empty() || work.is_in_stream || work.team != scenario_.tasks.back().team ||
      truth_.task_progress[task].ran >= since || !truth_.fits(task, since, stream))
    return false;
  // Behind a reservation that waits in vain, the task's turn may come only after the stream has
  // ended.
  return std::ranges::none_of(all, [&](size_t other) {
    const bool yields_to_stream = scenario_.tasks[other].team != work.team;
    return truth_.task_progress[other].waited >= since && !stream.contains(other) &&
           (yields_to_stream || !truth_.fits(other, since, stream)) &&
           truth_.fits(other, since, all);
  });
}

}  // namespace muster::faults
