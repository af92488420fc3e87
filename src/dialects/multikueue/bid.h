#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/value.h"
#include "model/time.h"

// A manager asks a worker about a job by creating it there as a dry run, with this annotation. The
// worker's API server checks the namespace, the kind and the name, and its webhook fills in a bid.
namespace muster::dialects {

inline constexpr std::string_view kBidAnnotation = "muster.dev/bid";
inline constexpr const char* kNameIsTaken = "an object of its name exists already";

struct Bid {
  enum class Kind {
    Now,    // with no eviction
    Later,  // after `wait`, if that is known
    Never,
    AskAgain,  // a standby answered, or a leader that is busy
  };

  Kind kind = Kind::Never;
  std::string reason = {};
  // A length of time, since the clusters' clocks may differ.
  std::optional<Duration> wait = {};
  bool operator==(const Bid&) const = default;
};

std::string_view name_of(Bid::Kind kind);
std::string encode_bid(const Bid& bid);
// From the object that the dry run returns.
Bid decode_bid(std::string_view object);

}  // namespace muster::dialects
