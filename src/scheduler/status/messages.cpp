#include "scheduler/status/messages.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/status/placement.h"

namespace muster::status {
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
    case Vetoed:
      return are(obstacle.subject);
    case VolumeOutOfReach:
      return say("cannot", "cannot", "reach its volume");
    case NoDevice:
      return have("no " + obstacle.subject);
    case TooSmall:
      return have(fmt::format("too little {} even when empty", obstacle.subject));
    case Full:
      return are("full");
    case Insufficient:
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
    case ExclusiveTopology:
      return are(
          fmt::format("ruled out by the exclusive use of a {}", level_noun(obstacle.subject)));
  }
  return {};
}

// Lists the obstacles in parentheses, the most common first.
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

std::string describe_demand(const Shortfall& shortfall) {
  std::string text = shortfall.pod_set.empty() ? "" : fmt::format("pod set {} ", shortfall.pod_set);
  text += counts_nodes(shortfall) ? "needs " + formats::counted(shortfall.needed, "node")
                                  : "needs room for " + formats::counted(shortfall.needed, "pod");
  if (!shortfall.level.empty()) text += within(shortfall.level, shortfall.pinned ? "its" : "one");
  for (const auto& [level, size, is_exclusive] : shortfall.slices) {
    if (size > shortfall.needed) continue;
    text += fmt::format(", each {}{}", size, within(level, is_exclusive ? "one exclusive" : "one"));
  }
  return text;
}

std::string describe_supply(const Shortfall& shortfall) {
  if (shortfall.nodes == 0) return "the cluster has no nodes";
  std::string place = "the cluster";
  if (!shortfall.domain.empty()) {
    place = shortfall.pinned ? shortfall.domain : fmt::format("the best, {},", shortfall.domain);
  }
  if (shortfall.cause != Shortfall::Cause::Capacity) {
    const bool certain = shortfall.cause == Shortfall::Cause::Arrangement;
    return fmt::format("{}, and {} takes {} of them",
                       certain ? "they do not all fit at once" : "the search reached its limit",
                       place, shortfall.fitted);
  }
  if (shortfall.fitted == 0) return place + " has none";
  return fmt::format("{} has {}{}{}", place, counts_nodes(shortfall) ? "" : "room for ",
                     shortfall.fitted,
                     shortfall.one_per_node ? ", as they must not share a node" : "");
}

std::string describe(const Shortfall& shortfall) {
  return fmt::format("{}; {}{}", describe_demand(shortfall), describe_supply(shortfall),
                     describe(shortfall.obstacles));
}

std::string describe(const engine::FlavorRefusal& refused, const std::string& queue) {
  const std::string needed = fmt::format(
      "needs {} of {}", format_amount(refused.subject, refused.needed), refused.subject);
  const std::string available = format_amount(refused.subject, refused.available);
  using enum engine::FlavorRefusal::Cause;
  switch (refused.cause) {
    case Tainted:
      return "does not tolerate the taint " + refused.subject;
    case NoTopology:
      return "names a level, and the flavor has no Topology";
    case NeverEnough:
      if (refused.flavor.empty())
        return fmt::format("needs {}, for which the queue {} has no quota", refused.subject, queue);
      return fmt::format("{}, and the queue {} can never have over {}", needed, queue, available);
    case QuotaInUse:
      return fmt::format("{}, and the queue {} has {} left", needed, queue, available);
    case NoCapacity:
      return refused.shortfall ? describe(*refused.shortfall) : refused.subject;
  }
  return {};
}

std::string describe(const engine::ScaleUpStatus& scale_up) {
  using enum engine::ScaleUpStatus::Kind;
  switch (scale_up.kind) {
    case Booting:
      return fmt::format("waits for {} of {} to boot", formats::counted(scale_up.nodes, "node"),
                         fmt::join(scale_up.groups, " and "));
    case Requested:
      return "has a ProvisioningRequest";
    case NoGroup:
      return "no node group can supply it";
    case NoQuota:
      return "gets no new nodes, as work ahead of it will use up its quota";
  }
  return {};
}

std::string describe(const engine::LimitExceeded& limit) {
  if (limit.is_usage_limit && limit.resource.empty()) {
    return fmt::format("{} may run only {}", limit.name,
                       formats::counted(limit.available, "application"));
  }
  // A ResourceQuota's names have a prefix, as in "requests.cpu".
  const std::string unit =
      limit.is_usage_limit ? limit.resource : limit.resource.substr(limit.resource.find('.') + 1);
  return fmt::format("needs {} of {}, and {}{} has {} left", format_amount(unit, limit.needed),
                     limit.resource, limit.is_usage_limit ? "" : "the ResourceQuota ", limit.name,
                     format_amount(unit, limit.available));
}

void describe_queueing(const engine::Refusal& refusal, std::vector<std::string>& clauses) {
  constexpr size_t kMaxClauses = 8;
  if (refusal.limit_exceeded) clauses.push_back(describe(*refusal.limit_exceeded));
  if (!refusal.behind.empty()) {
    clauses.push_back(
        fmt::format("waits behind {} in the strict queue {}", refusal.behind, refusal.queue));
  }
  if (refusal.pods_to_leave) {
    clauses.push_back(fmt::format("has nodes, and waits for {} to leave them",
                                  formats::counted(*refusal.pods_to_leave, "pod")));
  }
  for (const engine::FlavorRefusal& refused : refusal.flavors) {
    const std::string clause = (refused.flavor.empty() || refused.flavor == kAnyFlavor
                                    ? ""
                                    : fmt::format("in the flavor {}, ", refused.flavor)) +
                               describe(refused, refusal.queue);
    if (clauses.size() < kMaxClauses && std::ranges::count(clauses, clause) == 0)
      clauses.push_back(clause);
  }
}

}  // namespace

std::string describe(const Eviction& eviction) {
  const auto preempted = [&](std::string_view why) {
    return fmt::format("was preempted by {}, {}", eviction.subject, why);
  };
  using enum Eviction::Cause;
  switch (eviction.cause) {
    case QueueStopped:
      return "was in a queue that was stopped";
    case PartialGangTimeout:
      return "stayed partly placed for too long, and was released whole";
    case Displaced:
      return "had no room for its missing pods beside the others, and was moved whole";
    case Stuck:
      return "was released whole, as it " + eviction.subject;
    case CannotStart:
      return "was released whole, as " + eviction.subject;
    case Recorded:
      return "was evicted";
    case Priority:
      return preempted("which has a higher priority");
    case WithinQueue:
      return preempted("which goes before it in their queue");
    case Reclaim:
      return preempted("to return quota that its queue had borrowed");
    case ReclaimWhileBorrowing:
      return preempted("which has a higher priority among those that borrow");
    case Fairness:
      return preempted("whose queue has a smaller share");
    case Backfill:
      return fmt::format("was backfill, and gave way to the reservation of {}", eviction.subject);
    case Defragmentation:
      return fmt::format("was moved, to clear room for {}", eviction.subject);
    case UnhealthyNode:
      return "was moved, as " + eviction.subject;
    case Repair:
      return fmt::format("gave way to pods that {} cannot do without", eviction.subject);
  }
  return {};
}

std::string describe(const engine::ScaleUp& scale_up) {
  const auto unlike = [&](std::string_view merit) {
    return fmt::format("as it {} {}", merit, scale_up.runner_up);
  };
  using enum engine::ExpanderReason;
  switch (scale_up.reason) {
    case Flavor:
      return unlike("has an earlier flavor than");
    case CapacityType:
      return unlike("is reserved or spot capacity, which goes before");
    case Size:
      return unlike("is large enough, unlike");
    case Price:
      return unlike("costs less than");
    case Waste:
      return unlike("wastes less than");
    case Name:
      return unlike("is as good as");
    case Alone:
      return "as no other group would do";
  }
  return {};
}

std::string describe(const engine::Refusal& refusal) {
  std::vector<std::string> clauses;
  if (const auto& partial_gang = refusal.partial_gang) {
    clauses.push_back(fmt::format("has a node for only {} of its {} pods{}", partial_gang->placed,
                                  partial_gang->members,
                                  partial_gang->releasing ? ", and is being released" : ""));
  }
  const bool is_booting =
      refusal.scale_up && refusal.scale_up->kind == engine::ScaleUpStatus::Kind::Booting;
  if (refusal.blocker) {
    clauses.push_back(refusal.blocker->message);
  } else if (is_booting) {
    clauses.push_back(describe(*refusal.scale_up));
  } else if (const auto& shortfall = refusal.shortfall) {
    clauses.push_back(describe(*shortfall));
  } else {
    describe_queueing(refusal, clauses);
  }
  if (refusal.scale_up && !is_booting && refusal.lacks_capacity())
    clauses.push_back(describe(*refusal.scale_up));
  if (!refusal.would_delay.empty() && !is_booting) {
    clauses.push_back("would delay the reservation of " + refusal.would_delay);
  }
  if (const auto& [first, count] = refusal.guaranteed; count > 0 && !is_booting) {
    clauses.push_back(
        fmt::format("work within another queue's quota is in its way: {}{}", fmt::join(first, ", "),
                    count > first.size() ? fmt::format(" and {} more", count - first.size()) : ""));
  }
  if (refusal.braking == engine::Refusal::Braking::Paused)
    clauses.emplace_back("evictions are paused");
  if (refusal.braking == engine::Refusal::Braking::Capped)
    clauses.emplace_back("the hourly cap on evictions leaves too little");
  if (const std::optional<int>& nodes = refusal.reserved_nodes) {
    clauses.push_back("has reserved " +
                      (nodes == 0 ? "its quota" : formats::counted(*nodes, "node")));
  }
  if (refusal.is_surge) {
    clauses.emplace_back(
        "it is the extra replica of a rolling update, which needs room for one more, or a "
        "maxUnavailable of at least 1");
  }
  const std::string lead =
      refusal.later_step.empty()
          ? ""
          : fmt::format("its later step {} could not start even if all other work ended: ",
                        refusal.later_step);
  return fmt::format("{}{}", lead, fmt::join(clauses, "; "));
}

std::string describe(const engine::Suggestion& suggestion) {
  using enum engine::Suggestion::Kind;
  if (suggestion.kind == FewerPods) return "with " + formats::counted(suggestion.amount, "pod");
  if (suggestion.kind == TimeLimit)
    return "with a time limit of " + format_duration(std::chrono::minutes(suggestion.amount));
  if (suggestion.kind == Priority) {
    return fmt::format("with priority {}, by evicting {}", suggestion.amount,
                       formats::counted(static_cast<int64_t>(suggestion.victims), "workload"));
  }
  const std::string former = level_noun(suggestion.former_level);
  return suggestion.level.empty()
             ? "without requiring one " + former
             : fmt::format("with {} in place of {}", level_noun(suggestion.level), former);
}

std::string describe(const engine::StartEstimate& estimate,
                     absl::FunctionRef<std::string(Time)> format) {
  const auto none = [](const char* why) { return fmt::format("no start estimate, as {}", why); };
  using enum engine::StartEstimate::Basis;
  switch (estimate.basis) {
    case Reserved:
    case Forecast:
    case Preempting:
    case Booting:
      return "expected to start at " + format(estimate.start);
    case UnknownEnds:
      return none("work in its way has no known end");
    case NeverFits:
      return none("it would not fit even if all other work ended");
    case Behind:
      return none("it is behind work that can never start");
    case TooFar:
      return none("too much other work comes first");
    case Requested:
      return none("another autoscaler does not say when its nodes come");
    case NotReady:
      return none("it is not in line for nodes");
  }
  return {};
}

std::vector<std::string> mentioned_workloads(const engine::Refusal& refusal) {
  std::vector<std::string> names = refusal.guaranteed.first;
  if (!refusal.behind.empty()) names.push_back(refusal.behind);
  if (!refusal.would_delay.empty()) names.push_back(refusal.would_delay);
  return names;
}

std::string redact_names(std::string text, std::span<const std::string> workloads,
                         absl::FunctionRef<bool(const std::string& ns)> may_read) {
  // All are replaced at once, and a visible name by itself, so that a name that is a part of
  // another one, as "ml/train" is of "team-ml/train-2", is not found within it.
  std::vector<std::pair<absl::string_view, absl::string_view>> replacements;
  for (const std::string& workload : workloads) {
    const bool is_seen = may_read(workload.substr(0, workload.find('/')));
    replacements.emplace_back(workload, is_seen ? workload.c_str() : "another team's workload");
  }
  absl::StrReplaceAll(replacements, &text);
  return text;
}

}  // namespace muster::status
