#include "dialects/pod_requests.h"

#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using objects::Value;

std::vector<Value> containers_in(const Value& list) {
  constexpr size_t kMaxContainers = 1000;
  std::vector<Value> containers = list.items();
  if (containers.size() > kMaxContainers)
    list.reject(fmt::format("has over {} entries", kMaxContainers));
  return containers;
}

Resources overlay(Resources amounts, const Value& map) {
  const Resources stated = decode_resources(map);
  for (const Value& field : map.fields()) {
    if (field) amounts.set(field.key(), stated[field.key()]);
  }
  return amounts;
}

// A limit stands in for a missing request, as the API server arranges for pods but not templates.
Resources requests_or_limits(const Value& resources, const Resources& defaults = {}) {
  return overlay(overlay(defaults, resources["limits"]), resources["requests"]);
}

// While a resize is under way, the larger of the old and the new size is taken.
Resources with_resize(Resources wanted, const Value& actual, const Value& pod_status) {
  if (!actual["resources"]) return wanted;
  if (find_condition(pod_status, "PodResizePending")["reason"].text() == "Infeasible") wanted = {};
  wanted.raise_to(decode_resources(actual["resources"]["requests"]));
  wanted.raise_to(decode_resources(actual["allocatedResources"]));
  return wanted;
}

Resources running_requests(const Value& container, const Value& status, std::string_view list,
                           const Resources& defaults) {
  Resources wanted = requests_or_limits(container["resources"], defaults);
  for (const Value& actual : status[list].items()) {
    if (actual["name"].text() == container["name"].text()) {
      return with_resize(std::move(wanted), actual, status);
    }
  }
  return wanted;
}

void apply_pod_level(const Value& resources, const Value& status, Resources& total) {
  const Resources amounts = with_resize(requests_or_limits(resources), status, status);
  const auto replace = [&](std::string_view name) {
    if (name == kCpu || name == kMemory || name.starts_with("hugepages-")) {
      total.set(name, amounts[name]);
    }
  };
  // A pod-level limit stands in only for what no container asks for.
  for (const Value& limit : resources["limits"].fields()) {
    if (total[limit.key()] == 0 || limit.key().starts_with("hugepages-")) replace(limit.key());
  }
  for (const Value& request : resources["requests"].fields()) replace(request.key());
}

}  // namespace

bool is_sidecar(const Value& init_container) {
  return equals_ignoring_case(init_container["restartPolicy"].text(), "Always");
}

Resources effective_limits(const Value& spec, const Resources& defaults) {
  Resources total;
  Resources startup_peak;
  for (const Value& container : containers_in(spec["initContainers"])) {
    Resources with_sidecars = overlay(defaults, container["resources"]["limits"]);
    with_sidecars.add(total);
    (is_sidecar(container) ? total : startup_peak).raise_to(with_sidecars);
    check_resource_count(total);
    check_resource_count(startup_peak);
  }
  for (const Value& container : containers_in(spec["containers"])) {
    total.add(overlay(defaults, container["resources"]["limits"]));
    check_resource_count(total);
  }
  total.raise_to(startup_peak);
  total.raise_to(decode_resources(spec["resources"]["limits"]));
  return total;
}

Resources effective_requests(const Value& spec, const Value& status, const Resources& defaults) {
  Resources total;
  Resources startup_peak;
  for (const Value& container : containers_in(spec["initContainers"])) {
    if (is_sidecar(container)) {
      total.add(running_requests(container, status, "initContainerStatuses", defaults));
    } else {
      Resources with_sidecars = requests_or_limits(container["resources"], defaults);
      with_sidecars.add(total);
      startup_peak.raise_to(with_sidecars);
    }
    check_resource_count(total);
    check_resource_count(startup_peak);
  }
  for (const Value& container : containers_in(spec["containers"])) {
    total.add(running_requests(container, status, "containerStatuses", defaults));
    check_resource_count(total);
  }
  total.raise_to(startup_peak);
  if (const Value resources = spec["resources"]) apply_pod_level(resources, status, total);
  total.add(decode_resources(spec["overhead"]));
  total.set(kPods, 1);
  // No node offers it: it only makes kube-scheduler call an extender.
  total.set("telemetry/scheduling", 0);
  return total;
}

}  // namespace muster::dialects
