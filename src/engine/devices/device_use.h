#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "model/device.h"

namespace muster::engine {

// The usage of one node's devices. Like the Ledger, it accepts any fact, even overcommitment. It
// allocates no memory until a device is used.
class DeviceUse {
 public:
  // An amount for each of a device's capacities.
  using Shares = absl::InlinedVector<Amount, 3>;

  // A sign of 1 takes the devices, and -1 gives them back. A hold may name a device that its victim
  // still has. The hold then counts as one more accelerator, as it would with a device plugin.
  void count(const Devices& devices, std::span<const DeviceAllocation> allocations, int sign,
             bool is_hold = false);
  void count(const Devices& devices, size_t device, const Shares& shares, int sign,
             bool is_hold = false);
  // Counts a pod that is on the node although no devices are left for it.
  void count_unallocated(const Devices& devices, Amount thousandths, int sign);

  int sharers(size_t device) const { return cards_.empty() ? 0 : cards_[device].sharers; }
  Amount used(size_t device, size_t capacity) const {
    return sharers(device) == 0 ? 0 : cards_[device].used[capacity];
  }
  Amount counted(size_t counter) const { return counters_.empty() ? 0 : counters_[counter]; }
  // How much the devices in use take of `Devices::resource`, and of `Devices::unlisted` in
  // thousandths.
  Amount whole_gpus() const { return whole_gpus_; }
  Amount unlisted() const { return unlisted_; }

  // The allocations of a shared claim that is in use on this node.
  std::vector<DeviceAllocation> allocations_of(const std::string& claim) const;
  bool is_of_shared_claim(const std::string& device) const;
  // Whether the device is overcommitted.
  bool is_overdrawn(const Devices& devices, size_t device) const;

 private:
  struct Card {
    int sharers = 0;
    int holds = 0;  // how many of the sharers are holds
    Shares used = {};
  };

  struct SharedAllocation {
    DeviceAllocation allocation;
    int pods = 0;
  };

  // Counts one user of a shared claim's device. Returns whether that was the first to come, or the
  // last to go.
  bool count_pod(const DeviceAllocation& allocation, int sign);

  std::vector<Card> cards_;
  std::vector<Amount> counters_;
  std::vector<SharedAllocation> shared_;
  Amount whole_gpus_ = 0;
  Amount unlisted_ = 0;
};

}  // namespace muster::engine
