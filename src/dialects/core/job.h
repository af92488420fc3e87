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

struct Job : OwnerObject {
  explicit Job(ObjectMeta name = {});

  PodTemplate pods = {};
  int parallelism = 1;
  std::optional<int> completions = {};
  bool indexed = false;
  PodGroupMembership membership = {};  // when its pods name a group, they are scheduled as that
  std::optional<int> min_parallelism = {};
  bool completions_equal_parallelism = false;  // when parallelism is lowered
  bool has_start_time = false;                 // until that is cleared, its template cannot change
  JobFailurePolicy failure_policy = {};
  int64_t succeeded = 0;
  int64_t failed = 0;
  std::string failure = {};     // the reason, once it has failed
  IndexSet ended_indexes = {};  // those that will get no further pod

  bool is_gang() const { return indexed && completions == parallelism; }  // as is any queued Job
  // Whether its pods do without each other, though a queue starts them together.
  bool is_sweep() const { return !is_gang() || failure_policy.backoff_limit_per_index; }
  // Whether they are known to: a queued Job with one completion for each pod may be a true gang.
  bool has_independent_pods() const {
    return failure_policy.backoff_limit_per_index ||
           (completions != parallelism && group_min_members == 0);
  }
  // The pods that it can surely lose without failing.
  int64_t retries_left() const {
    return failure_policy.backoff_limit_per_index ? 0 : failure_policy.backoff_limit - failed;
  }
  // How many pods its controller keeps alive once `done` completions are behind it.
  int64_t wanted_pods(int64_t done) const { return suspended ? 0 : pods_when_running(done); }
  int64_t pods_when_running(int64_t done) const;
  // As its controller would make it, but for its name and its index.
  Pod new_pod() const;
  bool operator==(const Job&) const = default;
};

Job decode_job(const formats::Value& object);
// For one that has no name yet.
Job decode_job_template(const formats::Value& object, ObjectMeta metadata);

}  // namespace muster::dialects
