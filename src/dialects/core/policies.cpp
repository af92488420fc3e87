#include "dialects/core/policies.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

// A quota's scopes are stored as a selector over these pseudo-labels.
Labels scopes_of(const PodTemplate& pod) {
  const auto asks = [](const Resources& amounts) { return amounts[kCpu] + amounts[kMemory] > 0; };
  Labels scopes = {
      {pod.common->deadline ? "Terminating" : "NotTerminating", ""},
      {asks(pod.shape->requests) || asks(pod.common->limits) ? "NotBestEffort" : "BestEffort", ""}};
  if (!pod.common->priority_class.empty()) scopes.set("PriorityClass", pod.common->priority_class);
  return scopes;
}

std::string full_name(std::string_view name) {
  if (name == kPods || name == "count/pods") return std::string(kPods);
  const bool has_prefix = name.starts_with("requests.") || name.starts_with("limits.");
  return (has_prefix ? "" : "requests.") + std::string(name);
}

}  // namespace

Resources ResourceQuota::use_by(const PodTemplate& pod) const {
  Resources use;
  if (!scopes.empty() && !matches(scopes, scopes_of(pod))) return use;
  for (const auto& [name, limit] : hard) {
    const Resources& amounts =
        name.starts_with("limits.") ? pod.common->limits : pod.shape->requests;
    use.set(name, amounts[name.substr(name.find('.') + 1)]);
  }
  return use;
}

ResourceQuota decode_resource_quota(const Value& object) {
  ResourceQuota quota{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(quota.error, [&] {
    const Value spec = object["spec"];
    for (const Value& entry : spec["hard"].fields()) {
      const std::string name = full_name(entry.key());
      const std::optional<Amount> amount =
          parse_amount(name.substr(name.find('.') + 1), entry.text());
      if (!amount) entry.reject("expected a quantity");
      Amount& hard = quota.hard.try_emplace(name, *amount).first->second;
      hard = std::min(hard, *amount);
    }
    for (std::string& scope : spec["scopes"].texts())
      quota.scopes.push_back({std::move(scope), Operator::Exists});
    for (const Value& rule : spec["scopeSelector"]["matchExpressions"].items()) {
      quota.scopes.push_back(
          {rule["scopeName"].text(), decode_operator(rule), rule["values"].texts()});
    }
  });
  return quota;
}

PodDisruptionBudget decode_budget(const Value& object) {
  PodDisruptionBudget decoded{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  DisruptionBudget& budget = decoded.budget;
  budget.ns = decoded.metadata.ns;
  capture_error(decoded.error, [&] {
    const Value spec = object["spec"];
    // A budget without a selector covers no pod.
    budget.pods =
        spec["selector"] ? decode_label_selector(spec["selector"]) : Selector{{.op = Operator::In}};
    budget.is_min_available = !spec["maxUnavailable"];
    const Value amount = spec[budget.is_min_available ? "minAvailable" : "maxUnavailable"];
    const std::string text = amount.text();
    budget.percent = text.ends_with('%');
    if (amount &&
        (!absl::SimpleAtoi(absl::StripSuffix(text, "%"), &budget.amount) || budget.amount < 0)) {
      amount.reject("expected a number or a percentage");
    }
    // The status is all zeros until the disruption controller has seen the budget.
    if (const Value status = object["status"];
        status["observedGeneration"] || status["disruptionsAllowed"].integer() > 0) {
      budget.allowed = decode_integer(status["disruptionsAllowed"], 0, INT32_MAX, 0);
    }
  });
  return decoded;
}

}  // namespace muster::dialects
