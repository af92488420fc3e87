#include "control/descheduler.h"

#include <algorithm>

#include <fmt/format.h>

#include "control/recovery/untracker.h"
#include "views/words.h"

namespace muster::control {
namespace {

using assembly::PodRecord;

constexpr Duration kBetweenLooks = std::chrono::seconds(1);
// A disruption budget may loosen with no other sign.
constexpr Duration kLongestBetweenLooks = std::chrono::seconds(30);
constexpr Duration kTimeToShow = std::chrono::seconds(30);

bool is_on_draining_card(const engine::Slot& slot, const Node& node) {
  return slot.grants && std::ranges::any_of(node.devices->all, [&](const Device& card) {
           return card.is_draining &&
                  std::ranges::count(*slot.grants, card.name, &Grant::device) > 0;
         });
}

// Which cards a pod has, only its kubelet knows. But one that has more than are healthy has a bad
// one.
bool has_more_than_offered(const engine::Slot& slot, const Node& node) {
  return std::ranges::any_of(slot.shape().requests, [&](const Resources::Entry& asked) {
    const Amount offered = node.allocatable[asked.name];
    return is_accelerator(asked.name) && offered > 0 && asked.amount > offered;
  });
}

bool is_unwelcome(const engine::Slot& slot, const Node& node) {
  return node.awaits_maintenance || slot.shape().node_rules.barring_taint(node) != nullptr;
}

// A framework takes the loss of a pod for a failure.
bool bears_loss(const assembly::Assembly& assembly, size_t pods) {
  if (const dialects::Job* job = assembly.job.get())
    return !job->on_failure.counts_disruptions() ||
           std::cmp_greater_equal(job->retries_left(), pods);
  return !assembly.suspendable();
}

}  // namespace

void Descheduler::observe(const assembly::Changes& changes, Time now) {
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    on_unhealthy_devices_.erase(id);
    if (record && record->running() && record->pod.has_unhealthy_device)
      on_unhealthy_devices_.insert(id);
  }
  const bool has_changed = std::exchange(gains_, engine_.gains()) != engine_.gains() ||
                           !changes.touched.empty() || !changes.telemetry.reviewed.empty() ||
                           now >= last_look_ + kLongestBetweenLooks;
  if (has_changed && has_grounds())
    next_look_ = std::min(next_look_, std::max(now, last_look_ + kBetweenLooks));
}

bool Descheduler::has_grounds() const {
  const assembly::NodeHealth& health = cache_.health();
  return !health.notices().empty() || !health.draining().empty() || !health.degraded().empty() ||
         !on_unhealthy_devices_.empty() ||
         std::ranges::any_of(cache_.telemetry().policies(),
                             [](const auto& entry) { return !entry.second.condemned().empty(); });
}

// Returns null if it stays. Nobody would make a pod again that has no owner.
Descheduler::Move* Descheduler::add_pod(Moves& moves, PodId pod, const Move& why) const {
  const PodRecord* record = cache_.pod(pod);
  if (!record || !record->steered || !record->running() || !record->pod.owner ||
      record->pod.permanent() || engine_.eviction(record->assembly->id))
    return nullptr;
  if (!why.is_urgent && record->pod.undisturbed_until() > last_look_) return nullptr;
  Move& move = moves.try_emplace(record->assembly->id, why).first->second;
  if (std::ranges::count(move.pods, pod) == 0) move.pods.push_back(pod);
  move.is_urgent |= why.is_urgent;
  return &move;
}

void Descheduler::add_node(Moves& moves, const std::string& node, const Move& why,
                           Concerns concerns) const {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    if (concerns(ledger.slot(slot), ledger.node(id))) add_pod(moves, ledger.slot(slot).pod, why);
  }
}

void Descheduler::add_device_moves(Moves& moves) const {
  for (const PodId id : on_unhealthy_devices_) {
    const dialects::Pod& pod = cache_.pod(id)->pod;
    Move* move = add_pod(moves, id, {{}, "its device on " + pod.spec.node + " is unhealthy", true});
    // A driver goes on offering such a device, which a plugin does not.
    if (move && engine_.grants_of(id)) move->shunned_nodes.push_back(pod.spec.node);
  }
  for (const std::string& node : cache_.health().degraded())
    add_node(moves, node, {{}, "its device on " + node + " is unhealthy", true},
             has_more_than_offered);
  for (const std::string& node : cache_.health().draining())
    add_node(moves, node, {{}, "its card on " + node + " is being drained"}, is_on_draining_card);
}

Descheduler::Moves Descheduler::list_moves() const {
  Moves moves;
  for (const auto& [node, notice] : cache_.health().notices())
    add_node(moves, node, {{}, notice.cause, notice.is_urgent}, is_unwelcome);
  for (const auto& [key, watch] : cache_.telemetry().policies()) {
    const auto heeds = [&advice = key](const engine::Slot& slot, const Node& /*node*/) {
      return std::ranges::count(slot.shape().node_rules.advice, advice) > 0;
    };
    for (const auto& [node, cause] : watch.condemned()) add_node(moves, node, {{}, cause}, heeds);
  }
  add_device_moves(moves);
  return moves;
}

// One move at a time, so that two never count on the same room.
void Descheduler::look(Time now) {
  next_look_ = kNever;
  last_look_ = now;
  while (moving_.take_due(now)) {
  }
  for (const auto& [id, move] : list_moves()) {
    const Time allowed =
        std::max(move.is_urgent ? now : last_move_ + settings_.telemetry.move_interval,
                 moving_.due(id) == kNever ? now : moving_.due(id));
    if (allowed > now) {
      next_look_ = std::min(next_look_, allowed);
    } else if (carry_out(*cache_.assembly(id), move, now)) {
      moving_.set(id, now + kTimeToShow);
      last_move_ = now;
      next_look_ = now + kBetweenLooks;
      return;
    }
  }
}

bool Descheduler::carry_out(const assembly::Assembly& assembly, const Move& move, Time now) {
  const Workload* workload = engine_.workload(assembly.id);
  if (!workload || (!workload->evictable && !move.is_urgent)) return false;
  const engine::Brake& brake = engine_.brake();
  if (bears_loss(assembly, move.pods.size()) &&
      engine_.can_move(assembly.id, {move.pods, move.shunned_nodes, move.is_urgent})) {
    const Amount toll = engine_.thousandths_of(move.pods);
    if (!brake.lets_evict(toll)) return false;
    engine_.count_eviction(toll, now);
    const std::string message = fmt::format(
        "had {} moved, as {}", views::counted(std::ssize(move.pods), "pod"), move.cause);
    for (const PodId id : move.pods) {
      writes_.push_back(recovery::replacement_of(*cache_.pod(id), dialects::kMovedReason,
                                                 assembly.identity->key() + ' ' + message, cache_));
    }
    announcer_.warn(assembly, "Moved", message);
    return true;
  }
  if (!brake.lets_evict(engine_.thousandths_of(assembly.id)) ||
      !engine_.can_move(assembly.id, {{}, move.shunned_nodes, move.is_urgent}))
    return false;
  engine_.order_eviction(assembly.id, {Eviction::Cause::SickNode, move.cause});
  return true;
}

std::optional<Write> Descheduler::next(Time now) {
  if (writes_.empty() && next_look_ <= now) look(now);
  return take_first(writes_);
}

Time Descheduler::wake() const { return writes_.empty() ? next_look_ : kAtOnce; }

}  // namespace muster::control
