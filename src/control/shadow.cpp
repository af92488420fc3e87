#include "control/shadow.h"

#include <set>

#include <fmt/format.h>

#include "views/reason.h"
#include "views/whereabouts.h"

namespace muster::control {
namespace {

std::vector<std::string> nodes_in_use(const assembly::Assembly& assembly) {
  std::vector<std::string> nodes;
  for (const auto& [id, record] : assembly.pods) {
    if (record->running()) nodes.push_back(record->pod.spec.node);
  }
  return nodes;
}

}  // namespace

void Shadow::observe(const assembly::Changes& changes, Time /*now*/) {
  for (const WorkloadId id : changes.touched) {
    const auto opinion = opinions_.find(id);
    if (opinion == opinions_.end()) continue;
    if (!engine_.workload(id) || compare(*cache_.assembly(id), opinion->second)) forget(id);
  }
}

bool Shadow::compare(const assembly::Assembly& assembly, const Opinion& opinion) {
  const std::vector<std::string> nodes = nodes_in_use(assembly);
  if (opinion.kind == Opinion::Kind::Evict) return nodes.empty();
  if (nodes.size() < std::max<size_t>(1, opinion.nodes.size())) return false;
  if (opinion.kind == Opinion::Kind::Wait) {
    // Room that has come free since the last decision might have changed that.
    if (gains_ == engine_.gains())
      announcer_.inform(assembly, "WouldWait", "was started, but would wait: " + opinion.reason);
  } else if (spread_of(nodes) != spread_of(opinion.nodes)) {
    announcer_.inform(
        assembly, "WouldPlace",
        fmt::format("would be on {}, and is on {}", where(opinion.nodes), where(nodes)));
  }
  return true;
}

void Shadow::follow(const engine::Decisions& decisions, Time now) {
  gains_ = engine_.gains();
  for (const WorkloadId id : decisions.waiting) note_refusal(id);
  std::set<WorkloadId> started(decisions.admissions.begin(), decisions.admissions.end());
  for (const engine::Decisions::Bind& bind : decisions.binds) started.insert(bind.workload);
  for (const WorkloadId id : started) note_start(id, now);
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction) continue;
    opinions_[id] = {Opinion::Kind::Evict, views::describe(*eviction)};
    due_.set(id, now + kPatience);
  }
}

void Shadow::note_start(WorkloadId id, Time now) {
  if (!nodes_in_use(*cache_.assembly(id)).empty()) return;
  Opinion start;
  engine_.workload(id)->root.for_each_member([&](const Member& member) {
    if (const Node* node = engine_.node_of(id, member)) start.nodes.push_back(node->name);
  });
  if (start.nodes.empty()) return;
  const auto [known, added] = opinions_.try_emplace(id);
  if (added || known->second.kind != Opinion::Kind::Start) due_.set(id, now + kPatience);
  known->second = std::move(start);
}

// Pods that are bound as they are created are no difference of opinion.
void Shadow::note_refusal(WorkloadId id) {
  if (!nodes_in_use(*cache_.assembly(id)).empty()) return;
  const std::optional<engine::Refusal> refusal = engine_.explain(id);
  if (!refusal) return;
  forget(id);
  if (!refusal->blocker || refusal->blocker->kind != Blocker::Kind::Incomplete)
    opinions_[id] = {Opinion::Kind::Wait, views::describe(*refusal)};
}

std::optional<Write> Shadow::next(Time now) {
  while (const std::optional<WorkloadId> id = due_.take_due(now)) {
    const Opinion& opinion = opinions_.at(*id);
    const assembly::Assembly& assembly = *cache_.assembly(*id);
    if (opinion.kind == Opinion::Kind::Evict) {
      announcer_.inform(assembly, "WouldEvict", "runs on, but under Muster " + opinion.reason);
    } else {
      announcer_.inform(assembly, "WouldStart",
                        "still waits, but would have started on " + where(opinion.nodes));
    }
  }
  return std::nullopt;
}

std::pair<size_t, size_t> Shadow::spread_of(const std::vector<std::string>& nodes) const {
  std::set<std::vector<std::string>> domains;
  for (const std::string& node : nodes)
    domains.insert(views::path_of(node, engine_.ledger(), engine_.topology()));
  return {domains.size(), std::set(nodes.begin(), nodes.end()).size()};
}

std::string Shadow::where(std::vector<std::string> nodes) const {
  return views::whereabouts(std::move(nodes), engine_.ledger(), engine_.topology());
}

void Shadow::forget(WorkloadId id) {
  opinions_.erase(id);
  due_.erase(id);
}

}  // namespace muster::control
