#include "dialects/kueue/workload.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <openssl/sha.h>

#include "dialects/core/pod_shape.h"
#include "dialects/fields.h"
#include "dialects/kueue/stored_pod_sets.h"

namespace muster::dialects {
namespace {

using formats::Value;

int decode_count(const Value& value, int absent = 0) {
  return decode_int32(value, 0, INT32_MAX, absent);
}

void decode_assignments(const Value& list, Admission& admission) {
  for (const Value& set : list.items()) {
    const Labels flavors = decode_labels(set["flavors"]);
    admission.pod_sets.push_back({set["name"] ? set["name"].text() : "main",
                                  decode_count(set["count"], -1),
                                  decode_resources(set["resourceUsage"]),
                                  {flavors.begin(), flavors.end()}});
  }
}

void decode_reclaimable(const Value& list, WorkloadStatus& status) {
  for (const Value& set : list.items())
    status.reclaimable[set["name"].text()] = decode_count(set["count"]);
}

PodSetSpec decode_pod_set(const Value& set) {
  PodSetSpec decoded{set["name"] ? set["name"].text() : "main",
                     decode_count(set["count"], 1),
                     {},
                     decode_pod_template(set["template"])};
  if (set["minCount"]) decoded.min_count = decode_count(set["minCount"]);
  return decoded;
}

AdmissionCheckState decode_check(const Value& check) {
  using enum AdmissionCheckState::State;
  AdmissionCheckState decoded{check["name"].text(),
                              decode_choice<AdmissionCheckState::State>(check, "state",
                                                                        {{"", Pending},
                                                                         {"Pending", Pending},
                                                                         {"Ready", Ready},
                                                                         {"Retry", Retry},
                                                                         {"Rejected", Rejected}}),
                              check["message"].text(), decode_time(check["lastTransitionTime"]),
                              std::chrono::seconds(decode_count(check["requeueAfterSeconds"]))};
  for (const Value& update : check["podSetUpdates"].items()) {
    decoded.edits[update["name"].text()] = {
        decode_labels(update["nodeSelector"]), decode_tolerations(update["tolerations"]),
        decode_labels(update["labels"]), decode_labels(update["annotations"])};
  }
  return decoded;
}

void decode_status(const Value& status, WorkloadStatus& decoded) {
  decoded.conditions = Conditions(status);
  if (const Value admission = status["admission"]) {
    decoded.admission = {admission["clusterQueue"].text()};
    decode_assignments(admission["podSetAssignments"], *decoded.admission);
    if (const Condition* reserved = decoded.conditions.find("QuotaReserved")) {
      decoded.admission->since = reserved->since;
    }
  }
  for (const Value& check : status["admissionChecks"].items())
    decoded.checks.push_back(decode_check(check));
  decoded.cluster = status["clusterName"].text();
  decoded.retries = decode_count(status["requeueState"]["count"]);
  decoded.requeue_at = parse_time(status["requeueState"]["requeueAt"].text());
  decoded.past_run_time = std::chrono::seconds(
      std::max(decode_count(status["accumulatedPastExecutionTimeSeconds"]),
               decode_count(status["accumulatedPastExexcutionTimeSeconds"])));  // sic, in v1beta1
  decode_reclaimable(status["reclaimablePods"], decoded);
  for (const Value& eviction : status["schedulingStats"]["evictions"].items()) {
    int& sum = decoded.evictions[eviction["reason"].text()];
    // Stops one below the maximum, so that the next eviction can still be counted.
    sum += std::min(decode_count(eviction["count"]), INT32_MAX - 1 - sum);
  }
}

void decode_spec(const Value& spec, KueueWorkload& workload) {
  workload.spec = {spec["queueName"].text(),
                   decode_int32(spec["priority"], INT32_MIN, INT32_MAX, 0),
                   spec["active"].boolean().value_or(true)};
  if (const Value limit = spec["maximumExecutionTimeSeconds"]) {
    workload.time_limit = std::chrono::seconds(decode_count(limit));
  }
  for (const Value& set : spec["podSets"].items()) workload.pod_sets.push_back(decode_pod_set(set));
  workload.ignored_fields = fields_other_than(
      spec, {"active", "maximumExecutionTimeSeconds", "podSets", "priority", "priorityClassName",
             "priorityClassRef", "priorityClassSource", "queueName"});
}

// Replaces a merged pod set with the pod sets that it stands for.
void split_pod_set(const std::string& stored, const std::vector<Value>& parts,
                   KueueWorkload& workload) {
  WorkloadStatus& status = workload.status;
  std::erase_if(workload.pod_sets, [&](const PodSetSpec& set) { return set.name == stored; });
  for (const Value& part : parts) {
    const std::string& name = workload.pod_sets.emplace_back(decode_pod_set(part)).name;
    status.stored_names[name] = stored;
    for (AdmissionCheckState& check : status.checks) {
      if (check.edits.contains(stored)) check.edits[name] = check.edits.at(stored);
    }
  }
  const Condition* details = status.conditions.find(kPodSetsCondition);
  if (!details || !status.admission) return;
  formats::JsonParser parser;
  const Value apart = parser.parse(details->message);
  std::erase_if(status.admission->pod_sets, [&](const PodSetAssignment& pod_set_assignment) {
    return pod_set_assignment.pod_set == stored;
  });
  decode_assignments(apart["podSetAssignments"], *status.admission);
  status.reclaimable.erase(stored);
  decode_reclaimable(apart["reclaimablePods"], status);
}

void restore_pod_sets(const Value& spec, KueueWorkload& workload) {
  for (const Value& set : spec["podSets"].items()) {
    const Value annotation = set["template"]["metadata"]["annotations"][kPodSetsAnnotation];
    if (!annotation) continue;
    formats::JsonParser parser;
    const std::vector<Value> parts = parser.parse(annotation.text()).items();
    if (parts.size() == 1) rename_pod_set(workload, set["name"].text(), parts[0]["name"].text());
    if (parts.size() > 1) split_pod_set(set["name"].text(), parts, workload);
  }
}

// An admission may omit the count and the usage, which then follow from the pod set.
void complete_admission(KueueWorkload& workload) {
  if (!workload.status.admission) return;
  for (PodSetAssignment& pod_set_assignment : workload.status.admission->pod_sets) {
    const auto set =
        std::ranges::find(workload.pod_sets, pod_set_assignment.pod_set, &PodSetSpec::name);
    const bool known = set != workload.pod_sets.end();
    if (pod_set_assignment.pods < 0) pod_set_assignment.pods = known ? set->count : 1;
    if (known && pod_set_assignment.usage == Resources{}) {
      pod_set_assignment.usage = set->pods.shape->requests.times(pod_set_assignment.pods);
    }
  }
}

}  // namespace

void PodEdits::add(const PodEdits& other) {
  for (const auto& [key, value] : other.node_selector) node_selector.set(key, value);
  for (const auto& [key, value] : other.labels) labels.set(key, value);
  for (const auto& [key, value] : other.annotations) annotations.set(key, value);
  for (const Toleration& toleration : other.tolerations) {
    if (std::ranges::count(tolerations, toleration) == 0) tolerations.push_back(toleration);
  }
}

PodTemplate with_edits(PodTemplate pods, const PodEdits& edits) {
  PodEdits all{pods.common->node_selector, pods.shape->node_rules.tolerations, pods.labels};
  all.add(edits);
  PodShape shape = *pods.shape;
  shape.node_rules.tolerations = std::move(all.tolerations);
  for (const auto& [key, value] : edits.node_selector) {
    shape.node_rules.required.push_back({NodeTerm{{{key, Operator::In, {value}}}}});
  }
  pods.shape = std::make_shared<PodShape>(std::move(shape));
  pods.common.edit().node_selector = std::move(all.node_selector);
  pods.labels = std::move(all.labels);
  return pods;
}

bool same_scheduling_directives(const PodTemplate& left, const PodTemplate& right) {
  return left.common->node_selector == right.common->node_selector &&
         left.common->has_admission_gate == right.common->has_admission_gate &&
         left.shape->node_rules.tolerations == right.shape->node_rules.tolerations;
}

KueueWorkload decode_workload(const Value& object) {
  KueueWorkload workload{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(workload.error, [&] {
    const Value metadata = object["metadata"];
    for (const Value& owner : metadata["ownerReferences"].items())
      workload.owners.push_back(decode_owner(owner));
    workload.metadata.has_finalizers = !metadata["finalizers"].items().empty();
    workload.of_group = metadata["annotations"][kGroupWorkloadAnnotation].boolean().value_or(false);
    decode_spec(object["spec"], workload);
  });
  capture_error(workload.error, [&] { decode_status(object["status"], workload.status); });
  capture_error(workload.error, [&] { restore_pod_sets(object["spec"], workload); });
  complete_admission(workload);
  return workload;
}

std::string kueue_api_version(const ObjectMeta& object) {
  return object.old_api ? "kueue.x-k8s.io/v1beta1" : "kueue.x-k8s.io/v1beta2";
}

std::string workload_name(const OwnerReference& owner) {
  constexpr size_t kLongestStem = 247;
  const size_t dot = owner.kind.find('.');
  const std::string kind = owner.kind.substr(0, dot);
  const std::string group = dot == std::string::npos ? "" : owner.kind.substr(dot + 1);
  const std::string text = fmt::format("{}\n{}\n{}\n{}", kind, group, owner.name, owner.uid);
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  const std::string stem = absl::AsciiStrToLower(kind) + '-' + owner.name;
  return stem.substr(0, kLongestStem) + '-' +
         fmt::format("{:02x}", fmt::join(digest, "")).substr(0, 5);
}

}  // namespace muster::dialects
