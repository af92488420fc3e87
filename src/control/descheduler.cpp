#include "control/descheduler.h"

#include <algorithm>

#include <fmt/format.h>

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

// A framework takes the loss of a pod for a failure.
bool bears_loss(const assembly::Assembly& assembly, size_t pods) {
  if (assembly.job) return std::cmp_greater_equal(assembly.job->retries_left, pods);
  return !assembly.suspendable();
}

}  // namespace

void Descheduler::observe(const assembly::Changes& changes, Time now) {
  for (const PodId id : settings_.force_delete_after ? changes.pods : std::vector<PodId>()) {
    const PodRecord* record = cache_.pod(id);
    if (record && record->steered && record->pod.bound() && record->pod.metadata.deleting)
      leaving_.set_by(id,
                      now + record->pod.spec.common->grace_period + *settings_.force_delete_after);
  }
  const bool has_changed = std::exchange(gains_, engine_.gains()) != engine_.gains() ||
                           !changes.touched.empty() || !changes.telemetry.reviewed.empty() ||
                           now >= last_look_ + kLongestBetweenLooks;
  if (has_changed && has_grounds())
    next_look_ = std::min(next_look_, std::max(now, last_look_ + kBetweenLooks));
}

bool Descheduler::has_grounds() const {
  return !cache_.health().doomed().empty() || !cache_.health().draining().empty() ||
         std::ranges::any_of(cache_.telemetry().policies(),
                             [](const auto& entry) { return !entry.second.condemned().empty(); });
}

// Nobody would make a pod again that has no owner.
std::map<WorkloadId, Descheduler::Move> Descheduler::list_moves() const {
  std::map<WorkloadId, Move> moves;
  const engine::Ledger& ledger = engine_.ledger();
  const auto add = [&](const std::string& name, const std::string& cause, bool is_urgent,
                       const auto& concerns) {
    const engine::NodeId node = ledger.find_node(name);
    for (const engine::SlotId id : ledger.slots_on(node)) {
      const engine::Slot& slot = ledger.slot(id);
      const PodRecord* record = cache_.pod(slot.pod);
      if (!record || !record->steered || !record->running() || !record->pod.owner || slot.leaving ||
          slot.permanent || !concerns(slot, ledger.node(node)))
        continue;
      Move& move =
          moves.try_emplace(record->assembly->id, Move{{}, cause, is_urgent}).first->second;
      if (std::ranges::count(move.pods, slot.pod) == 0) move.pods.push_back(slot.pod);
    }
  };
  for (const std::string& node : cache_.health().doomed()) {
    add(node, node + " is about to be taken back", true,
        [](const engine::Slot& slot, const Node& spec) {
          return slot.shape().node_rules.barring_taint(spec) != nullptr;
        });
  }
  for (const auto& [key, watch] : cache_.telemetry().policies()) {
    const auto heeds = [&advice = key](const engine::Slot& slot, const Node& /*node*/) {
      return std::ranges::count(slot.shape().node_rules.advice, advice) > 0;
    };
    for (const auto& [node, cause] : watch.condemned()) add(node, cause, false, heeds);
  }
  for (const std::string& node : cache_.health().draining())
    add(node, fmt::format("its card on {} is being drained", node), false, is_on_draining_card);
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
  if (bears_loss(assembly, move.pods.size()) && engine_.can_move(assembly.id, move.pods)) {
    const Amount toll = engine_.accelerators_of(move.pods);
    if (!brake.lets_evict(toll)) return false;
    engine_.count_eviction(toll, now);
    const std::string message = fmt::format(
        "had {} moved, as {}", views::counted(std::ssize(move.pods), "pod"), move.cause);
    for (const PodId pod : move.pods)
      writes_.push_back({Evict{cache_.pod(pod)->pod.metadata, "MovedByScheduler",
                               assembly.identity->key() + ' ' + message},
                         assembly.id, pod});
    announcer_.warn(assembly, "Moved", message);
    return true;
  }
  if (!brake.lets_evict(engine_.accelerators_of(assembly.id)) || !engine_.can_move(assembly.id, {}))
    return false;
  engine_.move_whole(assembly.id, move.cause);
  wants_turn_ = true;
  return true;
}

std::optional<Write> Descheduler::erase_if_stuck(PodId id, Time now) {
  const PodRecord* record = cache_.pod(id);
  const Node* node = engine_.node_of(id);
  if (!record || !node) return std::nullopt;
  leaving_.set(id, now + kLongestBetweenLooks);
  if (std::ranges::count(node->taints, kUnreachableTaint, &Taint::key) == 0) return std::nullopt;
  return Write{Manage{record->pod.metadata, Manage::Verb::Erase, "v1", "pods"}};
}

std::optional<Write> Descheduler::next(Time now) {
  while (const std::optional<PodId> pod = leaving_.take_due(now)) {
    if (std::optional<Write> write = erase_if_stuck(*pod, now)) return write;
  }
  if (writes_.empty() && next_look_ <= now) look(now);
  return take_first(writes_);
}

Time Descheduler::wake() const {
  return writes_.empty() ? std::min(next_look_, leaving_.wake()) : kAtOnce;
}

}  // namespace muster::control
