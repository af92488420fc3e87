#pragma once

#include <map>
#include <set>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// What reservations need of one node's devices, beyond what is taken now. It compares the ledger as
// it was when this was made with the ledger while that shows a later time.
class DeviceReserve {
 public:
  // The node must have devices.
  DeviceReserve(const Ledger& ledger, NodeId node);

  // For a reserved pod. It gets devices that will have been freed, and leaves idle ones to others.
  Grants choose(const PodShape& shape);
  // Takes note of the later time. Returns how many more whole GPUs are taken then than now.
  Amount keep_what_is_taken();
  // For a slot that keeps others off all that was noted.
  Grants grants() const;

 private:
  void keep_share(size_t device, bool is_wanted_whole);

  const Ledger& ledger_;
  NodeId node_;
  const Devices& devices_;
  DeviceUse present_;
  Amount idle_gpus_;                  // at present
  std::set<Grant> whole_;             // devices that cannot be shared
  std::map<size_t, Amounts> shares_;  // of those that can, by device
};

}  // namespace muster::engine
