#include "dialects/core/pod.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/core/pod_requests.h"
#include "dialects/core/pod_shape.h"
#include "dialects/core/pod_status.h"
#include "dialects/fields.h"
#include "dialects/volcano/group.h"

namespace muster::dialects {
namespace {

using formats::Value;
using Int32 = std::numeric_limits<int32_t>;

void decode_spec(const Value& spec, PodCommon& decoded) {
  decoded.scheduler = spec["schedulerName"].text();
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
    decoded.has_admission_gate |= kueues;
    if (!kueues) decoded.gates.push_back(name);
  }
  decoded.always_restarts = equals_ignoring_case(spec["restartPolicy"].text(), "Always");
  decoded.preempts = !equals_ignoring_case(spec["preemptionPolicy"].text(), "Never");
  decoded.node_selector = decode_labels(spec["nodeSelector"]);
  decoded.deadline = decode_seconds(spec["activeDeadlineSeconds"]);
  decoded.limits = effective_limits(spec);
  for (const Value& volume : spec["volumes"].items()) {
    if (const Value claim = volume["persistentVolumeClaim"]) {
      decoded.claims.push_back({claim["claimName"].text()});
    } else if (volume["ephemeral"]) {
      decoded.claims.push_back({volume["name"].text(), true});
    }
  }
  if (spec["containers"].items().empty()) throw formats::InputError("spec.containers is missing");
}

// All the hosts of a TPU slice are one node pool.
void keep_to_tpu_slice(PodCommon& pods, const PodShape& shape, int usual_slice_size) {
  const std::string* topology = pods.node_selector.find("cloud.google.com/gke-tpu-topology");
  const Amount chips = shape.requests["google.com/tpu"];
  if (!topology || chips == 0 || pods.network.topology != TopologyRequest{}) return;
  double all_chips = 1;
  for (const absl::string_view side : absl::StrSplit(*topology, 'x')) {
    if (int length = 0; absl::SimpleAtoi(side, &length)) all_chips *= length;
  }
  if (all_chips <= static_cast<double>(chips)) return;
  const std::string pool = "cloud.google.com/gke-nodepool";
  pods.network.topology =
      usual_slice_size > 1
          ? TopologyRequest{.slices = {{pool, usual_slice_size}}, .any_label = true}
          : one_domain_of(pool);
}

// A framework's pod may omit its slice size, because its role supplies the default.
bool belongs_to_framework(const Value& pod) {
  std::string ignored;
  bool is = false;
  capture_error(ignored, [&] {
    const Value metadata = pod["metadata"];
    if (!metadata["annotations"]["kueue.x-k8s.io/podset-slice-required-topology"]) return;
    const std::optional<OwnerReference> owner = decode_controller(pod);
    is = owner &&
         (owner->kind != "Job.batch" || metadata["labels"]["jobset.sigs.k8s.io/jobset-name"]);
  });
  return is;
}

std::optional<GroupLink> link_of(const QueueAnnotations& queue_annotations, const Labels& labels) {
  if (queue_annotations.system == QueueAnnotations::System::Volcano) {
    if (queue_annotations.group.empty()) return std::nullopt;
    return GroupLink{kVolcanoGroupType, queue_annotations.group};
  }
  const bool is_of_gang = labels.find(kTaskGroupLabel) || !queue_annotations.task_groups.empty();
  if (!is_of_gang || labels.find(kQueueNameLabel)) return std::nullopt;
  return GroupLink{kApplicationType,
                   queue_annotations.group.empty() ? "yunikorn-autogen" : queue_annotations.group};
}

std::optional<GroupLink> decode_link(const Value& spec, const Labels& labels) {
  if (const Value group = spec["schedulingGroup"]) {
    if (!group["podGroupName"]) group.reject("podGroupName is missing");
    return GroupLink{kPodGroupType, group["podGroupName"].text()};
  }
  if (const Value entry = spec["workloadRef"]) {
    if (!entry["name"] || !entry["podGroup"]) entry.reject("needs a name and a podGroup");
    return GroupLink{kGroupListType, entry["name"].text(), entry["podGroup"].text(),
                     entry["podGroupReplicaKey"].text()};
  }
  const std::string* group = labels.find("scheduling.x-k8s.io/pod-group");
  if (!group || group->empty()) return std::nullopt;
  return GroupLink{kCoschedulingType, *group};
}

// Reads "cpu=2, memory=4Gi", or a JSON mapping.
Resources decode_listed_requests(const Value& annotation) {
  Resources requests{{std::string(kPods), 1}};
  const std::string text = annotation.text();
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar("{}\":=,; \t\r\n"), absl::SkipEmpty());
  for (size_t at = 0; at < words.size(); at += 2) {
    const std::string name = absl::AsciiStrToLower(words[at]);
    const auto amount = at + 1 < words.size() ? parse_amount(name, words[at + 1]) : std::nullopt;
    if (!amount) annotation.reject("expected requests such as cpu=2, memory=4Gi");
    requests.set(name, *amount);
    check_resource_count(std::ranges::distance(requests));
  }
  return requests;
}

CopyOnWrite<ExecutorPods> decode_executors(const Value& annotations, const Labels& labels) {
  const Value count = annotations["muster.dev/followers"];
  const std::string* role = labels.find("spark-role");
  if (!count && !(role && *role == "driver")) return {};
  ExecutorPods executors{static_cast<int>(decode_integer(count, 0, kMaxWorkloadPods - 1, 1))};
  if (const Value requests = annotations["muster.dev/follower-requests"])
    executors.requests = decode_listed_requests(requests);
  return CopyOnWrite(std::move(executors));
}

std::optional<int> index_in(const Value& value) {
  int index = 0;
  if (absl::SimpleAtoi(value.text(), &index) && index >= 0) return index;
  return std::nullopt;
}

void decode_relations(const Value& object, Pod& pod) {
  const Value metadata = object["metadata"];
  pod.queue_request = CopyOnWrite<QueueRequest>::unless_default(decode_queue_request(metadata));
  pod.membership = CopyOnWrite<PodGroupMembership>::unless_default({decode_group_name(metadata)});
  pod.owner = CopyOnWrite<OwnerReference>::from_optional(decode_controller(object));
  pod.tracked =
      pod.owner && std::ranges::any_of(metadata["finalizers"].items(), [](const Value& one) {
        return one.text() == kJobTrackingFinalizer;
      });
  pod.handed_node = metadata["annotations"][kNodeAnnotation].text();
  pod.backfilled = static_cast<bool>(metadata["annotations"][kBackfilledAnnotation]);
  const Value index = metadata["annotations"][kCompletionIndex];
  pod.completion_index = index_in(index ? index : metadata["labels"][kCompletionIndex]);
  if (pod.bound()) {
    pod.bound_rank = index_in(metadata["annotations"][kRankAnnotation]);
    pod.bound_minimum = index_in(metadata["annotations"][kMinimumAnnotation]);
  }
  pod.executors = decode_executors(metadata["annotations"], pod.spec.labels);
  if (!pod.membership) return;
  PodGroupMembership& membership = pod.membership.edit();
  decode_group_membership(metadata, membership);
  membership.role = metadata["annotations"]["kueue.x-k8s.io/role-hash"].text();
  membership.rank = decode_group_rank(metadata);
}

std::string source_of(const Value& object) {
  const auto json = [](const Value& value) { return value ? value.json() : "{}"; };
  const Value metadata = object["metadata"];
  return fmt::format(R"({{"metadata":{{"labels":{},"annotations":{}}},"spec":{}}})",
                     json(metadata["labels"]), json(metadata["annotations"]), json(object["spec"]));
}

}  // namespace

std::optional<OwnerReference> Pod::controller() const {
  if (!owner) return std::nullopt;
  if (owner->kind != "ReplicaSet.apps") return *owner;
  const std::string* hash = spec.labels.find("pod-template-hash");
  if (!hash || !owner->name.ends_with('-' + *hash)) return *owner;
  return OwnerReference{"Deployment.apps",
                        owner->name.substr(0, owner->name.size() - hash->size() - 1)};
}

Time Pod::do_not_disrupt_until() const {
  const Duration time = spec.common->do_not_disrupt.value_or(Duration::zero());
  if (time == Duration::zero() || !live()) return {};
  return time == Duration::max() || started == kNever ? kNever : started + time;
}

PodTemplate decode_pod_template(const Value& object, int usual_slice_size) {
  PodTemplate decoded;
  PodCommon& common = decoded.common.edit();
  Value spec;
  Value status;
  capture_error(common.error, [&] {
    spec = object["spec"];
    status = object["status"];
    decoded.node = spec["nodeName"].text();
    decode_spec(spec, common);
    common.device_claims = decode_claim_entries(object);
    common.extended_requests = decode_extended_requests(spec);
    common.cards = decode_shared_gpu_request(object);
  });
  decoded.shape = std::make_shared<PodShape>(decode_shape(spec, status, common.error));
  capture_error(common.error, [&] {
    const Value metadata = object["metadata"];
    decoded.labels = decode_labels(metadata["labels"]);
    if (decoded.node.empty() || !status || decoded.labels.find(kQueueNameLabel)) {
      decoded.source = std::make_shared<std::string>(source_of(object));
    }
    if (const std::string* app = decoded.labels.find("app"); app && *app == kIntelPluginApp)
      common.intel_plugin = decode_intel_plugin(object);
    common.preemptable = is_preemptable(metadata);
    common.link = decode_link(spec, decoded.labels);
    common.network = decode_pod_set_topology(metadata, usual_slice_size);
    common.queue_annotations = decode_queue_annotations(metadata, common.scheduler, decoded.labels);
    if (common.queue_annotations && !common.link)
      common.link = link_of(*common.queue_annotations, decoded.labels);
    if (const std::string* gang = decoded.labels.find("grove.io/podgang"); gang && !common.link)
      common.link = GroupLink{kPodGangType, *gang};
    if (common.queue_annotations && !common.link && common.network.topology == TopologyRequest{})
      common.network.topology = volcano::decode_annotated_topology(metadata["annotations"]);
    keep_to_tpu_slice(common, *decoded.shape, usual_slice_size);
    common.timing_options = decode_timing_options(metadata["annotations"]);
    common.evictability = decode_evictability(object);
    common.do_not_disrupt = decode_do_not_disrupt(object);
    common.is_safe_to_force_delete = equals_ignoring_case(
        metadata["annotations"]["kueue.x-k8s.io/safe-to-forcefully-delete"].text(), "true");
    common.simulated_behavior = decode_simulated_behavior(object);
  });
  return decoded;
}

Pod decode_pod(const Value& object) {
  Pod pod{.metadata = decode_metadata(object, ResourceScope::Namespaced),
          .spec = decode_pod_template(object, belongs_to_framework(object) ? 1 : 0)};
  PodCommon& common = pod.spec.common.edit();
  capture_error(common.error, [&] { decode_relations(object, pod); });
  capture_error(common.error, [&] {
    pod.extended_claim = CopyOnWrite<std::string>::unless_default(
        object["status"]["extendedResourceClaimStatus"]["resourceClaimName"].text());
    if (pod.bound() && common.cards)
      pod.card_allocations =
          decode_card_allocations(object["metadata"]["annotations"], *common.cards);
  });
  capture_error(common.error, [&] {
    pod.unallocated_vgpus = decode_unallocated_vgpus(object["metadata"]["annotations"]);
  });
  capture_error(common.error, [&] { decode_pod_status(object, pod); });
  return pod;
}

}  // namespace muster::dialects
