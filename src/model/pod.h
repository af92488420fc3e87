#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/card_charge.h"
#include "model/inter_pod_term.h"
#include "model/labels.h"
#include "model/node_rules.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// Something of which a node has only one, such as a host port or an attached disk.
struct ExclusiveResource {
  std::string name;
  std::string part = {};  // a port's host IP; empty for all addresses
  bool shared = false;    // a disk that is mounted read-only

  bool conflicts_with(const ExclusiveResource& other) const;
  auto operator<=>(const ExclusiveResource&) const = default;
};

// A device or volume claim that several pods use. It consumes resources once on each node, and is
// charged to quota once for each workload.
struct SharedClaim {
  std::string name;
  Resources requests = {};
  Resources charges = {};
  Amount thousandths = 0;  // of an accelerator
  std::vector<CardCharge> card_charges = {};
  auto operator<=>(const SharedClaim&) const = default;
};

// Everything that a pod asks for. A shape holds no name, so equal pods share one whatever their
// owner.
struct PodShape {
  Resources requests = {};  // includes the 1 of `pods` that every pod takes
  std::vector<ExclusiveResource> exclusive_resources = {};
  NodeRules node_rules = {};
  std::vector<InterPodTerm> inter_pod_terms = {};
  DeviceRequest devices = {};
  Resources charges = {};  // the quota charged for the devices, on top of `requests`
  std::vector<CardCharge> card_charges = {};
  std::vector<SharedClaim> shared_claims = {};

  // The pod's accelerators in thousandths, however it asks for them. To sum several pods, use
  // `AcceleratorCount`.
  Amount thousandths() const;
  bool has_exclusive_topology() const;
  auto operator<=>(const PodShape&) const = default;
};

// Sums the accelerators of pods, counting each shared claim once.
class AcceleratorCount {
 public:
  void add(const PodShape& shape, int64_t pods = 1);

  Amount thousandths() const { return thousandths_; }
  double accelerators() const { return static_cast<double>(thousandths_) / kWholeCard; }

 private:
  Amount thousandths_ = 0;
  std::set<std::string> claims_;
};

using ShapeRef = std::shared_ptr<const PodShape>;

// A pod's shape, with the namespace and labels by which other pods' terms select it.
struct PodProfile {
  ShapeRef shape;
  std::string ns = {};
  Labels labels = {};

  // Returns the term with this pod's namespace and label values filled in.
  InterPodTerm resolve(InterPodTerm term) const;
  ExclusiveGroupId group_by(const std::vector<std::string>& group_labels) const;
  bool operator==(const PodProfile&) const = default;
};

using ProfileRef = std::shared_ptr<const PodProfile>;

// Never reused, even for a pod that is recreated under the same name.
enum class PodId : uint64_t { None = 0 };

// A pod that is bound to a node, terminating there or nominated for it, by any scheduler.
struct AssignedPod {
  enum class State { Bound, Terminating, Nominated };

  std::string node;
  ProfileRef profile;
  State state = State::Bound;
  int32_t priority = 0;
  Duration grace_period = {};
  Time since = kNever;
  Time ends = kNever;      // set if the pod has a deadline of its own
  bool permanent = false;  // it stays as long as its node, as a DaemonSet's pod does
  bool backfilled = false;
  DeviceAllocations allocations = {};
  bool is_service = false;   // it runs until it is deleted
  bool is_expected = false;  // a bind in flight has already taken capacity for it
};

// An entry that stands for no pod, and only keeps these devices in use.
AssignedPod device_holder(std::string node, std::vector<DeviceAllocation> allocations);

}  // namespace muster
