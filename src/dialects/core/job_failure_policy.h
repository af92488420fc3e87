#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/core/pod.h"

namespace muster::dialects {

// What the Job controller does about a failed pod.
struct JobFailurePolicy {
  enum class Action { Count, Ignore, FailIndex, FailJob };

  struct Rule {
    Action action = Action::Count;
    bool on_disruption = false;
    std::vector<int64_t> exit_codes = {};
    bool negates = false;  // the rule matches all other exit codes
    bool operator==(const Rule&) const = default;
  };

  int64_t backoff_limit = 6;
  std::optional<int64_t> backoff_limit_per_index = {};
  std::optional<int64_t> max_failed_indexes = {};
  std::vector<Rule> rules = {};
  bool replaces_only_ended = false;  // not a pod that is still terminating

  Action action_for(const Pod& failed) const;
  // Whether a rule counts a disruption as a failure, or fails the index or the Job for one.
  bool counts_disruptions() const;
  bool operator==(const JobFailurePolicy&) const = default;
};

// Throws InputError.
JobFailurePolicy decode_failure_policy(const formats::Value& job_spec);

}  // namespace muster::dialects
