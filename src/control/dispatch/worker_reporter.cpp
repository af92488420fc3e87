#include "control/dispatch/worker_reporter.h"

#include <fmt/format.h>

namespace muster::control::dispatch {

using dialects::Condition;

std::optional<Write> WorkerReporter::next(Time now) {
  if (writes_.empty() && look_at_ <= now) {
    look_at_ = now + std::chrono::seconds(1);
    for (const auto& [name, worker] : surroundings_.cache.shelf().workers)
      report({worker.metadata, worker.conditions, "multikueueclusters"}, activity_of(worker, now));
    for (const auto& [name, check] : surroundings_.cache.queues().checks) {
      if (check.dispatching)
        report({check.metadata, check.conditions}, activity_of(*check.dispatching, now));
    }
  }
  return take_first(writes_);
}

void WorkerReporter::report(SetConditions change, const std::optional<Condition>& active) {
  const dialects::Conditions before = change.conditions;
  if (active) change.conditions.set(*active);
  if (change.conditions != before) writes_.push_back({std::move(change)});
}

// Every cluster has Jobs, so they stand for the connection.
std::optional<Condition> WorkerReporter::activity_of(const dialects::WorkerObject& worker,
                                                     Time now) {
  if (!worker.problem.empty()) return Condition{"Active", false, "BadConfig", worker.problem, now};
  const Outage* outage =
      surroundings_.workers.outage(worker.metadata.name, std::string(dialects::kJobOwner), now);
  if (!outage) {
    return Condition{"Active", true, "Active",
                     worker.flaw.empty() ? "is connected" : "takes no new work: " + worker.flaw,
                     now};
  }
  if (outage->cause.empty()) return std::nullopt;
  return Condition{"Active", false, "ClientConnectionFailed", outage->cause, now};
}

std::optional<Condition> WorkerReporter::activity_of(const std::string& list_name, Time now) {
  const assembly::Shelf& shelf = surroundings_.cache.shelf();
  const auto list = shelf.worker_lists.find(list_name);
  if (list == shelf.worker_lists.end() || !list->second.problem.empty()) {
    return Condition{
        "Active", false, "BadConfig",
        fmt::format("the MultiKueueConfig {} {}", list_name,
                    list == shelf.worker_lists.end() ? "does not exist"
                                                     : "is of no use: " + list->second.problem),
        now};
  }
  std::vector<std::string> lacking;
  bool has_one = false;
  bool is_unsure = false;
  for (const std::string& name : list->second.clusters) {
    const auto worker = shelf.workers.find(name);
    const std::optional<Condition> active =
        worker == shelf.workers.end() ? Condition{} : activity_of(worker->second, now);
    is_unsure |= !active;
    has_one |= active && active->holds;
    if (active && !active->holds) lacking.push_back(name);
  }
  if (!has_one && is_unsure) return std::nullopt;
  if (lacking.empty()) return Condition{"Active", true, "Active", "is active", now};
  return Condition{"Active", has_one, has_one ? "SomeActiveClusters" : "NoUsableClusters",
                   fmt::format("missing or out of reach: {}", fmt::join(lacking, ", ")), now};
}

}  // namespace muster::control::dispatch
