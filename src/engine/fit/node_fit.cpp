#include "engine/fit/node_fit.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Kind = Obstacle::Kind;

Kind kind_of(const Taint& taint) {
  if (taint.key == kCordonTaint) return Kind::Cordoned;
  if (taint.key == kNotReadyTaint || taint.key == kUnreachableTaint) return Kind::NotReady;
  return Kind::Tainted;
}

}  // namespace

bool NodeFit::eligible(const NodeRules& rules, const Node& node) {
  return !rules.barring_taint(node) && rules.selects(node) && rules.reaches_volumes(node);
}

int32_t NodeFit::copies(NodeId node) const {
  const int32_t copies = ledger_->columns().copies(demands_, node);
  if (copies == 0 || shape_->exclusives.empty()) return copies;
  if (taken_exclusive(node)) return 0;
  return std::ranges::all_of(shape_->exclusives, &Exclusive::shared) ? copies : 1;
}

bool NodeFit::fits(NodeId node) const {
  return copies(node) > 0 && ledger_->exists(node) &&
         eligible(shape_->node_rules, ledger_->node(node));
}

std::optional<Obstacle> NodeFit::obstacle(NodeId node) const {
  const NodeRules& rules = shape_->node_rules;
  const Node& spec = ledger_->node(node);
  if (!rules.selects(spec)) return Obstacle{Kind::Unselected};
  if (const Taint* taint = rules.barring_taint(spec)) return Obstacle{kind_of(*taint)};
  if (!rules.reaches_volumes(spec)) return Obstacle{Kind::VolumeOutOfReach};
  if (std::optional<Obstacle> short_of = shortage(node)) return short_of;
  if (const Exclusive* taken = taken_exclusive(node)) {
    return Obstacle{Kind::ExclusiveTaken, taken->name};
  }
  return std::nullopt;
}

const Exclusive* NodeFit::taken_exclusive(NodeId node) const {
  for (const Exclusive& wanted : shape_->exclusives) {
    for (const SlotId slot : ledger_->slots_on(node)) {
      const auto conflicts = [&](const Exclusive& held) { return held.conflicts_with(wanted); };
      if (std::ranges::any_of(ledger_->slot(slot).shape().exclusives, conflicts)) return &wanted;
    }
  }
  return nullptr;
}

std::optional<Obstacle> NodeFit::shortage(NodeId node) const {
  std::optional<Obstacle> worst;
  const auto* demand = demands_.begin();
  for (const auto& [resource, amount] : shape_->requests) {
    if (ledger_->columns().free(*demand++, node) >= amount) continue;
    Obstacle found{Kind::Short, resource};
    if (ledger_->node(node).allocatable[resource] < amount) {
      found.kind = Kind::TooSmall;
    } else if (is_accelerator(resource) || resource == kPods) {
      found = {Kind::Full};
    }
    if (!worst || found < *worst) worst = std::move(found);
  }
  return worst;
}

}  // namespace muster::engine
