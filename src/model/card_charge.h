#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/resources.h"

namespace muster {

// The memory of the cards that can be shared on some nodes. Both are zero if no card says.
struct CardSizes {
  Amount smallest = 0;
  Amount largest = 0;
  std::set<Amount> partitions = {};  // of the cards in MIG mode

  void add(const CardSizes& other);
  bool operator==(const CardSizes&) const = default;
};

// A charge for cards that depends on the queue, or on the size of the flavor's cards. It is for the
// size that costs most, since the card is chosen later.
struct CardCharge {
  enum class Basis {
    Count,      // `each` for a card
    Memory,     // `memory` as its part of a card, which costs `each`
    Part,       // `each` millionths of a card's memory
    Partition,  // what the partition for `memory` has beyond that
  };

  std::string resource;
  Basis basis = Basis::Count;
  Amount cards = 1;
  Amount each = 1;
  Amount memory = 0;
  // If the pod does not name the resource, it is charged only where a quota is stated for that, and
  // none for any of `unless`.
  bool is_implied = false;
  std::vector<std::string> unless = {};

  Amount amount(const CardSizes& sizes) const;
  auto operator<=>(const CardCharge&) const = default;
};

}  // namespace muster
