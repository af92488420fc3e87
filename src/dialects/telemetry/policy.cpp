#include "dialects/telemetry/policy.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "dialects/fields.h"
#include "dialects/names.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

constexpr size_t kMaxRules = 32;

Labels::Entry decode_rule_label(const std::string& text) {
  const size_t equals = std::min(text.find('='), text.size());
  const auto is_valid = [](const std::string& part) {
    return is_label_value(absl::StrReplaceAll(part, {{std::string(kCardMark), "0"}}));
  };
  if (equals == 0 || equals == text.size() || !is_valid(text.substr(0, equals)) ||
      !is_valid(text.substr(equals + 1)))
    throw InputError(fmt::format("\"{}\" is not a label such as key=value", text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

// The name goes into a query, so it may hold nothing that could end a string there.
MetricRule decode_metric_rule(const Value& fields) {
  using enum MetricRule::Test;
  static const RE2 name_form("[a-zA-Z0-9_-]{1,200}");
  MetricRule rule{fields["metricname"].text(),
                  decode_choice<MetricRule::Test>(
                      fields, "operator",
                      {{"LessThan", LessThan}, {"GreaterThan", GreaterThan}, {"Equals", Equals}}),
                  fields["target"].integer().value_or(0)};
  if (!RE2::FullMatch(rule.metric, name_form))
    throw InputError("a metricname has only letters, digits, _ and -");
  for (const std::string& label : fields["labels"].texts())
    rule.labels.push_back(decode_rule_label(label));
  if (rule.labels.size() > kMaxRules)
    throw InputError(fmt::format("a rule has over {} labels", kMaxRules));
  return rule;
}

void check_shared_keys(const PolicyStrategy& strategy) {
  std::map<std::string, MetricRule::Test> tests;
  for (const MetricRule& rule : strategy.rules) {
    for (const auto& [key, value] : rule.labels) {
      if (tests.try_emplace(key, rule.test).first->second != rule.test)
        throw InputError(
            fmt::format("the rules that set the label {} have different operators", key));
    }
  }
}

PolicyStrategy decode_strategy(const Value& fields) {
  try {
    PolicyStrategy strategy{
        .needs_all = decode_choice<bool>(fields, "logicalOperator",
                                         {{"", false}, {"anyOf", false}, {"allOf", true}})};
    if (fields["rules"].items().size() > kMaxRules)
      throw InputError(fmt::format("it has over {} rules", kMaxRules));
    for (const Value& rule : fields["rules"].items())
      strategy.rules.push_back(decode_metric_rule(rule));
    check_shared_keys(strategy);
    return strategy;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is not applied: {}", fields.key(), error.what()));
  }
}

void decode_options(const Value& annotations, TelemetryPolicy::Spec& spec) {
  spec.unknown_fails = decode_choice<bool>(annotations, "muster.dev/unknown",
                                           {{"", false}, {"pass", false}, {"fail", true}});
  spec.falls_back = annotations["muster.dev/fallback"].boolean().value_or(false);
  spec.is_cluster_wide = annotations["muster.dev/cluster-wide"].boolean().value_or(false);
  spec.move_after = decode_duration(annotations["muster.dev/move-after"]).value_or(spec.move_after);
  spec.clear_after =
      decode_duration(annotations["muster.dev/clear-after"]).value_or(spec.clear_after);
}

}  // namespace

std::string MetricRule::text() const {
  constexpr std::array kSigns = {'<', '>', '='};
  return fmt::format("{} {} {}", metric, kSigns.at(static_cast<size_t>(test)), target);
}

TelemetryPolicy decode_telemetry_policy(const Value& object) {
  TelemetryPolicy policy{decode_metadata(object, ResourceScope::Namespaced)};
  TelemetryPolicy::Spec& spec = policy.spec;
  const auto read = [&](const char* name, PolicyStrategy& strategy) {
    capture_error(policy.error,
                  [&] { strategy = decode_strategy(object["spec"]["strategies"][name]); });
  };
  read("dontschedule", spec.dont_schedule);
  read("scheduleonmetric", spec.schedule_on_metric);
  read("deschedule", spec.deschedule);
  read("labeling", spec.labeling);
  spec.schedule_on_metric.rules.resize(std::min<size_t>(spec.schedule_on_metric.rules.size(), 1));
  capture_error(policy.error, [&] { decode_options(object["metadata"]["annotations"], spec); });
  capture_error(policy.error, [&] {
    policy.status = {object["status"]["compliance"].text(), object["status"]["message"].text()};
    for (const std::string& name :
         fields_other_than(object["spec"]["strategies"],
                           {"dontschedule", "scheduleonmetric", "deschedule", "labeling"}))
      throw InputError(fmt::format("there is no strategy {}", name));
  });
  return policy;
}

}  // namespace muster::dialects
