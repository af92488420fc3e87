#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/value.h"
#include "model/time.h"

// A manager asks a worker for a bid by creating the job there as a dry run, with this annotation.
// The worker's API server checks the namespace, the kind and the name, and its webhook fills in the
// bid.
namespace muster::dialects {

inline constexpr std::string_view kBidAnnotation = "muster.dev/bid";
inline constexpr const char* kNameIsTaken = "an object of its name exists already";

// When a worker cluster could start a job.
struct Bid {
  enum class Kind {
    Now,    // with no eviction
    Later,  // after `wait`, if known
    Never,
    AskAgain,  // a standby answered, or a leader that is busy
  };

  Kind kind = Kind::Never;
  std::string reason = {};
  // A duration and not a time, because the clusters' clocks may differ.
  std::optional<Duration> wait = {};
  bool operator==(const Bid&) const = default;
};

std::string_view name_of(Bid::Kind kind);
std::string encode_bid(const Bid& bid);
// Reads the bid from the object that the dry run returns.
Bid decode_bid(std::string_view object);

}  // namespace muster::dialects
