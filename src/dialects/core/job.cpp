#include "dialects/core/job.h"

#include <algorithm>

#include "dialects/fields.h"
#include "dialects/kueue/annotations.h"

namespace muster::dialects {
namespace {

using formats::Value;

int decode_count(const Value& value, int most, int absent) {
  return decode_int32(value, 0, most, absent);
}

void decode_spec(const Value& spec, Job& job) {
  job.suspended = spec["suspend"].boolean().value_or(false);
  const Value pods = spec["template"]["metadata"];
  job.membership.group = decode_group_name(pods);
  if (!job.membership.group.empty()) decode_group_membership(pods, job.membership);
  job.indexed = decode_choice<bool>(spec, "completionMode",
                                    {{"", false}, {"NonIndexed", false}, {"Indexed", true}});
  job.parallelism = decode_count(spec["parallelism"], kMaxWorkloadPods, 1);
  if (spec["completions"] || !spec["parallelism"]) {
    job.completions = decode_count(spec["completions"], INT32_MAX, 1);
  }
  if (job.indexed && !job.completions)
    throw formats::InputError("an Indexed Job needs completions");
  job.deadline = decode_seconds(spec["activeDeadlineSeconds"]);
  job.failure_policy = decode_failure_policy(spec);
}

void decode_queue_options(const Value& object, Job& job) {
  decode_owner_metadata(object, job.pods.common->timing_options, job);
  const Value annotations = object["metadata"]["annotations"];
  if (const Value fewest = annotations["kueue.x-k8s.io/job-min-parallelism"]) {
    job.min_parallelism = decode_integer(fewest, 1, kMaxWorkloadPods, 1);
  }
  job.completions_equal_parallelism =
      annotations["kueue.x-k8s.io/job-completions-equal-parallelism"].boolean().value_or(false);
}

void decode_status(const Value& status, Job& job) {
  job.has_start_time = static_cast<bool>(status["startTime"]);
  if (has_condition(status, "Complete") || has_condition(status, "SuccessCriteriaMet")) {
    job.phase = Phase::Succeeded;
  } else if (has_condition(status, "Failed") || has_condition(status, "FailureTarget")) {
    job.phase = Phase::Failed;
    job.failure = find_condition(status, "Failed")["reason"].text();
  }
  job.succeeded = decode_count(status["succeeded"], INT32_MAX, 0) +
                  std::ssize(status["uncountedTerminatedPods"]["succeeded"].items());
  job.failed = decode_count(status["failed"], INT32_MAX, 0);
  job.ended_indexes.add_listed(status["completedIndexes"]);
  job.ended_indexes.add_listed(status["failedIndexes"]);
}

}  // namespace

Job::Job(ObjectMeta name) {
  static const auto api = std::make_shared<ApiResource>(
      "Job", "batch", "jobs", std::vector<FieldKeys>{FieldKeys{"spec", "suspend"}},
      FieldKeys{"spec", "managedBy"});
  metadata = std::move(name);
  endpoint = {api, "v1"};
  suspendable = true;
}

Pod Job::new_pod() const {
  Pod pod{.metadata = {metadata.ns, metadata.name},
          .spec = pods,
          .owner = CopyOnWrite(OwnerReference{std::string(kJobOwner), metadata.name, metadata.uid}),
          .membership = CopyOnWrite<PodGroupMembership>::unless_default(membership)};
  pod.tracked = true;
  for (const char* label : {"job-name", "batch.kubernetes.io/job-name"}) {
    pod.spec.labels.set(label, metadata.name);
  }
  for (const char* label : {"controller-uid", "batch.kubernetes.io/controller-uid"}) {
    pod.spec.labels.set(label, metadata.uid);
  }
  if (const std::string* queue = pods.labels.find(kQueueNameLabel))
    pod.queue_request.edit().queue = *queue;
  return pod;
}

int64_t Job::pods_when_running(int64_t done) const {
  if (ended() || metadata.deleting) return 0;
  // Without a number of completions, the first success means that the work has run out.
  if (!completions) return done == 0 ? parallelism : 0;
  return std::clamp<int64_t>(*completions - done, 0, parallelism);
}

Job decode_job(const Value& object) {
  return decode_job_template(object, decode_metadata(object, ResourceScope::Namespaced));
}

Job decode_job_template(const Value& object, ObjectMeta metadata) {
  Job job(std::move(metadata));
  Value pod_template;
  capture_error(job.error, [&] {
    pod_template = object["spec"]["template"];
    decode_spec(object["spec"], job);
  });
  job.pods = decode_pod_template(pod_template);
  capture_error(job.error, [&] {
    if (const CopyOnWrite<SimulatedBehavior> behavior = decode_simulated_behavior(object))
      job.pods.common.edit().simulated_behavior = behavior;
  });
  capture_error(job.error, [&] { decode_status(object["status"], job); });
  capture_error(job.error, [&] { decode_queue_options(object, job); });
  return job;
}

}  // namespace muster::dialects
