#include "dialects/pod.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/pod_requests.h"
#include "dialects/pod_shape.h"

namespace muster::dialects {
namespace {

using objects::Value;
using Int32 = std::numeric_limits<int32_t>;

void decode_spec(const Value& spec, PodTemplate& decoded) {
  decoded.scheduler = spec["schedulerName"].text();
  decoded.node = spec["nodeName"].text();
  decoded.priority_class = spec["priorityClassName"].text();
  if (const Value priority = spec["priority"]) {
    decoded.priority = decode_integer(priority, Int32::min(), Int32::max(), 0);
  }
  if (!spec["overhead"]) decoded.runtime_class = spec["runtimeClassName"].text();
  decoded.grace_period = std::chrono::seconds(std::clamp<int64_t>(
      spec["terminationGracePeriodSeconds"].integer().value_or(30), 0, Int32::max()));
  for (const Value& gate : spec["schedulingGates"].items()) {
    const std::string name = gate["name"].text();
    const bool kueues = name == kAdmissionGate || name == kTopologyGate;
    decoded.awaits_release |= kueues;
    if (!kueues) decoded.gates.push_back(name);
  }
  decoded.preempts = !equals_ignoring_case(spec["preemptionPolicy"].text(), "Never");
  decoded.node_selector = decode_labels(spec["nodeSelector"]);
  decoded.has_deadline = static_cast<bool>(spec["activeDeadlineSeconds"]);
  decoded.limits = effective_limits(spec);
  for (const Value& volume : spec["volumes"].items()) {
    if (const Value claim = volume["persistentVolumeClaim"]) {
      decoded.claims.push_back({claim["claimName"].text()});
    } else if (volume["ephemeral"]) {
      decoded.claims.push_back({volume["name"].text(), true});
    }
  }
  if (spec["containers"].items().empty()) throw objects::InputError("spec.containers is missing");
}

// Placing a pod without one of its hard constraints would be a guess.
void refuse_unsupported(const Value& spec) {
  if (!spec["resourceClaims"].items().empty()) {
    spec["resourceClaims"].reject("Muster does not allocate claimed devices");
  }
  for (const std::string_view link : {"schedulingGroup", "workloadRef"}) {
    if (spec[link]) spec[link].reject("Muster does not read Kubernetes' PodGroup API");
  }
}

std::optional<int> index_in(const Value& value) {
  int index = 0;
  if (absl::SimpleAtoi(value.text(), &index) && index >= 0) return index;
  return std::nullopt;
}

void decode_status(const Value& status, Pod& pod) {
  pod.phase = decode_choice<Phase>(status, "phase",
                                   {{"", Phase::Pending},
                                    {"Pending", Phase::Pending},
                                    {"Running", Phase::Running},
                                    {"Unknown", Phase::Running},
                                    {"Succeeded", Phase::Succeeded},
                                    {"Failed", Phase::Failed}});
  if (pod.phase == Phase::Failed) {
    // A kubelet gives a reason when the pod failed by its doing, and none when a container did.
    const std::string reason = status["reason"].text();
    pod.rejected = !reason.empty() && reason != "DeadlineExceeded";
  }
  pod.ready = has_condition(status, "Ready");
  pod.disrupted = has_condition(status, "DisruptionTarget");
  if (pod.bound()) return;
  pod.nominated_node = status["nominatedNodeName"].text();
  const Value scheduled = find_condition(status, "PodScheduled");
  pod.condition = {scheduled["reason"].text(), scheduled["message"].text()};
}

void decode_ties(const Value& object, Pod& pod) {
  const Value metadata = object["metadata"];
  pod.membership.group = decode_group_name(metadata);
  pod.owner = decode_controller(object);
  pod.handed_node = metadata["annotations"][kNodeAnnotation].text();
  pod.queueing = decode_queueing(metadata);
  const Value index = metadata["annotations"][kCompletionIndex];
  pod.completion_index = index_in(index ? index : metadata["labels"][kCompletionIndex]);
  if (pod.membership.group.empty()) return;
  pod.membership.total = decode_group_total(metadata);
  pod.membership.role = metadata["annotations"]["kueue.x-k8s.io/role-hash"].text();
  pod.membership.rank = decode_group_rank(metadata);
  if (pod.bound()) pod.bound_rank = index_in(metadata["annotations"][kRankAnnotation]);
}

std::string source_of(const Value& object) {
  const auto json = [](const Value& value) { return value ? value.json() : "{}"; };
  const Value metadata = object["metadata"];
  return fmt::format(R"({{"metadata":{{"labels":{},"annotations":{}}},"spec":{}}})",
                     json(metadata["labels"]), json(metadata["annotations"]), json(object["spec"]));
}

}  // namespace

PodTemplate decode_pod_template(const Value& object) {
  PodTemplate decoded;
  std::string& problem = decoded.problem;
  Value spec;
  Value status;
  note_problem(problem, [&] {
    spec = object["spec"];
    status = object["status"];
    decode_spec(spec, decoded);
    refuse_unsupported(spec);
  });
  decoded.shape = std::make_shared<PodShape>(decode_shape(spec, status, problem));
  note_problem(problem, [&] {
    decoded.labels = decode_labels(object["metadata"]["labels"]);
    if (decoded.node.empty() || !status || decoded.labels.find(kQueueNameLabel)) {
      decoded.source = std::make_shared<std::string>(source_of(object));
    }
    decoded.network = decode_network_request(object["metadata"]);
  });
  return decoded;
}

Pod decode_pod(const Value& object) {
  Pod pod{.metadata = decode_metadata(object, Scope::Namespaced),
          .spec = decode_pod_template(object)};
  note_problem(pod.spec.problem, [&] { decode_ties(object, pod); });
  note_problem(pod.spec.problem, [&] { decode_status(object["status"], pod); });
  return pod;
}

}  // namespace muster::dialects
