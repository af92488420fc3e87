#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "control/step.h"

namespace muster::control {

// Writes events at a gentle rate, and sheds those that would pile up. None is tried twice.
class Announcer final : public Step {
 public:
  static constexpr size_t kMaxWaiting = 500;
  static constexpr int kBurst = 50;
  static constexpr Duration kInterval{50};

  // The listener hears every event, shed or not.
  explicit Announcer(std::function<void(const Announce&)> listener)
      : listener_(std::move(listener)) {}

  void inform(const assembly::Assembly& about, std::string reason, std::string note);
  void warn(const assembly::Assembly& about, std::string reason, std::string note);
  // About an object that is no workload.
  void add(Announce event);
  // Every other write delays the events a little, so that under load none is sent.
  void give_way(Time now);
  int64_t shed() const { return shed_; }

  std::optional<Write> next(Time now) override;
  Time wake() const override { return waiting_.empty() ? kNever : allowed_at_; }

 private:
  void add(const assembly::Assembly& about, Announce event);

  std::function<void(const Announce&)> listener_;
  std::deque<Announce> waiting_;
  Time allowed_at_ = kAtOnce;
  int64_t shed_ = 0;
};

}  // namespace muster::control
