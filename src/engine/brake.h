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
  using Tolls = std::map<Time, Amount>;
  // Until when, by the workload's name.
  using Bans = std::map<std::string, Time>;

  explicit Brake(std::optional<Amount> hourly_cap) : cap_(hourly_cap) {}

  // `tolls` are those that this or an earlier process has stored.
  void set(const Pauses& pauses, const Tolls& tolls, Bans bans);
  // Both return whether anything has run out.
  bool expire_tolls(Time now);
  bool expire_bans(Time now);
  Time wake() const;

  // Both take thousandths of an accelerator.
  bool lets_evict(Amount thousandths) const;
  void count_eviction(Amount thousandths, Time now);

  const Pauses& pauses() const { return pauses_; }
  // As they are stored, rounded up to whole accelerators.
  Tolls tolls() const;
  const Bans& bans() const { return bans_; }
  const std::optional<Amount>& cap() const { return cap_; }
  // Accelerators in the last hour, rounded up. Nothing is counted without a cap.
  Amount evicted() const;

 private:
  std::optional<Amount> cap_;
  Pauses pauses_;
  Tolls tolls_;  // both in thousandths
  Amount evicted_ = 0;
  Bans bans_;
};

}  // namespace muster::engine
