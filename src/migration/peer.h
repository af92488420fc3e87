#pragma once

#include <array>
#include <string>
#include <string_view>

namespace muster::migration {

// A system that Muster takes over from, or hands back to.
struct Peer {
  std::string_view word;    // as it is typed, and as pods name it
  std::string_view name;    // as admin::Sign has it
  std::string_view domain;  // of its API groups

  bool has_group(std::string_view group) const {
    return group == domain || group.ends_with('.' + std::string(domain));
  }
  bool operator==(const Peer&) const = default;
};

inline constexpr Peer kKueue{"kueue", "Kueue", "kueue.x-k8s.io"};
inline constexpr Peer kVolcano{"volcano", "Volcano", "volcano.sh"};
inline constexpr Peer kYuniKorn{"yunikorn", "YuniKorn", "yunikorn.apache.org"};
inline constexpr std::array kPeers = {kKueue, kVolcano, kYuniKorn};

}  // namespace muster::migration
