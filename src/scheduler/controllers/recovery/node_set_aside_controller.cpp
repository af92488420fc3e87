#include "scheduler/controllers/recovery/node_set_aside_controller.h"

#include <fmt/format.h>

namespace muster::controllers::recovery {
namespace {

constexpr Duration kTimeAside = std::chrono::minutes(30);
constexpr Duration kPauseBetweenMarks = std::chrono::seconds(5);

}  // namespace

void NodeSetAsideController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const std::string& node : changes.nodes_to_set_aside)
    writes_.push_back({{.name = node}, std::chrono::ceil<std::chrono::seconds>(now + kTimeAside)});
  const std::set<std::string>& expired = cache_.node_health().set_aside_expired();
  for (const std::string& node : expired) {
    if (!expired_.contains(node)) writes_.push_back({{.name = node}});
  }
  expired_ = expired;
}

// A standby collects writes too and may become the leader much later, so stale ones are dropped.
std::optional<Write> NodeSetAsideController::next_write(Time now) {
  std::erase_if(writes_, [&](const dialects::SetNodeAside& one) {
    return one.until ? one.until <= now : !expired_.contains(one.object.name);
  });
  return now < paused_until_ ? std::nullopt : pop_write(writes_);
}

void NodeSetAsideController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  const auto& mark = std::get<dialects::SetNodeAside>(write.action);
  if (outcome.kind == Throttled || outcome.kind == Unknown) {
    writes_.push_back(mark);
    paused_until_ = now + kPauseBetweenMarks;
  }
  if (outcome.kind != Done || !mark.until) return;
  const std::string& node = mark.object.name;
  event_recorder_.add(
      {.object = {.name = node, .uid = node},  // as in a kubelet's events

       .kind = "Node",
       .api_version = "v1",
       .workload = node,
       .warning = true,
       .reason = "SetAside",
       .note = fmt::format("gets no work until {}, as sound pods of three workloads "
                           "failed on it; `muster resume node/{}` brings it back",
                           format_time(*mark.until), node)});
}

}  // namespace muster::controllers::recovery
