#include "dialects/storage.h"

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using objects::Value;

struct PlaceLabel {
  std::string_view old_name;
  std::string_view name;
};

constexpr std::array kPlaceLabels = {
    PlaceLabel{"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    PlaceLabel{"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
};

NodeTerm has_value(std::string_view label, std::vector<std::string> values) {
  return {.labels = {{std::string(label), Operator::In, std::move(values)}}};
}

// A node that says nothing of its zone or region reaches every volume.
NodeTerm says_no_place() {
  NodeTerm term;
  for (const auto& [old_name, name] : kPlaceLabels) {
    term.labels.push_back({std::string(old_name), Operator::DoesNotExist});
    term.labels.push_back({std::string(name), Operator::DoesNotExist});
  }
  return term;
}

void add_place_labels(const Value& labels, std::vector<NodeSelector>& reach) {
  for (const auto& [old_name, name] : kPlaceLabels) {
    for (const std::string_view label : {old_name, name}) {
      if (!labels[label]) continue;
      const std::vector<std::string> places = absl::StrSplit(labels[label].text(), "__");
      reach.push_back({has_value(label, places), has_value(name, places), says_no_place()});
    }
  }
}

}  // namespace

Claim decode_claim(const Value& object) {
  Claim claim{.metadata = decode_metadata(object, Scope::Namespaced)};
  note_problem(claim.problem, [&] {
    claim.volume = object["spec"]["volumeName"].text();
    claim.bound = !claim.volume.empty() &&
                  object["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"];
    claim.lost = equals_ignoring_case(object["status"]["phase"].text(), "Lost");
    claim.single_pod = std::ranges::any_of(
        object["spec"]["accessModes"].texts(),
        [](const std::string& mode) { return equals_ignoring_case(mode, "ReadWriteOncePod"); });
    claim.owner_uid = decode_controller(object).value_or(Owner{}).uid;
  });
  return claim;
}

Volume decode_volume(const Value& object) {
  Volume volume{.metadata = decode_metadata(object, Scope::Cluster)};
  note_problem(volume.problem, [&] {
    if (const Value required = object["spec"]["nodeAffinity"]["required"]) {
      volume.reach.push_back(decode_node_selector(required));
    }
    add_place_labels(object["metadata"]["labels"], volume.reach);
  });
  return volume;
}

}  // namespace muster::dialects
