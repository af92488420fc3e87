#include "control/scaling/shrinker.h"

#include <algorithm>

#include <fmt/format.h>

#include "control/scaling/drainability.h"
#include "views/words.h"

namespace muster::control::scaling {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBetweenPlans = 10s;
constexpr Duration kTimeForLastBinds = 5s;
constexpr Duration kBetweenTries = 5s;
constexpr Duration kLongestDrain = 15min;

}  // namespace

void Shrinker::plan_soon(Time now) {
  const Duration pause = std::min(kBetweenPlans, context_.settings.idle_time);
  plan_at_ = std::min(plan_at_, std::max(now, planned_ + pause));
}

void Shrinker::stir(Time now) {
  plan_soon(now);
  drain_at_ = now;
  next_checkpoint_ = kNever;
}

void Shrinker::follow(Time now) {
  const uint64_t changes = context_.engine.ledger().changes();
  if (std::exchange(ledger_changes_, changes) == changes) return;
  plan_soon(now);
  if (!drains_.empty()) drain_at_ = std::min(drain_at_, now + 1s);
}

std::optional<Write> Shrinker::next(Time now) {
  if (plan_at_ <= now) plan(now);
  if (drain_at_ <= now && writes_.empty()) drain_all(now);
  return take_first(writes_);
}

void Shrinker::plan(Time now) {
  planned_ = now;
  plan_at_ = kNever;
  if (context_.engine.brake().pauses().scaling) return unneeded_since_.clear();
  std::vector<engine::Surplus> surpluses;
  std::vector<Duration> idle_times;
  for (const auto& [key, group] : groups_) {
    const auto& options = group.object().options;
    engine::Surplus surplus{{},
                            group.surplus(),
                            options.least_use.value_or(context_.settings.least_use),
                            options.least_gpu_use.value_or(context_.settings.least_use)};
    for (const auto& [node, instance] : group.members()) {
      const bool is_leaving = drains_.contains(node);
      surplus.most -= static_cast<int>(is_leaving);
      if (!is_leaving && !instance.is_fixed && !context_.cache.fleet().node(node)->markers.is_kept)
        surplus.nodes.push_back(node);
    }
    surpluses.push_back(std::move(surplus));
    idle_times.push_back(options.idle_time.value_or(context_.settings.idle_time));
  }
  // The pods of one round must have found their room before the next counts on any.
  const bool is_moving =
      std::ranges::any_of(drains_, [](const auto& one) { return !one.second.pods.empty(); });
  const std::map<std::string, Time> before = std::exchange(unneeded_since_, {});
  Drainability drainability(context_, now);
  const auto may_move = [&](engine::NodeId node, std::span<const engine::Evictee> pods) {
    return drainability.allows(node, pods);
  };
  for (engine::Vacancy& vacancy : context_.engine.vacancies(surpluses, may_move)) {
    const Time since = before.contains(vacancy.node) ? before.at(vacancy.node) : now;
    const Time due = since + idle_times[vacancy.surplus];
    const Amount toll = context_.engine.thousandths_of(vacancy.pods);
    if (!vacancy.pods.empty() && !context_.engine.brake().lets_evict(toll)) continue;
    if (due <= now && (vacancy.pods.empty() || !is_moving)) {
      context_.engine.count_eviction(toll, now);
      drains_[vacancy.node] = {std::move(vacancy.pods), now + kLongestDrain};
      drain_at_ = now;
    } else {
      unneeded_since_[vacancy.node] = since;
      plan_at_ = std::min(plan_at_, due > now ? due : now + kBetweenPlans);
    }
  }
  plan_at_ = std::min(plan_at_, drainability.next_lapse());
  next_checkpoint_ = drainability.next_checkpoint();
  ledger_changes_ = context_.engine.ledger().changes();
}

void Shrinker::drain_all(Time now) {
  drain_at_ = kNever;
  std::map<std::string, Drain> before = std::exchange(drains_, {});
  for (auto& [key, group] : groups_) {
    std::vector<const GroupWatch::Member*> empty;
    for (const GroupWatch::Member& member : group.members()) {
      const assembly::Fleet::Member& node = *context_.cache.fleet().node(member.node);
      const auto known = before.find(member.node);
      const bool is_marked = node.markers.leaving_at.has_value();
      if (!is_marked && (known == before.end() || known->second.is_given_up)) continue;
      // A taint with no drain was set before a restart.
      Drain& drain = drains_[member.node] =
          known == before.end() ? Drain{.deadline = now + kLongestDrain} : std::move(known->second);
      if (advance(node, drain, now)) empty.push_back(&member);
    }
    if (!empty.empty()) release(group, std::move(empty), now);
  }
}

bool Shrinker::advance(const assembly::Fleet::Member& node, Drain& drain, Time now) {
  const engine::Ledger& ledger = context_.engine.ledger();
  const bool is_marked = node.markers.leaving_at.has_value();
  if (is_marked && drain.marked == kNever)
    drain = {std::move(drain.pods), drain.deadline, now, now, drain.is_given_up};
  std::vector<Write> evictions;
  bool is_empty = true;
  for (const engine::SlotId id : ledger.slots_on(ledger.find_node(node.metadata.name))) {
    const engine::Slot& slot = ledger.slot(id);
    is_empty &= slot.permanent;
    if (slot.permanent || slot.leaving) continue;
    const assembly::PodRecord* record = context_.cache.pod(slot.pod);
    drain.is_given_up |= !record || std::ranges::count(drain.pods, slot.pod) == 0 ||
                         record->pod.undisturbed_until() > now;
    if (record)
      evictions.push_back({Evict{record->pod.metadata, "EvictionByEvictionAPI",
                                 "was moved, as its node is removed", true, true}});
  }
  const Pauses& pauses = context_.engine.brake().pauses();
  drain.is_given_up |= drain.deadline <= now || node.markers.is_kept || pauses.scaling ||
                       (pauses.evictions && !evictions.empty());
  if (drain.is_given_up || !is_marked) {
    send(drain,
         drain.is_given_up == is_marked
             ? std::vector<Write>{{MarkNode{node.metadata, node.markers}}}
             : std::vector<Write>(),
         now);
    return false;
  }
  const Time settled = drain.marked + kTimeForLastBinds;
  drain_at_ = std::min(drain_at_, settled > now ? settled : drain.deadline);
  if (settled <= now && !evictions.empty()) send(drain, std::move(evictions), now);
  return settled <= now && is_empty;
}

// A write whose effect does not show is sent again.
void Shrinker::send(Drain& drain, std::vector<Write> writes, Time now) {
  if (drain.write_at <= now) {
    std::ranges::move(writes, std::back_inserter(writes_));
    drain.write_at = now + kBetweenTries;
  }
  drain_at_ = std::min(drain_at_, drain.write_at);
}

void Shrinker::release(GroupWatch& group, std::vector<const GroupWatch::Member*> empty, Time now) {
  drain_at_ = std::min(drain_at_, now + kBetweenTries);
  empty.resize(std::min<size_t>(empty.size(), std::max(0, group.surplus())));
  std::vector<dialects::Instance> leaving;
  for (const GroupWatch::Member* member : empty) {
    leaving.push_back(member->instance);
    leaving.back().node = member->node;
  }
  std::optional<Resize> resize = group.release(std::move(leaving), now);
  if (!resize) return;
  group.announce(
      false, "ScaleDown",
      fmt::format("gives back {} that no work needs", views::counted(std::ssize(empty), "node")));
  writes_.push_back({std::move(*resize)});
}

}  // namespace muster::control::scaling
