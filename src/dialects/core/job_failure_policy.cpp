#include "dialects/core/job_failure_policy.h"

#include <algorithm>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

JobFailurePolicy::Rule decode_rule(const Value& fields) {
  using Action = JobFailurePolicy::Action;
  const Value codes = fields["onExitCodes"];
  JobFailurePolicy::Rule rule{.action = decode_choice<Action>(fields, "action",
                                                              {{"Count", Action::Count},
                                                               {"Ignore", Action::Ignore},
                                                               {"FailIndex", Action::FailIndex},
                                                               {"FailJob", Action::FailJob}}),
                              .negates = equals_ignoring_case(codes["operator"].text(), "NotIn")};
  for (const Value& code : codes["values"].items())
    rule.exit_codes.push_back(code.integer().value_or(0));
  for (const Value& pattern : fields["onPodConditions"].items()) {
    rule.on_disruption |=
        pattern["type"].text() == "DisruptionTarget" && pattern["status"].boolean().value_or(true);
  }
  return rule;
}

}  // namespace

JobFailurePolicy::Action JobFailurePolicy::action_for(const Pod& failed) const {
  const auto rule = std::ranges::find_if(rules, [&](const Rule& one) {
    if (one.exit_codes.empty()) return one.on_disruption && failed.disrupted;
    const bool is_listed = std::ranges::count(one.exit_codes, failed.exit_code) > 0;
    return failed.exit_code != 0 && is_listed != one.negates;
  });
  return rule == rules.end() ? Action::Count : rule->action;
}

bool JobFailurePolicy::counts_disruptions() const {
  const auto rule = std::ranges::find_if(rules, &Rule::on_disruption);
  return rule != rules.end() && rule->action != Action::Ignore;
}

JobFailurePolicy decode_failure_policy(const Value& job_spec) {
  JobFailurePolicy policy{.backoff_limit_per_index = job_spec["backoffLimitPerIndex"].integer(),
                          .max_failed_indexes = job_spec["maxFailedIndexes"].integer()};
  const int64_t usual_limit = policy.backoff_limit_per_index ? INT32_MAX : policy.backoff_limit;
  policy.backoff_limit =
      std::clamp<int64_t>(job_spec["backoffLimit"].integer().value_or(usual_limit), 0, INT32_MAX);
  for (const Value& rule : job_spec["podFailurePolicy"]["rules"].items())
    policy.rules.push_back(decode_rule(rule));
  policy.replaces_only_ended =
      job_spec["podFailurePolicy"] ||
      equals_ignoring_case(job_spec["podReplacementPolicy"].text(), "Failed");
  return policy;
}

}  // namespace muster::dialects
