#pragma once

#include <map>
#include <set>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// What reservations need of one node's devices, beyond what is taken now. It compares the ledger as
// it was when this was made with the ledger while that shows a later time.
class ReservedDevices {
 public:
  // The node must have devices.
  ReservedDevices(const Ledger& ledger, NodeId node);

  // For a reserved pod. It gets devices that will have been freed, and leaves idle ones to others.
  DeviceAllocations choose(const PodShape& shape);
  // Takes note of the later time. Returns how many more whole GPUs are taken then than now.
  Amount keep_what_is_taken();
  // They keep others off all that was noted.
  void add_slots(Transaction& transaction) const;

 private:
  void keep_all_for(const DeviceRequest& request);
  void keep_share(size_t device, bool is_wanted_whole);

  const Ledger& ledger_;
  NodeId node_;
  const Devices& devices_;
  DeviceUse present_;
  Amount idle_gpus_;                  // at present
  std::set<DeviceAllocation> whole_;  // devices that are kept whole
  std::map<size_t, Amounts> shares_;  // of those that are kept in part, by device
  bool counts_cards_ = false;         // some pod would take any of them
  Amount owed_ = 0;                   // to those, in thousandths
};

}  // namespace muster::engine
