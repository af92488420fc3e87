#pragma once

#include <cstdint>
#include <map>

#include "dialects/core/job.h"

namespace muster::sim {

// What the Job controller makes of one Job's failed pods: when it replaces them, and when it gives
// up.
class JobRetries {
 public:
  // Counts the pod in the Job's status, or fails its index or the Job, as the Job's policy says.
  void count_failure(const dialects::Pod& pod, dialects::Job& job, Time now);
  void count_success() { of_job_ = {}; }

  // When a pod with that index may be created.
  Time resumes(const dialects::Job& job, int64_t index) const;
  bool has_failed_indexes() const { return failed_indexes_ > 0; }

 private:
  struct Streak {
    int failures = 0;
    int64_t counted = 0;  // of those
    Time last = {};
  };

  Streak of_job_;  // since its last success
  std::map<int64_t, Streak> by_index_;
  int64_t failed_indexes_ = 0;
};

}  // namespace muster::sim
