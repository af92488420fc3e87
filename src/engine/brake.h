#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/device.h"
#include "model/pauses.h"
#include "model/time.h"

namespace muster::engine {

// What keeps the engine from acting, however good its reasons: the operator's pauses, the hourly
// cap on evictions, and the workloads that are set aside.
class Brake {
 public:
  // Accelerators, by the minute in which they were evicted.
  using EvictionsByMinute = std::map<Time, Amount>;
  // Until when, by the workload's name.
  using Quarantine = std::map<std::string, Time>;

  explicit Brake(std::optional<Amount> hourly_cap) : cap_(hourly_cap) {}

  // `tolls` are those that this or an earlier process has stored.
  void set(const Pauses& pauses, const EvictionsByMinute& evictions, Quarantine quarantine);
  // Both return whether anything has run out.
  bool expire_evictions(Time now);
  bool expire_quarantine(Time now);
  Time next_deadline() const;

  // Both take thousandths of an accelerator.
  bool allows_eviction(Amount thousandths) const;
  void count_eviction(Amount thousandths, Time now);

  const Pauses& pauses() const { return pauses_; }
  // As they are stored, rounded up to whole accelerators.
  EvictionsByMinute evictions_by_minute() const;
  const Quarantine& quarantine() const { return quarantine_; }
  const std::optional<Amount>& cap() const { return cap_; }
  // Accelerators in the last hour, rounded up. Nothing is counted without a cap.
  Amount evicted() const;

 private:
  std::optional<Amount> cap_;
  Pauses pauses_;
  EvictionsByMinute evictions_;  // both in thousandths
  Amount evicted_ = 0;
  Quarantine quarantine_;
};

}  // namespace muster::engine
