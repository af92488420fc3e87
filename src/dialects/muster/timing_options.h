#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"
#include "model/workload.h"

// Muster's own annotations about when a workload may start, and how long it takes.
namespace muster::dialects {

// Written with the Binding, so that after a restart Muster knows which pods yield to a reservation.
inline constexpr std::string_view kBackfilledAnnotation = "muster.dev/backfilled";

inline constexpr size_t kMaxDependencies = 1000;

struct Dependency {
  enum class On { Succeeded, Ended, Failed, Started };

  std::string name;
  On on = On::Succeeded;
  auto operator<=>(const Dependency&) const = default;
};

struct TimingOptions {
  std::vector<Dependency> depends_on = {};
  std::optional<Duration> expected = {};
  bool backfills = false;
  bool restartable = false;
  Checkpoints checkpoints = {};
  bool operator==(const TimingOptions&) const = default;
};

// Overrides `options` with the annotations that are present. Throws InputError.
TimingOptions decode_timing_options(const formats::Value& annotations, TimingOptions options = {});

}  // namespace muster::dialects
