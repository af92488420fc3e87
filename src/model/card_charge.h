#pragma once

#include <string>

#include "model/resources.h"

namespace muster {

// The memory of the cards that can be shared on some nodes. Both are zero if no card says.
struct CardSizes {
  Amount smallest = 0;
  Amount largest = 0;

  void add(const CardSizes& other);
  bool operator==(const CardSizes&) const = default;
};

// A charge for shares of cards that depends on their size, and so on the flavor. It is for the size
// that costs most, since the card is chosen later.
struct CardCharge {
  std::string resource;
  Amount cards = 1;
  // Either memory is asked for, and charged as its part of `whole`, the price of a card,
  Amount memory = 0;
  Amount whole = 0;
  // or a part of a card is asked for, and charged as memory.
  int64_t millionths = 0;
  bool is_implied = false;  // the pod does not name the resource, so no queue needs to cover it

  Amount amount(const CardSizes& sizes) const;
  auto operator<=>(const CardCharge&) const = default;
};

}  // namespace muster
