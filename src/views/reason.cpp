#include "views/reason.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "views/words.h"

namespace muster::views {
namespace {

using engine::Obstacle;
using engine::Shortfall;

std::string describe(const Obstacle& obstacle, int nodes) {
  const auto say = [&](std::string_view one, std::string_view many, std::string_view rest) {
    return fmt::format("{} {} {}", nodes, nodes == 1 ? one : many, rest);
  };
  const auto are = [&](std::string_view rest) { return say("is", "are", rest); };
  const auto have = [&](std::string_view rest) { return say("has", "have", rest); };
  using enum Obstacle::Kind;
  switch (obstacle.kind) {
    case Unlabelled:
      return say("lacks", "lack", "a label of the topology");
    case Unselected:
      return say("does", "do", "not match its node selector");
    case Cordoned:
      return are("cordoned");
    case NotReady:
      return are("not ready");
    case Tainted:
      return are("tainted");
    case VolumeOutOfReach:
      return say("cannot", "cannot", "reach its volume");
    case TooSmall:
      return have(fmt::format("too little {} even when empty", obstacle.subject));
    case Full:
      return are("full");
    case Short:
      return are("short of " + obstacle.subject);
    case ExclusiveTaken:
      return have(obstacle.subject + " in use");
    case ClaimInUse:
      return are("ruled out by a single-pod claim in use");
    case Affinity:
      return are("ruled out by pod affinity");
    case AntiAffinity:
      return are("ruled out by pod anti-affinity");
    case Spread:
      return are("ruled out by a spread constraint");
  }
  return {};
}

// The commonest first.
std::string describe(const std::map<Obstacle, int>& obstacles) {
  if (obstacles.empty()) return {};
  std::vector<std::pair<Obstacle, int>> counts(obstacles.begin(), obstacles.end());
  std::ranges::stable_sort(counts, std::greater(), &std::pair<Obstacle, int>::second);
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [obstacle, nodes] : counts) parts.push_back(describe(obstacle, nodes));
  return fmt::format(" ({})", fmt::join(parts, ", "));
}

std::string within(std::string_view level, std::string_view which) {
  return fmt::format(" {} {} {}", level == kHostnameLabel ? "on" : "in", which, level_noun(level));
}

bool counts_nodes(const Shortfall& shortfall) {
  return shortfall.whole_nodes && shortfall.level != kHostnameLabel;
}

std::string need(const Shortfall& shortfall) {
  std::string text = shortfall.pod_set.empty() ? "" : fmt::format("pod set {} ", shortfall.pod_set);
  text += counts_nodes(shortfall) ? "needs " + counted(shortfall.needed, "node")
                                  : "needs room for " + counted(shortfall.needed, "pod");
  if (!shortfall.level.empty()) text += within(shortfall.level, shortfall.pinned ? "its" : "one");
  for (const auto& [level, size] : shortfall.slices) {
    text += fmt::format(", each {}{}", size, within(level, "one"));
  }
  return text;
}

std::string supply(const Shortfall& shortfall) {
  if (shortfall.nodes == 0) return "the cluster has no nodes";
  std::string place = "the cluster";
  if (!shortfall.domain.empty()) {
    place = shortfall.pinned ? shortfall.domain : fmt::format("the best, {},", shortfall.domain);
  }
  if (shortfall.cause != Shortfall::Cause::Room) {
    const bool certain = shortfall.cause == Shortfall::Cause::Arrangement;
    return fmt::format("{}, and {} takes {} of them",
                       certain ? "they stand in each other's way" : "the search reached its limit",
                       place, shortfall.fitted);
  }
  if (shortfall.fitted == 0) return place + " has none";
  return fmt::format("{} has {}{}", place, counts_nodes(shortfall) ? "" : "room for ",
                     shortfall.fitted);
}

}  // namespace

std::string describe(const engine::Refusal& refusal) {
  std::vector<std::string> clauses;
  if (const auto& breach = refusal.breach) {
    clauses.push_back(fmt::format("has a node for only {} of its {} pods{}", breach->placed,
                                  breach->members,
                                  breach->releasing ? ", and is being released" : ""));
  }
  if (refusal.blocker) {
    clauses.push_back(refusal.blocker->message);
  } else if (const auto& shortfall = refusal.shortfall) {
    clauses.push_back(need(*shortfall));
    clauses.push_back(supply(*shortfall) + describe(shortfall->obstacles));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace muster::views
