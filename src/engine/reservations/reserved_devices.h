#pragma once

#include <map>
#include <set>

#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"

namespace muster::engine {

// Computes what reservations need of one node's devices, beyond what is in use now. It compares the
// ledger as it was at construction with the ledger while a transaction shows a later time.
class ReservedDevices {
 public:
  // The node must have devices.
  ReservedDevices(const Ledger& ledger, NodeId node);

  // Chooses devices for a reserved pod. It prefers devices that will have been freed, and leaves
  // idle ones to other pods.
  DeviceAllocations choose(const PodShape& shape);
  // Records the device usage at the later time. Returns how many more whole GPUs are in use then
  // than now.
  Amount keep_what_is_taken();
  // Adds slots that keep other pods off everything that was recorded.
  void add_slots(Transaction& transaction) const;

 private:
  void keep_all_for(const DeviceRequest& request);
  void keep_share(size_t device, bool is_wanted_whole);

  const Ledger& ledger_;
  NodeId node_;
  const Devices& devices_;
  DeviceUse present_;
  Amount idle_gpus_;                  // at construction
  std::set<DeviceAllocation> whole_;  // the devices that are reserved whole
  std::map<size_t, Amounts> shares_;  // the amounts reserved on shared devices, by device
  bool counts_cards_ = false;         // some reserved pod would take any card
  Amount owed_ = 0;                   // the thousandths reserved for such pods
};

}  // namespace muster::engine
