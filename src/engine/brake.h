#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/device.h"
#include "model/pauses.h"
#include "model/time.h"

namespace muster::engine {

// The limits that keep the engine from acting, however good its reasons: the operator's pauses, the
// hourly cap on evicted accelerators, and the quarantine of workloads that have caused a crash.
class Brake {
 public:
  // How many accelerators were evicted in each minute.
  using EvictionsByMinute = std::map<Time, Amount>;
  // When each quarantine ends, by the workload's name.
  using Quarantine = std::map<std::string, Time>;

  explicit Brake(std::optional<Amount> hourly_cap) : cap_(hourly_cap) {}

  // `evictions` are those that this or an earlier process has stored. They can only raise the
  // counts.
  void set(const Pauses& pauses, const EvictionsByMinute& evictions, Quarantine quarantine);
  // Both return whether anything has expired.
  bool expire_evictions(Time now);
  bool expire_quarantine(Time now);
  Time next_deadline() const;

  // Both take thousandths of an accelerator.
  bool allows_eviction(Amount thousandths) const;
  void count_eviction(Amount thousandths, Time now);

  const Pauses& pauses() const { return pauses_; }
  // The counts as they are stored, rounded up to whole accelerators.
  EvictionsByMinute evictions_by_minute() const;
  const Quarantine& quarantine() const { return quarantine_; }
  const std::optional<Amount>& cap() const { return cap_; }
  // The accelerators evicted in the last hour, rounded up. Nothing is counted without a cap.
  Amount evicted() const;

 private:
  std::optional<Amount> cap_;
  Pauses pauses_;
  EvictionsByMinute evictions_;  // this and `evicted_` are in thousandths
  Amount evicted_ = 0;
  Quarantine quarantine_;
};

}  // namespace muster::engine
