#include "dialects/kueue/annotations.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

constexpr size_t kMaxSliceLayers = 3;

std::vector<std::string> decode_levels(const Value& list) {
  std::vector<std::string> levels;
  for (const Value& item : list.items()) {
    const std::string label = item["nodeLabel"].text();
    if (label.empty()) list.reject("a level has no nodeLabel");
    if (std::ranges::count(levels, label) > 0) list.reject(fmt::format("{} is repeated", label));
    if (std::ranges::count(levels, kHostnameLabel) > 0) list.reject("the host name must come last");
    if (levels.size() == kMaxTopologyLevels)
      list.reject(fmt::format("there are over {}", kMaxTopologyLevels));
    levels.push_back(label);
  }
  if (levels.empty()) throw InputError("spec.levels is missing");
  return levels;
}

SliceRequest decode_slice(const Value& level, const Value& size) {
  if (!level || !size) throw InputError("a slice needs both a topology level and a size");
  return {level.text(), decode_int32(size, 1, kMaxWorkloadPods, 1)};
}

std::vector<SliceRequest> decode_slice_layers(const Value& annotation) {
  std::vector<SliceRequest> slices;
  try {
    formats::JsonParser parser;
    for (const Value& layer : parser.parse(annotation.text()).items()) {
      slices.push_back(decode_slice(layer["topology"], layer["size"]));
    }
  } catch (const InputError& error) {
    annotation.reject(error.what());
  }
  if (slices.empty() || slices.size() > kMaxSliceLayers) {
    annotation.reject(fmt::format("must list 1 to {} layers", kMaxSliceLayers));
  }
  for (size_t inner = 1; inner < slices.size(); ++inner) {
    if (slices[inner - 1].size % slices[inner].size != 0) {
      annotation.reject("each size must divide the one before it");
    }
  }
  return slices;
}

std::vector<SliceRequest> decode_slices(const Value& annotations, int usual_size) {
  const Value level = annotations["kueue.x-k8s.io/podset-slice-required-topology"];
  const Value size = annotations["kueue.x-k8s.io/podset-slice-size"];
  const Value layers = annotations["kueue.x-k8s.io/podset-slice-required-topology-constraints"];
  if (layers && (level || size)) layers.reject("cannot be combined with a slice level or size");
  if (layers) return decode_slice_layers(layers);
  if (level && !size && usual_size > 0) return {{level.text(), usual_size}};
  if (level || size) return {decode_slice(level, size)};
  return {};
}

std::optional<int> decode_rank(const Value& value) {
  if (!value) return std::nullopt;
  return decode_int32(value, 0, kMaxWorkloadPods - 1, 0);
}

}  // namespace

TopologyObject decode_topology(const Value& object) {
  TopologyObject decoded{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  decoded.topology.name = decoded.metadata.name;
  capture_error(decoded.error,
                [&] { decoded.topology.levels = decode_levels(object["spec"]["levels"]); });
  return decoded;
}

PodSetTopology decode_pod_set_topology(const Value& metadata, int usual_slice_size) {
  using enum TopologyRequest::Kind;
  const Value annotations = metadata["annotations"];
  PodSetTopology request{.topology = {.slices = decode_slices(annotations, usual_slice_size)},
                         .pod_set_group = annotations["kueue.x-k8s.io/podset-group-name"].text()};
  const auto ask = [&](TopologyRequest::Kind kind, std::string level) {
    if (request.topology.kind != None) {
      throw InputError("only one of required, preferred and unconstrained topology may be set");
    }
    request.topology.kind = kind;
    request.topology.level = std::move(level);
  };
  if (const Value level = annotations["kueue.x-k8s.io/podset-required-topology"]) {
    ask(Required, level.text());
  }
  if (const Value level = annotations["kueue.x-k8s.io/podset-preferred-topology"]) {
    ask(Preferred, level.text());
  }
  if (annotations["kueue.x-k8s.io/podset-unconstrained-topology"].boolean().value_or(false)) {
    ask(Unconstrained, "");
  }
  return request;
}

QueueRequest decode_queue_request(const Value& metadata) {
  const Value labels = metadata["labels"];
  const Value annotations = metadata["annotations"];
  QueueRequest queue_request{labels[kQueueNameLabel].text(),
                             labels["kueue.x-k8s.io/priority-class"].text()};
  queue_request.gates = annotations["kueue.x-k8s.io/admission-gated-by"].text();
  constexpr std::string_view kPrebuilt = "kueue.x-k8s.io/prebuilt-workload-name";
  if (labels[kPrebuilt] || annotations[kPrebuilt]) queue_request.unsupported = kPrebuilt;
  capture_error(queue_request.error, [&] {
    if (const Value limit = labels["kueue.x-k8s.io/max-exec-time-seconds"])
      queue_request.time_limit = std::chrono::seconds(decode_integer(limit, 1, INT32_MAX, 1));
  });
  capture_error(queue_request.error, [&] {
    queue_request.elastic = annotations["kueue.x-k8s.io/elastic-job"].boolean().value_or(false);
  });
  capture_error(queue_request.error, [&] {
    constexpr std::string_view kProvisioningPrefix = "provreq.kueue.x-k8s.io/";
    for (const Value& annotation : annotations.fields()) {
      if (annotation.key().starts_with(kProvisioningPrefix))
        queue_request.provisioning_parameters.set(
            annotation.key().substr(kProvisioningPrefix.size()), annotation.text());
    }
  });
  return queue_request;
}

std::string decode_group_name(const Value& metadata) {
  constexpr std::string_view kKey = "kueue.x-k8s.io/pod-group-name";
  const Value annotation = metadata["annotations"][kKey];
  return (annotation ? annotation : metadata["labels"][kKey]).text();
}

void decode_group_membership(const Value& metadata, PodGroupMembership& into) {
  constexpr std::string_view kKey = "kueue.x-k8s.io/pod-group-total-count";
  const Value annotations = metadata["annotations"];
  const Value total = annotations[kKey];
  if (!total) throw InputError(fmt::format("the annotation {} is missing", kKey));
  into.total = decode_int32(total, 1, kMaxWorkloadPods, 1);
  into.index_offset = decode_rank(annotations["kueue.x-k8s.io/pod-index-offset"]).value_or(0);
  // Kueue treats any other value as if the annotation were absent.
  const auto says = [&](std::string_view key, std::string_view word) {
    return equals_ignoring_case(annotations[key].text(), word);
  };
  into.is_serving = says("kueue.x-k8s.io/pod-group-serving", "true");
  into.is_admitted_fast = says("kueue.x-k8s.io/pod-group-fast-admission", "true");
  into.is_retriable = !says("kueue.x-k8s.io/retriable-in-group", "false");
}

std::optional<int> decode_group_rank(const Value& metadata) {
  const Value labels = metadata["labels"];
  const Value other_label = metadata["annotations"]["kueue.x-k8s.io/pod-group-pod-index-label"];
  const Value index = labels["kueue.x-k8s.io/pod-group-pod-index"];
  return decode_rank(index || !other_label ? index : labels[other_label.text()]);
}

}  // namespace muster::dialects
