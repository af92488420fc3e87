#pragma once

#include <array>
#include <string>
#include <string_view>

namespace muster::migration {

// A scheduler that Muster migrates from, or rolls back to.
struct OtherScheduler {
  std::string_view id;      // as it is typed, and as pods name it
  std::string_view name;    // as admin::Fingerprint has it
  std::string_view domain;  // of its API groups

  bool has_group(std::string_view group) const {
    return group == domain || group.ends_with('.' + std::string(domain));
  }
  bool operator==(const OtherScheduler&) const = default;
};

inline constexpr OtherScheduler kKueue{"kueue", "Kueue", "kueue.x-k8s.io"};
inline constexpr OtherScheduler kVolcano{"volcano", "Volcano", "volcano.sh"};
inline constexpr OtherScheduler kYuniKorn{"yunikorn", "YuniKorn", "yunikorn.apache.org"};
inline constexpr std::array kOtherSchedulers = {kKueue, kVolcano, kYuniKorn};

}  // namespace muster::migration
