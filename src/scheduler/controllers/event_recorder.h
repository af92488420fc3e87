#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "scheduler/controllers/controller.h"

namespace muster::controllers {

// Writes events at a gentle rate, and sheds those that would pile up. None is tried twice.
class EventRecorder final : public Controller {
 public:
  static constexpr size_t kMaxPending = 500;
  static constexpr int kBurst = 50;
  static constexpr Duration kInterval{50};

  // The listener hears every event, shed or not.
  explicit EventRecorder(std::function<void(const CreateEvent&)> listener)
      : listener_(std::move(listener)) {}

  void inform(const cache::WorkloadEntry& about, std::string reason, std::string note);
  void warn(const cache::WorkloadEntry& about, std::string reason, std::string note);
  // About an object that is no workload.
  void add(CreateEvent event);
  // Every other write delays the events a little, so that under load none is sent.
  void on_other_write(Time now);
  int64_t shed() const { return shed_; }

  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override { return pending_.empty() ? kNever : allowed_at_; }

 private:
  void add(const cache::WorkloadEntry& about, CreateEvent event);

  std::function<void(const CreateEvent&)> listener_;
  std::deque<CreateEvent> pending_;
  Time allowed_at_ = kAtOnce;
  int64_t shed_ = 0;
};

}  // namespace muster::controllers
