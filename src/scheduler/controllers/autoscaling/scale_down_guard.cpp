#include "scheduler/controllers/autoscaling/scale_down_guard.h"

#include <algorithm>
#include <set>
#include <string>

namespace muster::controllers::autoscaling {

void ScaleDownGuard::on_decisions(const engine::Decisions& /*decisions*/, Time now) {
  if (!context_.engine.reservations().empty() ||
      !context_.cache.scaling_objects().kept_nodes().empty())
    sync_timer_.request(now);
}

std::optional<Write> ScaleDownGuard::next_write(Time now) {
  if (writes_.empty() && sync_timer_.take_due(now)) sync();
  return pop_write(writes_);
}

void ScaleDownGuard::sync() {
  const cache::ScalingObjects& objects = context_.cache.scaling_objects();
  std::set<std::string> reserved;
  for (const engine::Reservation& reservation : context_.engine.reservations()) {
    for (const engine::ReservedSlot& slot : reservation.slots)
      reserved.insert(context_.engine.ledger().node(slot.node).name);
  }
  for (const std::string& name : reserved) {
    const auto* node = objects.node(name);
    if (node && !std::ranges::all_of(node->markers.guards,
                                     &dialects::ScaleDownAnnotation::State::is_stated))
      writes_.push_front({node->metadata, true, node->markers});
  }
  for (const std::string& name : objects.kept_nodes()) {
    const auto* node = objects.node(name);
    if (!reserved.contains(name)) writes_.push_front({node->metadata, false, node->markers});
  }
}

}  // namespace muster::controllers::autoscaling
