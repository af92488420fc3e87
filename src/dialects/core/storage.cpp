#include "dialects/core/storage.h"

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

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

// A node without zone or region labels can use every volume.
NodeTerm says_no_place() {
  NodeTerm term;
  for (const auto& [old_name, name] : kPlaceLabels) {
    term.labels.push_back({std::string(old_name), Operator::DoesNotExist});
    term.labels.push_back({std::string(name), Operator::DoesNotExist});
  }
  return term;
}

void add_place_labels(const Value& labels, std::vector<NodeSelector>& selectors) {
  for (const auto& [old_name, name] : kPlaceLabels) {
    for (const std::string_view label : {old_name, name}) {
      if (!labels[label]) continue;
      const std::vector<std::string> places = absl::StrSplit(labels[label].text(), "__");
      selectors.push_back({has_value(label, places), has_value(name, places), says_no_place()});
    }
  }
}

Amount size_in(const Value& value) {
  return value ? parse_amount(kMemory, value.text()).value_or(0) : 0;
}

// The beta annotation overrides the field.
Value class_named_by(const Value& object) {
  const Value beta = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  return beta ? beta : object["spec"]["storageClassName"];
}

VolumeSpec decode_volume_spec(const Value& object, const Value& size) {
  const Value spec = object["spec"];
  VolumeSpec terms{class_named_by(object).text(), size_in(size), spec["accessModes"].texts(),
                   equals_ignoring_case(spec["volumeMode"].text(), "Block")};
  std::ranges::sort(terms.access_modes);
  return terms;
}

void decode_class(const Value& object, StorageRule& rule) {
  rule.subject = object["provisioner"].text();
  rule.holds = equals_ignoring_case(object["volumeBindingMode"].text(), "WaitForFirstConsumer");
  const Value annotations = object["metadata"]["annotations"];
  rule.is_default =
      annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
      annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
  for (const Value& term : object["allowedTopologies"].items()) {
    if (!rule.node_selector) rule.node_selector.emplace();
    Selector& labels = rule.node_selector->emplace_back().labels;
    for (const Value& label : term["matchLabelExpressions"].items())
      labels.push_back({label["key"].text(), Operator::In, label["values"].texts()});
  }
}

}  // namespace

bool VolumeSpec::covers(const VolumeSpec& asked) const {
  return size >= asked.size && is_block == asked.is_block &&
         std::ranges::includes(access_modes, asked.access_modes);
}

bool StorageRule::provisions() const {
  return !subject.empty() && subject != "kubernetes.io/no-provisioner";
}

bool satisfies_claim(const PersistentVolume& volume, const PersistentVolumeClaim& claim) {
  return volume.spec.covers(claim.spec) && matches(claim.volumes, volume.labels);
}

StorageRule decode_storage_rule(StorageRule::Kind kind, const Value& object) {
  using enum StorageRule::Kind;
  StorageRule rule{decode_metadata(object, kind == Capacity ? ResourceScope::Namespaced
                                                            : ResourceScope::Cluster),
                   kind};
  capture_error(rule.error, [&] {
    if (kind == Class) decode_class(object, rule);
    if (kind == Driver) rule.holds = object["spec"]["storageCapacity"].boolean().value_or(false);
    for (const Value& driver : object["spec"]["drivers"].items()) {
      if (const Value count = driver["allocatable"]["count"])
        rule.limits[driver["name"].text()] = decode_integer(count, 0, INT32_MAX, 0);
    }
    if (kind != Capacity || !object["nodeTopology"]) return;
    rule.subject = object["storageClassName"].text();
    rule.size = size_in(object[object["maximumVolumeSize"] ? "maximumVolumeSize" : "capacity"]);
    const Selector labels = decode_label_selector(object["nodeTopology"]);
    if (!labels.empty()) rule.node_selector = {{labels}};
  });
  return rule;
}

PersistentVolumeClaim decode_claim(const Value& object) {
  PersistentVolumeClaim claim{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(claim.error, [&] {
    claim.volume = object["spec"]["volumeName"].text();
    claim.bound = !claim.volume.empty() &&
                  object["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"];
    claim.lost = equals_ignoring_case(object["status"]["phase"].text(), "Lost");
    claim.single_pod = std::ranges::any_of(
        object["spec"]["accessModes"].texts(),
        [](const std::string& mode) { return equals_ignoring_case(mode, "ReadWriteOncePod"); });
    const Value spec = object["spec"];
    claim.spec = decode_volume_spec(object, spec["resources"]["requests"]["storage"]);
    claim.names_class = static_cast<bool>(class_named_by(object));
    claim.volumes = decode_label_selector(spec["selector"]);
    claim.selected_node = object["metadata"]["annotations"][kSelectedNodeAnnotation].text();
    claim.owner_uid = decode_controller(object).value_or(OwnerReference{}).uid;
  });
  return claim;
}

PersistentVolume decode_volume(const Value& object) {
  PersistentVolume volume{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(volume.error, [&] {
    if (const Value required = object["spec"]["nodeAffinity"]["required"]) {
      volume.node_affinity.push_back(decode_node_selector(required));
    }
    add_place_labels(object["metadata"]["labels"], volume.node_affinity);
    const Value spec = object["spec"];
    volume.spec = decode_volume_spec(object, spec["capacity"]["storage"]);
    volume.labels = decode_labels(object["metadata"]["labels"]);
    volume.driver = spec["csi"]["driver"].text();
    if (const Value claim = spec["claimRef"])
      volume.claim = claim["namespace"].text() + '/' + claim["name"].text();
    volume.claim_uid = spec["claimRef"]["uid"].text();
    const std::string phase = object["status"]["phase"].text();
    volume.is_available =
        !volume.metadata.deleting && (phase.empty() || equals_ignoring_case(phase, "Available"));
  });
  return volume;
}

}  // namespace muster::dialects
