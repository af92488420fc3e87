#include "scheduler/controllers/multikueue/worker_status_controller.h"

#include <fmt/format.h>

namespace muster::controllers::multikueue {

using dialects::Condition;

std::optional<Write> WorkerStatusController::next_write(Time now) {
  if (writes_.empty() && sync_timer_.take_due(now)) {
    sync_timer_.request(now);
    for (const auto& [name, worker] : context_.cache.controller_objects().multikueue_clusters)
      report({worker.metadata, worker.conditions, "multikueueclusters"},
             active_condition(worker, now));
    for (const auto& [name, check] : context_.cache.queues().checks) {
      if (check.multikueue_config)
        report({check.metadata, check.conditions}, active_condition(*check.multikueue_config, now));
    }
  }
  return pop_write(writes_);
}

void WorkerStatusController::report(dialects::SetConditions change,
                                    const std::optional<Condition>& active) {
  const dialects::Conditions before = change.conditions;
  if (active) change.conditions.set(*active);
  if (change.conditions != before) writes_.push_back({std::move(change)});
}

// Every cluster serves batch Jobs, so the watch of Jobs stands for the connection.
std::optional<Condition> WorkerStatusController::active_condition(
    const dialects::MultiKueueCluster& worker, Time now) {
  if (!worker.error.empty()) return Condition{"Active", false, "BadConfig", worker.error, now};
  const WatchOutage* outage =
      context_.worker_cache.outage(worker.metadata.name, std::string(dialects::kJobOwner), now);
  if (!outage) {
    return Condition{"Active", true, "Active",
                     worker.metadata_error.empty() ? "is connected"
                                                   : "takes no new work: " + worker.metadata_error,
                     now};
  }
  if (outage->cause.empty()) return std::nullopt;
  return Condition{"Active", false, "ClientConnectionFailed", outage->cause, now};
}

std::optional<Condition> WorkerStatusController::active_condition(const std::string& config_name,
                                                                  Time now) {
  const cache::ControllerObjects& controller_objects = context_.cache.controller_objects();
  const auto config = controller_objects.multikueue_configs.find(config_name);
  if (config == controller_objects.multikueue_configs.end() || !config->second.error.empty()) {
    return Condition{"Active", false, "BadConfig",
                     fmt::format("the MultiKueueConfig {} {}", config_name,
                                 config == controller_objects.multikueue_configs.end()
                                     ? "does not exist"
                                     : "is of no use: " + config->second.error),
                     now};
  }
  std::vector<std::string> lacking;
  bool has_one = false;
  bool is_unsure = false;
  for (const std::string& name : config->second.clusters) {
    const auto worker = controller_objects.multikueue_clusters.find(name);
    const std::optional<Condition> active = worker == controller_objects.multikueue_clusters.end()
                                                ? Condition{}
                                                : active_condition(worker->second, now);
    is_unsure |= !active;
    has_one |= active && active->is_true;
    if (active && !active->is_true) lacking.push_back(name);
  }
  if (!has_one && is_unsure) return std::nullopt;
  if (lacking.empty()) return Condition{"Active", true, "Active", "is active", now};
  return Condition{"Active", has_one, has_one ? "SomeActiveClusters" : "NoUsableClusters",
                   fmt::format("missing or out of reach: {}", fmt::join(lacking, ", ")), now};
}

}  // namespace muster::controllers::multikueue
