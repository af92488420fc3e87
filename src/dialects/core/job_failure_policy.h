#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/core/pod.h"

namespace muster::dialects {

// What a Job's controller does about a pod that fails.
struct JobFailurePolicy {
  enum class Action { Count, Ignore, FailIndex, FailJob };

  struct Rule {
    Action action = Action::Count;
    bool on_disruption = false;
    std::vector<int64_t> exit_codes = {};
    bool negates = false;  // it is about all other codes
    bool operator==(const Rule&) const = default;
  };

  int64_t backoff_limit = 6;
  std::optional<int64_t> backoff_limit_per_index = {};
  std::optional<int64_t> max_failed_indexes = {};
  std::vector<Rule> rules = {};
  bool replaces_only_ended = false;  // it waits for a pod that is terminating

  Action action_for(const Pod& failed) const;
  // Whether a rule says that a disruption is a failure like any other, or worse.
  bool counts_disruptions() const;
  bool operator==(const JobFailurePolicy&) const = default;
};

// Throws InputError.
JobFailurePolicy decode_failure_policy(const formats::Value& job_spec);

}  // namespace muster::dialects
