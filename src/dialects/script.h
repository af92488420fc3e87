#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.h"
#include "objects/value.h"

// The annotations that tell a simulated world what happens, and when.
namespace muster::dialects {

inline constexpr std::string_view kRunsFor = "muster.dev/runs-for";

struct Script {
  Duration submit_at = {};
  std::optional<Duration> delete_at = {};
  std::optional<Duration> runs_for = {};
  std::vector<std::string> clusters = {};  // the workers that it is in; none for the manager
};

// For a Job, the run time may also stand on its template. Throws InputError.
Script decode_script(const objects::Value& object);

}  // namespace muster::dialects
