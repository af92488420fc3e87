#include "scheduler/controllers/dry_run_controller.h"

#include <set>

#include <fmt/format.h>

#include "scheduler/status/messages.h"
#include "scheduler/status/placement.h"

namespace muster::controllers {
namespace {

std::vector<std::string> nodes_in_use(const cache::WorkloadEntry& entry) {
  std::vector<std::string> nodes;
  for (const auto& [id, record] : entry.pods) {
    if (record->running()) nodes.push_back(record->pod.spec.node);
  }
  return nodes;
}

}  // namespace

void DryRunController::on_changes(const cache::CacheChanges& changes, Time /*now*/) {
  for (const WorkloadId id : changes.touched) {
    const auto prediction = predictions_.find(id);
    if (prediction == predictions_.end()) continue;
    if (!engine_.workload(id) || compare(*cache_.workload(id), prediction->second)) forget(id);
  }
}

bool DryRunController::compare(const cache::WorkloadEntry& entry, const Prediction& prediction) {
  const std::vector<std::string> nodes = nodes_in_use(entry);
  if (prediction.kind == Prediction::Kind::Evict) return nodes.empty();
  if (nodes.size() < std::max<size_t>(1, prediction.nodes.size())) return false;
  if (prediction.kind == Prediction::Kind::Wait) {
    // Capacity that was freed after the last cycle might have changed the prediction.
    if (capacity_revision_ == engine_.capacity_revision())
      event_recorder_.inform(entry, "WouldWait",
                             "was started, but would wait: " + prediction.reason);
  } else if (spread_of(nodes) != spread_of(prediction.nodes)) {
    event_recorder_.inform(entry, "WouldPlace",
                           fmt::format("would be on {}, and is on {}",
                                       describe_nodes(prediction.nodes), describe_nodes(nodes)));
  }
  return true;
}

void DryRunController::on_decisions(const engine::Decisions& decisions, Time now) {
  capacity_revision_ = engine_.capacity_revision();
  for (const WorkloadId id : decisions.waiting) predict_wait(id);
  std::set<WorkloadId> started(decisions.admissions.begin(), decisions.admissions.end());
  for (const engine::Decisions::Bind& bind : decisions.binds) started.insert(bind.workload);
  for (const WorkloadId id : started) predict_start(id, now);
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction) continue;
    predictions_[id] = {Prediction::Kind::Evict, status::describe(*eviction)};
    queue_.reschedule(id, now + kGracePeriod);
  }
}

void DryRunController::predict_start(WorkloadId id, Time now) {
  if (!nodes_in_use(*cache_.workload(id)).empty()) return;
  Prediction start;
  engine_.workload(id)->root.for_each_member([&](const Member& member) {
    if (const Node* node = engine_.node_of(id, member)) start.nodes.push_back(node->name);
  });
  if (start.nodes.empty()) return;
  const auto [known, added] = predictions_.try_emplace(id);
  if (added || known->second.kind != Prediction::Kind::Start)
    queue_.reschedule(id, now + kGracePeriod);
  known->second = std::move(start);
}

// A workload whose pods are bound as soon as they are created gets no prediction.
void DryRunController::predict_wait(WorkloadId id) {
  if (!nodes_in_use(*cache_.workload(id)).empty()) return;
  const std::optional<engine::Refusal> refusal = engine_.explain(id);
  if (!refusal) return;
  forget(id);
  if (!refusal->blocker || refusal->blocker->kind != Blocker::Kind::Incomplete)
    predictions_[id] = {Prediction::Kind::Wait, status::describe(*refusal)};
}

std::optional<Write> DryRunController::next_write(Time now) {
  while (const std::optional<WorkloadId> id = queue_.pop(now)) {
    const Prediction& prediction = predictions_.at(*id);
    const cache::WorkloadEntry& entry = *cache_.workload(*id);
    if (prediction.kind == Prediction::Kind::Evict) {
      event_recorder_.inform(entry, "WouldEvict", "runs on, but under Muster " + prediction.reason);
    } else {
      event_recorder_.inform(
          entry, "WouldStart",
          "still waits, but would have started on " + describe_nodes(prediction.nodes));
    }
  }
  return std::nullopt;
}

std::pair<size_t, size_t> DryRunController::spread_of(const std::vector<std::string>& nodes) const {
  std::set<std::vector<std::string>> domains;
  for (const std::string& node : nodes)
    domains.insert(status::topology_path(node, engine_.ledger(), engine_.topology()));
  return {domains.size(), std::set(nodes.begin(), nodes.end()).size()};
}

std::string DryRunController::describe_nodes(std::vector<std::string> nodes) const {
  return status::placement_summary(std::move(nodes), engine_.ledger(), engine_.topology());
}

void DryRunController::forget(WorkloadId id) {
  predictions_.erase(id);
  queue_.remove(id);
}

}  // namespace muster::controllers
