#include "scheduler/controllers/autoscaling/scale_down_guard.h"

#include <algorithm>
#include <set>

namespace muster::controllers::autoscaling {
namespace {

// A reservation may move at every decision, and an autoscaler waits for minutes.
constexpr Duration kBetweenKeepings = std::chrono::seconds(10);

}  // namespace

void ScaleDownGuard::on_decisions(const engine::Decisions& /*decisions*/, Time now) {
  if (!context_.engine.reservations().empty() ||
      !context_.cache.scaling_objects().kept_nodes().empty())
    look_at_ = std::min(look_at_, std::max(now, looked_ + kBetweenKeepings));
}

std::optional<Write> ScaleDownGuard::next_write(Time now) {
  if (writes_.empty() && look_at_ <= now) {
    looked_ = now;
    look_at_ = kNever;
    const cache::ScalingObjects& scaling_objects = context_.cache.scaling_objects();
    std::set<std::string> reserved;
    for (const engine::Reservation& reservation : context_.engine.reservations()) {
      for (const engine::ReservedSlot& reserved_slot : reservation.slots)
        reserved.insert(context_.engine.ledger().node(reserved_slot.node).name);
    }
    for (const std::string& name : reserved) {
      const auto* node = scaling_objects.node(name);
      if (node && !std::ranges::all_of(node->markers.guards,
                                       &dialects::ScaleDownAnnotation::State::is_stated))
        writes_.push_back({node->metadata, true, node->markers});
    }
    for (const std::string& name : scaling_objects.kept_nodes()) {
      const auto* node = scaling_objects.node(name);
      if (!reserved.contains(name)) writes_.push_back({node->metadata, false, node->markers});
    }
  }
  if (writes_.empty()) return std::nullopt;
  Write write{std::move(writes_.back())};
  writes_.pop_back();
  return write;
}

}  // namespace muster::controllers::autoscaling
