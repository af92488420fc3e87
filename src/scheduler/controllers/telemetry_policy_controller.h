#pragma once

#include <map>
#include <string>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Writes the results of telemetry policies: the labels of nodes, and each policy's status.
class TelemetryPolicyController final : public Controller {
 public:
  TelemetryPolicyController(const engine::Engine& engine, const cache::CacheView& cache,
                            bool writes_status)
      : engine_(engine), cache_(cache), writes_status_(writes_status) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return std::min(nodes_.next_deadline(), policies_.next_deadline());
  }

 private:
  std::optional<dialects::LabelNode> label_write(const std::string& name) const;
  std::optional<dialects::SetPolicyStatus> status_write(const std::string& key) const;

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  bool writes_status_;
  // A key is synced again after each write, which retries the write if it has failed.
  WorkQueue<std::string> nodes_;
  WorkQueue<std::string> policies_;
};

}  // namespace muster::controllers
