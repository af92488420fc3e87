// How the engine counts on nodes that are not there yet, and does without those that are.
#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

void Engine::set_node_groups(NodeGroups node_groups) {
  if (node_groups == node_groups_) return;
  node_groups_ = std::move(node_groups);
  wants_shopping_ = supply_changed_ = true;
}

void Engine::set_provisioning_requests(std::map<WorkloadId, bool> requests, bool lists_wants) {
  wants_shopping_ |= requests != requests_ || lists_wants != lists_wants_;
  requests_ = std::move(requests);
  lists_wants_ = lists_wants;
}

Time Engine::shopping_due(Time now) const {
  const bool has_market = !node_groups_.groups.empty() || lists_wants();
  const bool is_due =
      (wants_shopping_ || scale_up_plan_.next_deadline <= now) && !brake_.pauses().scaling;
  return is_due && (has_market || !scale_up_plan_.statuses.empty())
             ? shopping_allowance_.next_available(now)
             : kNever;
}

// A node that has just come must be kept for its gang before anybody else is offered it.
void Engine::renew_purchases(Time now) {
  if (scale_up_plan_.reservations.empty()) return;
  const ScaleUpInput scale_up_input{node_groups_, parts_->forest.topologies(), requests_,
                                    lists_wants(), true};
  keep_purchases(plan_scale_up(parts_->scheduling_context, parts_->scheduling_queue,
                               parts_->reservations.all(), scale_up_input, now)
                     .reservations);
}

void Engine::go_shopping(Time now, Decisions& decisions) {
  const ScaleUpInput scale_up_input{node_groups_, parts_->forest.topologies(), requests_,
                                    lists_wants()};
  scale_up_plan_ = plan_scale_up(parts_->scheduling_context, parts_->scheduling_queue,
                                 parts_->reservations.all(), scale_up_input, now);
  shopping_allowance_.spend(scale_up_plan_.steps, now);
  keep_purchases(scale_up_plan_.reservations);
  decisions.has_scale_up_plan = true;
}

void Engine::keep_purchases(std::vector<Reservation> purchases) {
  const Reservations::Changes changes = parts_->reservations.set_scale_ups(std::move(purchases));
  wants_offer_ |= changes.freed_capacity && holds_back_;
  for (const auto* ids : {&changes.made, &changes.dropped}) {
    for (const WorkloadId id : *ids) schedule_review(id);
  }
}

const ScaleUpStatus* Engine::scale_up_status(WorkloadId id) const {
  const auto known = scale_up_plan_.statuses.find(id);
  if (known == scale_up_plan_.statuses.end()) return nullptr;
  return known->second.kind == ScaleUpStatus::Kind::NoGroup && node_groups_.groups.empty()
             ? nullptr
             : &known->second;
}

std::vector<RemovableNode> Engine::removable_nodes(std::span<const ScaleDownCandidates> surpluses,
                                                   MayMove may_move) {
  NodeSet needed = scale_up_plan_.needed;
  for (const Reservation& reservation : parts_->reservations.all()) {
    for (const ReservedSlot& reserved_slot : reservation.slots) needed.insert(reserved_slot.node);
  }
  return plan_scale_down(parts_->scheduling_context, topology(), surpluses, needed, may_move);
}

}  // namespace muster::engine
