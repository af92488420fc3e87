#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "scheduler/controllers/controller.h"

namespace muster::controllers {

// Writes Kubernetes events at a limited rate, and drops the oldest when too many are pending. An
// event whose write fails is not retried.
class EventRecorder final : public Controller {
 public:
  static constexpr size_t kMaxPending = 500;
  static constexpr int kBurst = 50;
  static constexpr Duration kInterval{50};

  // The listener is given every event, including those that are dropped later.
  explicit EventRecorder(std::function<void(const dialects::CreateEvent&)> listener)
      : listener_(std::move(listener)) {}

  // Records a Normal event on the workload's owner.
  void inform(const cache::WorkloadEntry& about, std::string reason, std::string note);
  // Records a Warning event on the workload's owner.
  void warn(const cache::WorkloadEntry& about, std::string reason, std::string note);
  // Records an event about an object that is not a workload.
  void add(dialects::CreateEvent event);
  // Delays the pending events a little for each other write, so that none is sent under load.
  void on_other_write(Time now);
  // How many events have been dropped.
  int64_t shed() const { return shed_; }

  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override { return pending_.empty() ? kNever : allowed_at_; }

 private:
  void add(const cache::WorkloadEntry& about, dialects::CreateEvent event);

  std::function<void(const dialects::CreateEvent&)> listener_;
  std::deque<dialects::CreateEvent> pending_;
  Time allowed_at_ = kAtOnce;
  int64_t shed_ = 0;
};

}  // namespace muster::controllers
