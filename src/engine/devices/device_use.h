#pragma once

#include <vector>

#include <absl/container/inlined_vector.h>

#include "model/device.h"

namespace muster::engine {

// What is taken of one node's devices. It accepts any fact, and costs nothing until it has one.
class DeviceUse {
 public:
  // Of each of a device's capacities.
  using Shares = absl::InlinedVector<Amount, 3>;

  // A sign of 1 takes and -1 gives back. Both return by how many the whole GPUs in use have grown.
  int count(const Devices& devices, const std::vector<Grant>& grants, int sign);
  int count(const Devices& devices, size_t device, const Shares& shares, int sign);

  int sharers(size_t device) const { return cards_.empty() ? 0 : cards_[device].sharers; }
  Amount used(size_t device, size_t capacity) const {
    return sharers(device) == 0 ? 0 : cards_[device].used[capacity];
  }
  Amount counted(size_t counter) const { return counters_.empty() ? 0 : counters_[counter]; }

  int barriers = 0;  // slots that keep all others from its devices

 private:
  struct Card {
    int sharers = 0;
    Shares used = {};
  };

  std::vector<Card> cards_;
  std::vector<Amount> counters_;
};

}  // namespace muster::engine
