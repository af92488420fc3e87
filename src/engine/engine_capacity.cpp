// How the engine counts on nodes that are not there yet, and does without those that are.
#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

void Engine::set_supply(Supply supply) {
  if (supply == supply_) return;
  supply_ = std::move(supply);
  wants_shopping_ = supply_changed_ = true;
}

void Engine::set_requests(std::map<WorkloadId, bool> requests, bool lists_wants) {
  wants_shopping_ |= requests != requests_ || lists_wants != lists_wants_;
  requests_ = std::move(requests);
  lists_wants_ = lists_wants;
}

Time Engine::shopping_due(Time now) const {
  const bool has_market = !supply_.groups.empty() || lists_wants();
  const bool is_due = (wants_shopping_ || shopping_.wake <= now) && !brake_.pauses().scaling;
  return is_due && (has_market || !shopping_.prospects.empty()) ? shopping_allowance_.from(now)
                                                                : kNever;
}

// A node that has just come must be kept for its gang before anybody else is offered it.
void Engine::renew_purchases(Time now) {
  if (shopping_.reservations.empty()) return;
  const Market market{supply_, parts_->forest.topologies(), requests_, lists_wants(), true};
  keep_purchases(shop(parts_->scene, parts_->lobby, parts_->timeline.reservations(), market, now)
                     .reservations);
}

void Engine::go_shopping(Time now, Decisions& decisions) {
  const Market market{supply_, parts_->forest.topologies(), requests_, lists_wants()};
  shopping_ = shop(parts_->scene, parts_->lobby, parts_->timeline.reservations(), market, now);
  shopping_allowance_.spend(shopping_.steps, now);
  keep_purchases(shopping_.reservations);
  decisions.has_shopped = true;
}

void Engine::keep_purchases(std::vector<Reservation> purchases) {
  const Timeline::Changes changes = parts_->timeline.set_purchases(std::move(purchases));
  wants_offer_ |= changes.eased && holds_back_;
  for (const auto* ids : {&changes.made, &changes.dropped}) {
    for (const WorkloadId id : *ids) schedule_review(id);
  }
}

const Prospect* Engine::prospect(WorkloadId id) const {
  const auto known = shopping_.prospects.find(id);
  if (known == shopping_.prospects.end()) return nullptr;
  return known->second.kind == Prospect::Kind::NoGroup && supply_.groups.empty() ? nullptr
                                                                                 : &known->second;
}

std::vector<Vacancy> Engine::vacancies(std::span<const Surplus> surpluses, MayMove may_move) {
  NodeSet needed = shopping_.needed;
  for (const Reservation& reservation : parts_->timeline.reservations()) {
    for (const Berth& berth : reservation.berths) needed.insert(berth.node);
  }
  return plan_vacancies(parts_->scene, topology(), surpluses, needed, may_move);
}

}  // namespace muster::engine
