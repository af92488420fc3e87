#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"

namespace muster {

inline constexpr std::string_view kNamespaceNameLabel = "kubernetes.io/metadata.name";

// Selects pods by their labels and their namespace.
struct PodFilter {
  Selector labels = {};
  // If both of these are unset, the filter selects the namespace of the pod that has the term.
  std::vector<std::string> namespaces = {};
  std::optional<Selector> namespace_labels = {};
  auto operator<=>(const PodFilter&) const = default;
};

// A pod affinity, anti-affinity or spread term: a rule about the other pods in a node's domain.
struct InterPodTerm {
  enum class Kind {
    Affinity,
    AntiAffinity,
    Spread,
    // The pod's group stays in one domain, which it shares with no selected pod of another group.
    // Written as affinity and anti-affinity, this would take two distinct terms for every group.
    ExclusiveTopology,
  };

  Kind kind = Kind::Affinity;
  int weight = 0;            // 0 for a required term
  std::string topology_key;  // if empty, the whole cluster is one domain
  PodFilter pods = {};
  // Label keys whose values on the other pods must equal, or differ from, those on the pod that has
  // the term, as with matchLabelKeys and mismatchLabelKeys.
  std::vector<std::string> same_labels = {};
  std::vector<std::string> different_labels = {};

  int max_skew = 1;
  int min_domains = 1;
  bool spread_honors_selector = true;
  bool spread_honors_taints = false;

  // For an exclusive topology: pods of one namespace that agree in these labels form one group.
  std::vector<std::string> group_labels = {};

  bool required() const { return weight == 0; }
  bool is_exclusive() const { return kind == Kind::ExclusiveTopology; }
  auto operator<=>(const InterPodTerm&) const = default;
};

// Identifies the group of an exclusive topology: a hash of the namespace and of the values of the
// term's `group_labels`.
enum class ExclusiveGroupId : uint64_t { None = 0 };

}  // namespace muster
