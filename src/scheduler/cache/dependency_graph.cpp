#include "scheduler/cache/dependency_graph.h"

#include <algorithm>
#include <array>
#include <deque>

#include <fmt/format.h>

namespace muster::cache {
namespace {

using dialects::Dependency;
using dialects::RunOutcome;
using On = Dependency::On;

// Ordered from best to worst.
enum class DependencyStatus { Met, Awaited, Missing, Unsatisfiable };

DependencyStatus dependency_status(On on, std::optional<RunOutcome> outcome) {
  if (!outcome) return DependencyStatus::Missing;
  if (outcome == RunOutcome::Waiting) return DependencyStatus::Awaited;
  if (on == On::Started) return DependencyStatus::Met;
  if (outcome == RunOutcome::Started) return DependencyStatus::Awaited;
  const bool as_required =
      on == On::Ended || (on == On::Succeeded) == (outcome == RunOutcome::Succeeded);
  return as_required ? DependencyStatus::Met : DependencyStatus::Unsatisfiable;
}

std::string describe(const Dependency& dependency, DependencyStatus status) {
  constexpr std::array kVerbs = {"succeed", "end", "fail", "start"};
  std::string wait = fmt::format("waits for {} to {}", dependency.name,
                                 kVerbs.at(static_cast<size_t>(dependency.on)));
  if (status == DependencyStatus::Missing) return wait + ", but it does not exist";
  if (status == DependencyStatus::Awaited) return wait;
  return wait + (dependency.on == On::Failed ? ", but it has succeeded" : ", but it has failed");
}

std::string describe(std::vector<std::string> cycle, const std::string& first) {
  constexpr size_t kMostNames = 8;
  std::ranges::rotate(cycle, std::ranges::find(cycle, first));
  if (cycle.size() > kMostNames) {
    cycle.resize(kMostNames);
    cycle.emplace_back("...");
  }
  return fmt::format("is in a dependency cycle: {} -> {}", fmt::join(cycle, " -> "), first);
}

}  // namespace

std::vector<WorkloadId> DependencyGraph::set(const WorkloadEntry& dependant,
                                             const std::vector<Dependency>& awaited) {
  if (awaited.empty() && waiting_.empty()) return {};
  const WorkloadKey& key = *dependant.key;
  const std::string prefix = key.ns + '/';
  const auto known = waiting_.find(key.namespaced_name());
  if (known == waiting_.end() ? awaited.empty() : known->second.awaited == awaited) return {};
  if (known != waiting_.end() && known->second.id != dependant.id && awaited.empty()) return {};

  Cycle broken;
  if (known != waiting_.end()) {
    broken = known->second.cycle;
    for (const Dependency& one : known->second.awaited) {
      dependants_[prefix + one.name].erase(known->second.id);
      if (dependants_[prefix + one.name].empty()) dependants_.erase(prefix + one.name);
    }
    waiting_.erase(known);
  }
  if (!awaited.empty()) waiting_[key.namespaced_name()] = {dependant.id, awaited};
  for (const Dependency& one : awaited) dependants_[prefix + one.name].insert(dependant.id);

  std::vector<WorkloadId> changed;
  const std::vector<std::string> candidates = broken ? *broken : std::vector{key.name};
  for (const std::string& name : candidates) {
    const auto member = waiting_.find(prefix + name);
    if (member == waiting_.end() || member->second.cycle != broken) continue;
    member->second.cycle = nullptr;
    changed.push_back(member->second.id);
  }
  for (const std::string& name : candidates) find_cycle(key.ns, name, changed);
  return changed;
}

// Finds the shortest cycle through this workload, by breadth-first search. A workload that nothing
// waits for cannot be in a cycle.
void DependencyGraph::find_cycle(const std::string& ns, const std::string& name,
                                 std::vector<WorkloadId>& changed) {
  const std::string prefix = ns + '/';
  const auto self = waiting_.find(prefix + name);
  if (self == waiting_.end() || self->second.cycle || !is_awaited(prefix + name)) return;
  std::map<std::string, std::string> reached_from;
  for (std::deque<std::string> next = {name};
       !next.empty() && !reached_from.contains(name) && reached_from.size() < kLongestCycle;
       next.pop_front()) {
    for (const Dependency& one : waiting_.at(prefix + next.front()).awaited) {
      if (waiting_.contains(prefix + one.name) &&
          reached_from.try_emplace(one.name, next.front()).second) {
        next.push_back(one.name);
      }
    }
  }
  if (!reached_from.contains(name)) return;
  std::vector<std::string> names = {reached_from[name]};
  while (names.back() != name) names.push_back(reached_from[names.back()]);
  const Cycle cycle = std::make_shared<std::vector<std::string>>(names.rbegin(), names.rend());
  for (const std::string& member : *cycle) {
    Dependant& dependant = waiting_.at(prefix + member);
    dependant.cycle = cycle;
    changed.push_back(dependant.id);
  }
}

std::vector<WorkloadId> DependencyGraph::dependants_of(const std::string& key) const {
  const auto entry = dependants_.find(key);
  if (entry == dependants_.end()) return {};
  return {entry->second.begin(), entry->second.end()};
}

std::vector<WorkloadId> DependencyGraph::dependants_in(const std::string& ns) const {
  const std::string prefix = ns + '/';
  std::vector<WorkloadId> ids;
  for (auto next = waiting_.lower_bound(prefix);
       next != waiting_.end() && next->first.starts_with(prefix); ++next) {
    ids.push_back(next->second.id);
  }
  return ids;
}

std::optional<Blocker> DependencyGraph::blocker_of(const WorkloadEntry& dependant,
                                                   OutcomeLookup outcome_of) const {
  const std::vector<Dependency>& awaited = dependant.timing_options().depends_on;
  if (awaited.empty() || dependant.run_state.has_started) return std::nullopt;
  if (const auto known = waiting_.find(dependant.key->namespaced_name());
      known != waiting_.end() && known->second.cycle) {
    return Blocker{Blocker::Kind::Dependent, describe(*known->second.cycle, dependant.key->name)};
  }
  DependencyStatus worst = DependencyStatus::Met;
  const Dependency* cause = nullptr;
  int unmet = 0;
  for (const Dependency& one : awaited) {
    const DependencyStatus status = dependency_status(one.on, outcome_of(one));
    unmet += status == DependencyStatus::Met ? 0 : 1;
    if (status > std::exchange(worst, std::max(worst, status))) cause = &one;
  }
  if (!cause) return std::nullopt;
  return Blocker{
      Blocker::Kind::Dependent,
      describe(*cause, worst) + (unmet > 1 ? fmt::format(", and for {} more", unmet - 1) : "")};
}

}  // namespace muster::cache
