#include "control/scaling/keeper.h"

#include <algorithm>
#include <set>

namespace muster::control::scaling {
namespace {

// A reservation may move at every decision, and an autoscaler waits for minutes.
constexpr Duration kBetweenKeepings = std::chrono::seconds(10);

}  // namespace

void Keeper::follow(const engine::Decisions& /*decisions*/, Time now) {
  if (!context_.engine.reservations().empty() || !context_.cache.fleet().kept_nodes().empty())
    look_at_ = std::min(look_at_, std::max(now, looked_ + kBetweenKeepings));
}

std::optional<Write> Keeper::next(Time now) {
  if (writes_.empty() && look_at_ <= now) {
    looked_ = now;
    look_at_ = kNever;
    const assembly::Fleet& fleet = context_.cache.fleet();
    std::set<std::string> reserved;
    for (const engine::Reservation& reservation : context_.engine.reservations()) {
      for (const engine::Berth& berth : reservation.berths)
        reserved.insert(context_.engine.ledger().node(berth.node).name);
    }
    for (const std::string& name : reserved) {
      const auto* node = fleet.node(name);
      if (node &&
          !std::ranges::all_of(node->markers.guards, &dialects::NodeGuard::State::is_stated))
        writes_.push_back({node->metadata, true, node->markers});
    }
    for (const std::string& name : fleet.kept_nodes()) {
      const auto* node = fleet.node(name);
      if (!reserved.contains(name)) writes_.push_back({node->metadata, false, node->markers});
    }
  }
  if (writes_.empty()) return std::nullopt;
  Write write{std::move(writes_.back())};
  writes_.pop_back();
  return write;
}

}  // namespace muster::control::scaling
