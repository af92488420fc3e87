#pragma once

#include <cstdint>
#include <map>

#include "dialects/core/job.h"

namespace muster::sim {

// The Job controller's backoff for one Job: when failed pods are replaced, and when the Job fails.
class JobRetries {
 public:
  // Counts the pod in the Job's status, or fails its index or the whole Job, as the Job's policy
  // says.
  void count_failure(const dialects::Pod& pod, dialects::Job& job, Time now);
  void count_success() { of_job_ = {}; }

  // The earliest time at which a pod with this index may be created.
  Time resumes(const dialects::Job& job, int64_t index) const;
  bool has_failed_indexes() const { return failed_indexes_ > 0; }

 private:
  struct Streak {
    int failures = 0;
    int64_t counted = 0;  // the failures that the policy does not ignore
    Time last = {};
  };

  Streak of_job_;  // since the Job's last success
  std::map<int64_t, Streak> by_index_;
  int64_t failed_indexes_ = 0;
};

}  // namespace muster::sim
