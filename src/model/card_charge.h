#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/resources.h"

namespace muster {

// The memory sizes of the shareable GPU cards on a set of nodes. `smallest` and `largest` are zero
// if no card reports its memory.
struct CardSizes {
  Amount smallest = 0;
  Amount largest = 0;
  std::set<Amount> partitions = {};  // the partition sizes of cards in MIG mode

  void add(const CardSizes& other);
  bool operator==(const CardSizes&) const = default;
};

// A quota charge for GPU cards that depends on the queue, or on the size of the flavor's cards. The
// card is chosen after admission, so the charge assumes the size that costs most.
struct CardCharge {
  enum class Basis {
    Count,      // `each` per card
    Memory,     // the fraction of a card that `memory` is, where a card costs `each`
    Part,       // `each` millionths of a card's memory
    Partition,  // the amount by which the MIG partition that holds `memory` exceeds it
  };

  std::string resource;
  Basis basis = Basis::Count;
  Amount cards = 1;
  Amount each = 1;
  Amount memory = 0;
  // True if the pod does not name `resource`. The charge then applies only in a queue that has a
  // quota for `resource` and none for any resource in `unless`.
  bool is_implied = false;
  std::vector<std::string> unless = {};

  Amount amount(const CardSizes& sizes) const;
  auto operator<=>(const CardCharge&) const = default;
};

}  // namespace muster
