#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/card_charge.h"
#include "model/labels.h"
#include "model/node_rules.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

inline constexpr std::string_view kNamespaceNameLabel = "kubernetes.io/metadata.name";

// Something that a node has one of, such as a host port or an attached disk.
struct ExclusiveResource {
  std::string name;
  std::string part = {};  // a port's address; empty for all of them
  bool shared = false;    // a disk that is only read

  bool conflicts_with(const ExclusiveResource& other) const;
  auto operator<=>(const ExclusiveResource&) const = default;
};

struct PodFilter {
  Selector labels = {};
  // With neither of these, the filter means the namespace of the pod that has the term.
  std::vector<std::string> namespaces = {};
  std::optional<Selector> namespace_labels = {};
  auto operator<=>(const PodFilter&) const = default;
};

// A rule about the other pods in a node's domain.
struct InterPodTerm {
  enum class Kind {
    Affinity,
    AntiAffinity,
    Spread,
    // The pod's group keeps to one domain, where the filter's pods of other groups must not be.
    // As affinity and anti-affinity, that would be two different terms for each group.
    ExclusiveTopology,
  };

  Kind kind = Kind::Affinity;
  int weight = 0;            // 0: required
  std::string topology_key;  // empty: the whole cluster is one domain
  PodFilter pods = {};
  // Labels in which the other pods must equal, or differ from, the pod that has the term.
  std::vector<std::string> same_labels = {};
  std::vector<std::string> different_labels = {};

  int max_skew = 1;
  int min_domains = 1;
  bool spread_honors_selector = true;
  bool spread_honors_taints = false;

  // Pods of one namespace that agree in these labels are one group.
  std::vector<std::string> group_labels = {};

  bool required() const { return weight == 0; }
  bool is_exclusive() const { return kind == Kind::ExclusiveTopology; }
  auto operator<=>(const InterPodTerm&) const = default;
};

// A claim for devices or a volume that several pods use. It takes its room once on each node, and
// is charged once to each workload.
struct SharedClaim {
  std::string name;
  Resources requests = {};
  Resources charges = {};
  Amount thousandths = 0;  // of an accelerator
  std::vector<CardCharge> card_charges = {};
  auto operator<=>(const SharedClaim&) const = default;
};

// All that a pod asks for. It holds no name, so equal pods share one whatever their owner.
struct PodShape {
  Resources requests = {};  // with the 1 of `pods` that every pod takes
  std::vector<ExclusiveResource> exclusive_resources = {};
  NodeRules node_rules = {};
  std::vector<InterPodTerm> inter_pod_terms = {};
  DeviceRequest devices = {};
  Resources charges = {};  // to its queue for those, on top of its requests
  std::vector<CardCharge> card_charges = {};
  std::vector<SharedClaim> shared_claims = {};

  // Of an accelerator, however the pod asks for it. To add pods up, use `AcceleratorCount`.
  Amount thousandths() const;
  bool has_exclusive_topology() const;
  auto operator<=>(const PodShape&) const = default;
};

// Adds up the accelerators of pods, with each claim that they share once.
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

// A hash of a namespace and of the values of a term's `group_labels`.
enum class ExclusiveGroupId : uint64_t { None = 0 };

// A shape, and how other pods' terms see the pod.
struct PodProfile {
  ShapeRef shape;
  std::string ns = {};  // its namespace
  Labels labels = {};

  // The term with this pod's namespace and labels filled in.
  InterPodTerm resolve(InterPodTerm term) const;
  ExclusiveGroupId group_by(const std::vector<std::string>& group_labels) const;
  bool operator==(const PodProfile&) const = default;
};

using ProfileRef = std::shared_ptr<const PodProfile>;

// Never used twice, even for a pod that is made again under its name.
enum class PodId : uint64_t { None = 0 };

// A pod that takes room on a node, whoever put it there.
struct AssignedPod {
  enum class State { Bound, Terminating, Nominated };

  std::string node;
  ProfileRef profile;
  State state = State::Bound;
  int32_t priority = 0;
  Duration grace_period = {};
  Time since = kNever;
  Time ends = kNever;      // by a deadline of its own
  bool permanent = false;  // it stays as long as its node
  bool backfilled = false;
  DeviceAllocations allocations = {};
  bool is_service = false;   // it runs until somebody deletes it
  bool is_expected = false;  // a bind that is under way has its room already
};

// One that is no pod, and only holds devices.
AssignedPod device_holder(std::string node, std::vector<DeviceAllocation> allocations);

}  // namespace muster
