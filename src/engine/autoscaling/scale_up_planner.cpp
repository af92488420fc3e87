#include "engine/autoscaling/scale_up_planner.h"

#include <algorithm>
#include <utility>

namespace muster::engine {
namespace {

// As long as Cluster Autoscaler waits between two scans.
constexpr Duration kLongestDelayOfNewDemand = std::chrono::seconds(10);

}  // namespace

void ScaleUpPlanner::set_node_groups(NodeGroups node_groups) {
  if (node_groups == node_groups_) return;
  node_groups_ = std::move(node_groups);
  can_grow_ = std::ranges::any_of(node_groups_.groups,
                                  [](const NodeGroup& group) { return group.max_increase > 0; });
  is_dirty_ = node_groups_changed_ = true;
}

void ScaleUpPlanner::set_provisioning_requests(std::map<WorkloadId, bool> requests,
                                               bool lists_unmet_demands) {
  is_dirty_ |= requests != provisioning_requests_ || lists_unmet_demands != lists_unmet_demands_;
  provisioning_requests_ = std::move(requests);
  lists_unmet_demands_ = lists_unmet_demands;
}

Time ScaleUpPlanner::next_deadline(Time now) const {
  const bool has_source = !node_groups_.groups.empty() || lists_unmet_demands();
  const bool is_due = (is_dirty_ || plan_.next_deadline <= now) && !context_.brake.pauses().scaling;
  if (!is_due || (!has_source && plan_.statuses.empty())) return kNever;
  Time due = budget_.next_available(now);
  if (has_new_demand_ && (can_grow_ || lists_unmet_demands()))
    due = std::min(due, std::max(now, planned_at_ + kLongestDelayOfNewDemand));
  return rate_limiter_.next_available(due);
}

void ScaleUpPlanner::replan(Time now) {
  plan_ = simulate(input(), now);
  planned_at_ = now;
  rate_limiter_.spend(plan_.steps, now);
  budget_.spend(plan_.steps, now);
  reserve(plan_.reservations);
}

void ScaleUpPlanner::renew_reservations(bool cluster_changed, Time now) {
  const bool has_changed = std::exchange(node_groups_changed_, false) || cluster_changed;
  if (!has_changed || plan_.reservations.empty()) return;
  ScaleUpInput renewal = input();
  renewal.only_renews = true;
  reserve(simulate(renewal, now).reservations);
}

ScaleUpInput ScaleUpPlanner::input() const {
  return {node_groups_, topologies_.topologies(), provisioning_requests_, lists_unmet_demands()};
}

ScaleUpPlan ScaleUpPlanner::simulate(const ScaleUpInput& input, Time now) const {
  return plan_scale_up(context_, queue_, reservations_.all(), input, now);
}

void ScaleUpPlanner::reserve(std::vector<Reservation> reservations) {
  const Reservations::Changes changes = reservations_.set_scale_ups(std::move(reservations));
  if (changes.freed_capacity) requeuer_.on_reservation_released();
  for (const auto* ids : {&changes.made, &changes.dropped}) {
    for (const WorkloadId id : *ids) workloads_.mark_dirty(id);
  }
}

const ScaleUpStatus* ScaleUpPlanner::status_of(WorkloadId id) const {
  const auto known = plan_.statuses.find(id);
  if (known == plan_.statuses.end()) return nullptr;
  const bool is_moot =
      known->second.kind == ScaleUpStatus::Kind::NoGroup && node_groups_.groups.empty();
  return is_moot ? nullptr : &known->second;
}

bool ScaleUpPlanner::is_booting_for(WorkloadId id) const {
  const ScaleUpStatus* status = status_of(id);
  return status && status->kind == ScaleUpStatus::Kind::Booting;
}

// The nodes that other workloads need are booting already, so all that is added is for this one.
void ScaleUpPlanner::add_to_preview(WorkloadId id, Time now, Preview& preview) const {
  if (node_groups_.groups.empty()) return;
  ScaleUpInput own_groups = input();
  own_groups.lists_unmet_demands = false;
  const ScaleUpPlan plan = simulate(own_groups, now);
  for (const ScaleUp& scale_up : plan.scale_ups) {
    if (std::ranges::count(scale_up.workloads, id) > 0)
      preview.scale_ups.emplace_back(node_groups_.groups[scale_up.group].name, scale_up.nodes);
  }
  const auto status = plan.statuses.find(id);
  if (status != plan.statuses.end() && status->second.kind == ScaleUpStatus::Kind::Booting)
    preview.estimate = {StartEstimate::Basis::Booting, std::max(now, status->second.start)};
}

NodeSet ScaleUpPlanner::needed_nodes() const {
  NodeSet needed = plan_.needed;
  for (const Reservation& reservation : reservations_.all()) {
    for (const ReservedSlot& slot : reservation.slots) needed.insert(slot.node);
  }
  return needed;
}

}  // namespace muster::engine
