#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/workload.h"
#include "objects/value.h"

// Muster's own annotations about when a workload may start, and how long it takes.
namespace muster::dialects {

// Written with the binding, so that a restart knows who must give way to a reservation.
inline constexpr std::string_view kBackfilledAnnotation = "muster.dev/backfilled";

inline constexpr size_t kMaxDependencies = 1000;

struct Dependency {
  enum class On { Succeeded, Ended, Failed, Started };

  std::string name;
  On on = On::Succeeded;
  auto operator<=>(const Dependency&) const = default;
};

struct TimeWishes {
  std::vector<Dependency> depends_on = {};
  std::optional<Duration> expected = {};
  bool backfills = false;
  bool restartable = false;
  Checkpoints checkpoints = {};
  bool operator==(const TimeWishes&) const = default;
};

// What the annotations do not say stays as it is in `wishes`. Throws InputError.
TimeWishes decode_time_wishes(const objects::Value& annotations, TimeWishes wishes = {});

}  // namespace muster::dialects
