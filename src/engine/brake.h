#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/pauses.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster::engine {

// What the eviction of one pod counts against the cap. A part of a GPU counts as a whole one.
Amount toll_of(const PodShape& shape);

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

  bool lets_evict(Amount accelerators) const;
  void count_eviction(Amount accelerators, Time now);

  const Pauses& pauses() const { return pauses_; }
  const Tolls& tolls() const { return tolls_; }
  const Bans& bans() const { return bans_; }
  const std::optional<Amount>& cap() const { return cap_; }
  // In the last hour. Nothing is counted without a cap.
  Amount evicted() const { return evicted_; }

 private:
  std::optional<Amount> cap_;
  Pauses pauses_;
  Tolls tolls_;
  Amount evicted_ = 0;
  Bans bans_;
};

}  // namespace muster::engine
