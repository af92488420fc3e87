#include "dialects/kueue_workload.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <openssl/sha.h>

#include "dialects/fields.h"
#include "dialects/pod_shape.h"

namespace muster::dialects {
namespace {

using objects::Value;

int decode_count(const Value& value, int absent = 0) {
  return decode_int32(value, 0, INT32_MAX, absent);
}

Admission decode_admission(const Value& admission) {
  Admission decoded{admission["clusterQueue"].text()};
  for (const Value& set : admission["podSetAssignments"].items()) {
    const Labels flavors = decode_labels(set["flavors"]);
    decoded.pod_sets.push_back({set["name"] ? set["name"].text() : "main",
                                decode_count(set["count"], -1),
                                decode_resources(set["resourceUsage"]),
                                {flavors.begin(), flavors.end()}});
  }
  return decoded;
}

CheckState decode_check(const Value& check) {
  using enum CheckState::State;
  CheckState decoded{check["name"].text(),
                     decode_choice<CheckState::State>(check, "state",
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
    decoded.admission = decode_admission(admission);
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
  for (const Value& set : status["reclaimablePods"].items()) {
    decoded.reclaimable[set["name"].text()] = decode_count(set["count"]);
  }
  for (const Value& tally : status["schedulingStats"]["evictions"].items()) {
    int& sum = decoded.evictions[tally["reason"].text()];
    // One less than the most leaves room to count on.
    sum += std::min(decode_count(tally["count"]), INT32_MAX - 1 - sum);
  }
}

void decode_spec(const Value& spec, WorkloadObject& workload) {
  workload.terms = {spec["queueName"].text(),
                    decode_int32(spec["priority"], INT32_MIN, INT32_MAX, 0),
                    spec["active"].boolean().value_or(true)};
  if (const Value limit = spec["maximumExecutionTimeSeconds"]) {
    workload.time_limit = std::chrono::seconds(decode_count(limit));
  }
  for (const Value& set : spec["podSets"].items()) {
    workload.pod_sets.push_back({set["name"] ? set["name"].text() : "main",
                                 decode_count(set["count"], 1),
                                 {},
                                 decode_pod_template(set["template"])});
    if (set["minCount"]) workload.pod_sets.back().min_count = decode_count(set["minCount"]);
  }
  workload.ignored_fields = fields_other_than(
      spec, {"active", "maximumExecutionTimeSeconds", "podSets", "priority", "priorityClassName",
             "priorityClassRef", "priorityClassSource", "queueName"});
}

// An admission may leave out what its pod set says already.
void complete_admission(WorkloadObject& workload) {
  if (!workload.status.admission) return;
  for (Allotment& allotment : workload.status.admission->pod_sets) {
    const auto set = std::ranges::find(workload.pod_sets, allotment.pod_set, &PodSetSpec::name);
    const bool known = set != workload.pod_sets.end();
    if (allotment.pods < 0) allotment.pods = known ? set->count : 1;
    if (known && allotment.usage == Resources{}) {
      allotment.usage = set->pods.shape->requests.times(allotment.pods);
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

bool same_placing(const PodTemplate& left, const PodTemplate& right) {
  return left.common->node_selector == right.common->node_selector &&
         left.common->awaits_release == right.common->awaits_release &&
         left.shape->node_rules.tolerations == right.shape->node_rules.tolerations;
}

WorkloadObject decode_workload(const Value& object) {
  WorkloadObject workload{.metadata = decode_metadata(object, Scope::Namespaced)};
  note_problem(workload.problem, [&] {
    const Value metadata = object["metadata"];
    for (const Value& owner : metadata["ownerReferences"].items())
      workload.owners.push_back(decode_owner(owner));
    workload.of_group = metadata["annotations"][kGroupWorkloadAnnotation].boolean().value_or(false);
    decode_spec(object["spec"], workload);
  });
  note_problem(workload.problem, [&] { decode_status(object["status"], workload.status); });
  complete_admission(workload);
  return workload;
}

std::string workload_name(const Owner& owner) {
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
