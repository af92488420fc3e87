#include "dialects/kueue.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using objects::InputError;
using objects::Value;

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

SliceWish decode_slice(const Value& level, const Value& size) {
  if (!level || !size) throw InputError("a slice needs both a topology level and a size");
  return {level.text(), decode_int32(size, 1, kMaxWorkloadPods, 1)};
}

std::vector<SliceWish> decode_slice_layers(const Value& annotation) {
  std::vector<SliceWish> slices;
  try {
    objects::JsonParser parser;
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

std::vector<SliceWish> decode_slices(const Value& annotations, int usual_size) {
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
  TopologyObject decoded{.metadata = decode_metadata(object, Scope::Cluster)};
  decoded.topology.name = decoded.metadata.name;
  note_problem(decoded.problem,
               [&] { decoded.topology.levels = decode_levels(object["spec"]["levels"]); });
  return decoded;
}

NetworkRequest decode_network_request(const Value& metadata, int usual_slice_size) {
  using enum TopologyWish::Kind;
  const Value annotations = metadata["annotations"];
  NetworkRequest request{.wish = {.slices = decode_slices(annotations, usual_slice_size)},
                         .together_with = annotations["kueue.x-k8s.io/podset-group-name"].text()};
  const auto ask = [&](TopologyWish::Kind kind, std::string level) {
    if (request.wish.kind != None) {
      throw InputError("only one of required, preferred and unconstrained topology may be set");
    }
    request.wish.kind = kind;
    request.wish.level = std::move(level);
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

Queueing decode_queueing(const Value& metadata) {
  const Value labels = metadata["labels"];
  const Value annotations = metadata["annotations"];
  Queueing queueing{labels[kQueueNameLabel].text(), labels["kueue.x-k8s.io/priority-class"].text()};
  queueing.gates = annotations["kueue.x-k8s.io/admission-gated-by"].text();
  constexpr std::string_view kPrebuilt = "kueue.x-k8s.io/prebuilt-workload-name";
  if (labels[kPrebuilt] || annotations[kPrebuilt]) queueing.unsupported = kPrebuilt;
  note_problem(queueing.problem, [&] {
    if (const Value limit = labels["kueue.x-k8s.io/max-exec-time-seconds"])
      queueing.time_limit = std::chrono::seconds(decode_integer(limit, 1, INT32_MAX, 1));
  });
  note_problem(queueing.problem, [&] {
    queueing.elastic = annotations["kueue.x-k8s.io/elastic-job"].boolean().value_or(false);
  });
  note_problem(queueing.problem, [&] {
    constexpr std::string_view kPrefix = "provreq.kueue.x-k8s.io/";
    for (const Value& annotation : annotations.fields()) {
      if (annotation.key().starts_with(kPrefix))
        queueing.provisioning_parameters.set(annotation.key().substr(kPrefix.size()),
                                             annotation.text());
    }
  });
  return queueing;
}

std::string decode_group_name(const Value& metadata) {
  constexpr std::string_view kKey = "kueue.x-k8s.io/pod-group-name";
  const Value annotation = metadata["annotations"][kKey];
  return (annotation ? annotation : metadata["labels"][kKey]).text();
}

void decode_group_terms(const Value& metadata, Membership& into) {
  constexpr std::string_view kKey = "kueue.x-k8s.io/pod-group-total-count";
  const Value annotations = metadata["annotations"];
  const Value total = annotations[kKey];
  if (!total) throw InputError(fmt::format("the annotation {} is missing", kKey));
  into.total = decode_int32(total, 1, kMaxWorkloadPods, 1);
  into.index_offset = decode_rank(annotations["kueue.x-k8s.io/pod-index-offset"]).value_or(0);
  // Kueue takes any other word as if the annotation were not there.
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
