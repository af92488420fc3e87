#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/core/index_set.h"
#include "dialects/core/job_failure_policy.h"
#include "dialects/owner_object.h"
#include "formats/value.h"

namespace muster::dialects {

inline constexpr std::string_view kJobOwner = "Job.batch";

// Kubernetes' batch Job.
struct Job : OwnerObject {
  explicit Job(ObjectMeta name = {});

  PodTemplate pods = {};
  int parallelism = 1;
  std::optional<int> completions = {};
  bool indexed = false;
  PodGroupMembership membership = {};  // if set, the pods are scheduled as that group
  std::optional<int> min_parallelism = {};
  bool completions_equal_parallelism = false;  // when parallelism is lowered
  bool has_start_time = false;                 // the template is immutable while it has one
  JobFailurePolicy failure_policy = {};
  int64_t succeeded = 0;
  int64_t failed = 0;
  std::string failure = {};     // the reason, once it has failed
  IndexSet ended_indexes = {};  // indexes that will get no further pod

  bool is_gang() const { return indexed && completions == parallelism; }  // a queued Job is one too
  // Whether the pods are treated as independent, although a queue starts them together.
  bool is_sweep() const { return !is_gang() || failure_policy.backoff_limit_per_index; }
  // Whether the pods are known to be independent. A queued Job with one completion for each pod may
  // be a true gang.
  bool has_independent_pods() const {
    return failure_policy.backoff_limit_per_index ||
           (completions != parallelism && group_min_members == 0);
  }
  // The number of pods that the Job can certainly lose without failing.
  int64_t retries_left() const {
    return failure_policy.backoff_limit_per_index ? 0 : failure_policy.backoff_limit - failed;
  }
  // The number of pods that the Job controller keeps alive after `done` completions.
  int64_t wanted_pods(int64_t done) const { return suspended ? 0 : pods_when_running(done); }
  int64_t pods_when_running(int64_t done) const;
  // A pod as the Job controller would create it, without its name and its index.
  Pod new_pod() const;
  bool operator==(const Job&) const = default;
};

Job decode_job(const formats::Value& object);
// Decodes a Job that has no metadata of its own, such as a CronJob's template.
Job decode_job_template(const formats::Value& object, ObjectMeta metadata);

}  // namespace muster::dialects
