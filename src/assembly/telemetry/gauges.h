#pragma once

#include <map>
#include <set>
#include <string>

#include "dialects/telemetry/readings.h"

namespace muster::assembly {

// The latest values of each metric, for as long as they count.
class Gauges {
 public:
  using Table = absl::flat_hash_map<std::string, dialects::Samples>;

  void set(dialects::Readings readings, Time expires);
  // Replaces those of a simulated node, which do not expire.
  void state(const std::string& node, const std::map<std::string, dialects::Samples>& metrics);
  void keep_only(const std::set<std::string>& metrics);

  const Table& values(const std::string& metric) const;
  // Empty if nothing is wrong, or nothing has been heard yet.
  std::string problem(const std::string& metric) const;
  std::set<std::string> take_changed(Time now);
  Time wake() const;

 private:
  struct Gauge {
    Table values = {};
    Time expires = kNever;
    std::string problem = {};
  };

  std::map<std::string, Gauge> gauges_;
  std::set<std::string> changed_;
};

}  // namespace muster::assembly
