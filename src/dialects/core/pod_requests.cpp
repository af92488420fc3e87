#include "dialects/core/pod_requests.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

void add(Amounts& total, const Amounts& more) {
  for (const auto& [name, amount] : more) {
    Amount& sum = total[name];
    sum = std::min(sum + amount, kMaxAmount);
  }
}

void raise(Amounts& amounts, const Amounts& least) {
  for (const auto& [name, amount] : least) {
    Amount& own = amounts[name];
    own = std::max(own, amount);
  }
}

Amounts with_defaults(Amounts amounts, const Resources& defaults) {
  for (const auto& [name, amount] : defaults) amounts.try_emplace(name, amount);
  return amounts;
}

// A limit stands in for a missing request, as the API server arranges for pods but not templates.
Amounts requests_or_limits(const Value& resources) {
  Amounts amounts = decode_any_amounts(resources["requests"]);
  amounts.merge(decode_any_amounts(resources["limits"]));
  return amounts;
}

// While a resize is under way, the larger of the old and the new size is taken.
class InPlaceResize {
 public:
  explicit InPlaceResize(const Value& status)
      : is_infeasible_(find_condition(status, "PodResizePending")["reason"].text() ==
                       "Infeasible") {
    for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
      for (const Value& actual : status[list].items())
        containers_.try_emplace(actual["name"].text(), actual);
    }
  }

  Amounts apply(Amounts wanted, const Value& actual) const {
    if (!actual["resources"]) return wanted;
    if (is_infeasible_) wanted.clear();
    raise(wanted, decode_any_amounts(actual["resources"]["requests"]));
    raise(wanted, decode_any_amounts(actual["allocatedResources"]));
    return wanted;
  }

  Value status_of(const Value& container) const {
    const auto found = containers_.find(container["name"].text());
    return found == containers_.end() ? Value() : found->second;
  }

 private:
  bool is_infeasible_;
  absl::flat_hash_map<std::string, Value> containers_;
};

// The most that the containers need at one time. `amounts_of` is told whether one keeps running.
Amounts peak_of(const Value& spec, absl::FunctionRef<Amounts(const Value&, bool)> amounts_of) {
  Amounts total;
  Amounts startup_peak;
  for (const Value& container : spec["initContainers"].items()) {
    if (is_sidecar(container)) {
      add(total, amounts_of(container, true));
      continue;
    }
    Amounts with_sidecars = amounts_of(container, false);
    for (auto& [name, amount] : with_sidecars) amount += total[name];
    raise(startup_peak, with_sidecars);
  }
  for (const Value& container : spec["containers"].items()) add(total, amounts_of(container, true));
  raise(total, startup_peak);
  return total;
}

void apply_pod_level(const Value& resources, Amounts amounts, Amounts& total) {
  const auto replace = [&](const std::string& name) {
    if (name == kCpu || name == kMemory || name.starts_with("hugepages-"))
      total[name] = amounts[name];
  };
  // A pod-level limit stands in only for what no container asks for.
  for (const Value& limit : resources["limits"].fields()) {
    const std::string name(limit.key());
    if (total[name] == 0 || name.starts_with("hugepages-")) replace(name);
  }
  for (const Value& request : resources["requests"].fields()) replace(std::string(request.key()));
}

}  // namespace

bool is_sidecar(const Value& init_container) {
  return equals_ignoring_case(init_container["restartPolicy"].text(), "Always");
}

Resources effective_limits(const Value& spec, const Resources& defaults) {
  Amounts total = peak_of(spec, [&](const Value& container, bool /*keeps_running*/) {
    return with_defaults(decode_any_amounts(container["resources"]["limits"]), defaults);
  });
  raise(total, decode_any_amounts(spec["resources"]["limits"]));
  return Resources::of(total);
}

Resources effective_requests(const Value& spec, const Value& status, const Resources& defaults) {
  const InPlaceResize resize(status);
  Amounts total = peak_of(spec, [&](const Value& container, bool keeps_running) {
    return resize.apply(with_defaults(requests_or_limits(container["resources"]), defaults),
                        keeps_running ? resize.status_of(container) : Value());
  });
  if (const Value resources = spec["resources"])
    apply_pod_level(resources, resize.apply(requests_or_limits(resources), status), total);
  add(total, decode_any_amounts(spec["overhead"]));
  total[std::string(kPods)] = 1;
  // No node offers this resource. It only makes kube-scheduler call an extender.
  total.erase("telemetry/scheduling");
  return Resources::of(total);
}

}  // namespace muster::dialects
