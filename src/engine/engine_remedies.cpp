// The smallest changes to a waiting workload that would start it now.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"
#include "engine/timeline/sweep.h"

namespace muster::engine {
namespace {

using Starts = absl::FunctionRef<bool(const Workload&)>;

template <typename Visit>
void for_each_group(Group& group, const Visit& visit) {
  visit(group);
  for (Group& child : group.children) for_each_group(child, visit);
}

Group& largest_pod_set(Workload& workload) {
  Group* largest = &workload.root;
  for_each_group(workload.root, [&](Group& group) {
    if (group.members.size() > largest->members.size()) largest = &group;
  });
  return *largest;
}

// Its largest pod set shrinks, by whole slices.
std::optional<Remedy> with_fewer_pods(Workload whole, Starts starts) {
  const Group& pod_set = largest_pod_set(whole);
  const size_t step = pod_set.wish.slices.empty() ? 1 : pod_set.wish.slices[0].size;
  std::optional<Remedy> best;
  for (size_t low = 1, high = (pod_set.members.size() - 1) / step; low <= high;) {
    const size_t middle = (low + high + 1) / 2;
    Workload part = whole;
    largest_pod_set(part).members.resize(middle * step);
    if (starts(part)) {
      best = {.kind = Remedy::Kind::FewerPods, .amount = part.root.size()};
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

std::optional<Remedy> with_wider_level(Workload whole, const Forest& forest, Starts starts) {
  std::vector<TopologyWish*> required;
  for_each_group(whole.root, [&](Group& group) {
    if (group.wish.kind == TopologyWish::Kind::Required) required.push_back(&group.wish);
  });
  if (required.empty()) return std::nullopt;
  const std::string former = required[0]->level;
  std::erase_if(required, [&](const TopologyWish* wish) { return wish->level != former; });
  for (const Topology& topology : forest.topologies()) {
    auto level = std::ranges::find(topology.levels, former);
    while (level != topology.levels.end() && level != topology.levels.begin()) {
      --level;
      for (TopologyWish* wish : required) wish->level = *level;
      if (starts(whole)) return Remedy{Remedy::Kind::WiderLevel, 0, former, *level};
    }
  }
  for (TopologyWish* wish : required) *wish = {.slices = wish->slices};
  return starts(whole) ? std::optional(Remedy{Remedy::Kind::WiderLevel, 0, former}) : std::nullopt;
}

// The longest limit with which it is gone before some reservation is due.
std::optional<Remedy> with_time_limit(Workload whole, const Outlook& outlook, Starts starts) {
  std::optional<Remedy> best;
  for (const Reservation& reservation : outlook.ahead) {
    const auto limit = std::chrono::floor<std::chrono::minutes>(reservation.start - outlook.start -
                                                                whole.timing.grace_period);
    whole.timing.limit = limit;
    if (limit.count() > (best ? best->amount : 0) && starts(whole))
      best = {.kind = Remedy::Kind::TimeLimit, .amount = limit.count()};
  }
  return best;
}

}  // namespace

std::vector<Remedy> Engine::remedies(WorkloadId id, Time now) {
  const Work* work = parts_->works.find(id);
  if (!work || !work->place || !work->place->place.ticket.fresh || work->since != kNever) return {};
  const Outlook outlook = parts_->timeline.outlook_for(id, now);
  const auto starts = [&](const Workload& variant) {
    const Work trial{variant, id};
    return Judge(parts_->scene, trial, outlook).foresee(Judge::Quota::Free).plan.has_value();
  };
  if (Lobby::blocked_by(*work->place) || starts(work->spec)) return {};
  std::vector<Remedy> found;
  for (const std::optional<Remedy>& remedy :
       {with_fewer_pods(work->spec, starts), with_wider_level(work->spec, parts_->forest, starts),
        with_time_limit(work->spec, outlook, starts), with_priority(*work, outlook)}) {
    if (remedy) found.push_back(*remedy);
  }
  return found;
}

std::optional<Refusal> Engine::lasting_obstacle(WorkloadId id, Time now) {
  const Work* work = parts_->works.find(id);
  if (work && work->obstacle) return *work->obstacle;
  return work && work->is_untouched ? refusal_on_empty_cluster(*work, now) : std::nullopt;
}

std::optional<Refusal> Engine::refusal_on_empty_cluster(const Work& work, Time now) {
  Evacuation evacuation(ledger_);
  evacuation.clear(evacuation.nodes());
  Refusal refusal;
  if (Judge(parts_->scene, work, {now}, &refusal).foresee(Judge::Quota::Potential).plan)
    return std::nullopt;
  return refusal;
}

// At the highest priority it finds its cheapest victims, and needs only to outrank those.
std::optional<Remedy> Engine::with_priority(const Work& work, const Outlook& outlook) const {
  Work trial{work.spec, work.id};
  const bool is_queued = static_cast<bool>(work.spec.enrolment);
  const auto victims_at = [&](int32_t priority) {
    trial.spec.priority = priority;
    if (!is_queued) trial.spec.pod_priority = priority;
    const std::optional<Plan> plan = Judge(parts_->scene, trial, outlook).weigh().plan;
    return plan ? plan->preemption.victims : decltype(Preemption::victims){};
  };
  int32_t highest = work.spec.priority;
  for (const auto& [id, cause] : victims_at(INT32_MAX)) {
    const Workload& victim = parts_->works.find(id)->spec;
    highest = std::max(highest, is_queued ? victim.priority : victim.pod_priority);
  }
  if (highest == INT32_MAX || !victims_at(work.spec.priority).empty()) return std::nullopt;
  const size_t victims = victims_at(highest + 1).size();
  if (victims == 0) return std::nullopt;
  return Remedy{.kind = Remedy::Kind::Priority, .amount = highest + 1, .victims = victims};
}

}  // namespace muster::engine
