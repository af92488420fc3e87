#pragma once

#include <map>
#include <set>
#include <string>

#include "dialects/telemetry/readings.h"

namespace muster::cache {

// The latest values of each metric, until they expire.
class MetricCache {
 public:
  using Table = absl::flat_hash_map<std::string, dialects::MetricSamples>;

  void set(dialects::MetricReadings readings, Time expires);
  // Replaces a simulated node's values, which do not expire.
  void set_simulated(const std::string& node,
                     const std::map<std::string, dialects::MetricSamples>& metrics);
  void keep_only(const std::set<std::string>& metrics);

  const Table& values(const std::string& metric) const;
  // Why the metric has no current values. Empty if it has some, or has not been read yet.
  std::string error(const std::string& metric) const;
  std::set<std::string> take_changed(Time now);
  Time next_deadline() const;

 private:
  struct Entry {
    Table values = {};
    Time expires = kNever;
    std::string error = {};
  };

  std::map<std::string, Entry> entries_;
  std::set<std::string> changed_;
};

}  // namespace muster::cache
