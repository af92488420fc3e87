#include "engine/fit/node_fit.h"

#include <algorithm>

namespace muster::engine {
namespace {

Obstacle obstacle_in(const Taint& taint) {
  using enum Obstacle::Kind;
  if (taint.key == kCordonTaint) return {Cordoned};
  if (taint.key == kSetAsideTaint) return {Vetoed, "set aside after failing pods at their start"};
  if (taint.key == kUnhealthyTaint) return {Vetoed, "ruled out by the condition " + taint.value};
  return {taint.says_not_ready() ? NotReady : Tainted};
}

}  // namespace

bool NodeFit::eligible(const NodeRules& rules, const Node& node) {
  return !rules.untolerated_taint(node) && rules.selects(node) && rules.reaches_volumes(node);
}

bool NodeFit::has_devices_for(const Node& node, const DeviceRequest& request) {
  const DeviceUse idle;
  return request.empty() ||
         (node.devices && device_copies({*node.devices, idle, kMaxAmount}, request, 1) > 0);
}

int32_t NodeFit::copies(NodeId node) const {
  int32_t copies = ledger_->free_resources().copies(demands_, node);
  if (copies > 0 && ledger_->veto_reason(shape_->node_rules, node)) return 0;
  if (copies > 0 && !shape_->shared_claims.empty()) copies = room_beside_claims(node, copies);
  if (copies > 0 && !shape_->devices.empty()) copies = device_room(node, copies);
  if (copies == 0 || shape_->exclusive_resources.empty()) return copies;
  if (taken_exclusive(node)) return 0;
  return std::ranges::all_of(shape_->exclusive_resources, &ExclusiveResource::shared) ? copies : 1;
}

// A shared claim's resources may have been promised to other work. One more pod of the claim must
// not keep them in use.
bool NodeFit::is_claim_overdrawn(NodeId node) const {
  return std::ranges::any_of(shape_->shared_claims, [&](const SharedClaim& claim) {
    return std::ranges::any_of(claim.requests, [&](const Resources::Entry& request) {
      return ledger_->free_resources().free(request.name, node) < 0;
    });
  });
}

int32_t NodeFit::room_beside_claims(NodeId node, int32_t most) const {
  if (is_claim_overdrawn(node)) return 0;
  Amount copies = most;
  for (const auto& [resource, amount] : ledger_->shared_requests(node, *shape_)) {
    const Amount left = ledger_->free_resources().free(resource, node) - amount;
    if (left < 0) return 0;
    if (const Amount own = shape_->requests[resource]; own > 0)
      copies = std::min(copies, left / own);
  }
  return static_cast<int32_t>(copies);
}

bool NodeFit::lacks_devices(NodeId node) const {
  const int32_t fitting = copies(node);
  return !shape_->devices.empty() && device_room(node, fitting + 1) <= fitting;
}

int32_t NodeFit::device_room(NodeId node, int32_t most) const {
  if (!ledger_->node(node).devices) return 0;
  return device_copies(ledger_->devices(node, *shape_), shape_->devices, most);
}

bool NodeFit::fits(NodeId node) const {
  return copies(node) > 0 && ledger_->exists(node) &&
         eligible(shape_->node_rules, ledger_->node(node));
}

std::optional<Obstacle> NodeFit::obstacle(NodeId node) const {
  const NodeRules& rules = shape_->node_rules;
  const Node& spec = ledger_->node(node);
  if (!rules.selects(spec)) return Obstacle{Obstacle::Kind::Unselected};
  if (const Taint* taint = rules.untolerated_taint(spec)) return obstacle_in(*taint);
  if (const std::string* reason = ledger_->veto_reason(rules, node))
    return Obstacle{Obstacle::Kind::Vetoed, *reason};
  if (!rules.reaches_volumes(spec)) return Obstacle{Obstacle::Kind::VolumeOutOfReach};
  if (std::optional<Obstacle> short_of = shortage(node)) return short_of;
  if (is_claim_overdrawn(node)) return Obstacle{Obstacle::Kind::Full};
  if (!shape_->devices.empty() && device_room(node, 1) == 0) {
    return has_devices_for(spec, shape_->devices)
               ? Obstacle{Obstacle::Kind::Full}
               : Obstacle{Obstacle::Kind::NoDevice, shape_->devices.description};
  }
  if (const ExclusiveResource* taken = taken_exclusive(node)) {
    return Obstacle{Obstacle::Kind::ExclusiveTaken, taken->name};
  }
  return std::nullopt;
}

const ExclusiveResource* NodeFit::taken_exclusive(NodeId node) const {
  for (const ExclusiveResource& wanted : shape_->exclusive_resources) {
    for (const SlotId slot : ledger_->slots_on(node)) {
      const auto conflicts = [&](const ExclusiveResource& held) {
        return held.conflicts_with(wanted);
      };
      if (std::ranges::any_of(ledger_->slot(slot).shape().exclusive_resources, conflicts))
        return &wanted;
    }
  }
  return nullptr;
}

std::optional<Obstacle> NodeFit::shortage(NodeId node) const {
  std::optional<Obstacle> worst;
  Resources requests = shape_->requests;
  requests.add(ledger_->shared_requests(node, *shape_));
  for (const auto& [resource, amount] : requests) {
    if (ledger_->free_resources().free(resource, node) >= amount) continue;
    Obstacle found{Obstacle::Kind::Insufficient, resource};
    if (ledger_->node(node).allocatable[resource] < amount) {
      found.kind = Obstacle::Kind::TooSmall;
    } else if (is_accelerator(resource) || resource == kPods) {
      found = {Obstacle::Kind::Full};
    }
    if (!worst || found < *worst) worst = std::move(found);
  }
  return worst;
}

}  // namespace muster::engine
