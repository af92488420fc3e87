#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace muster {

// The activities that the operator has paused.
struct Pauses {
  bool evictions = false;
  bool admissions = false;
  bool scaling = false;

  bool operator==(const Pauses&) const = default;
};

inline constexpr std::array<std::pair<std::string_view, bool Pauses::*>, 3> kPausable = {
    {{"evictions", &Pauses::evictions},
     {"admissions", &Pauses::admissions},
     {"scaling", &Pauses::scaling}}};

}  // namespace muster
