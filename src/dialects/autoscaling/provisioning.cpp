#include "dialects/autoscaling/provisioning.h"

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/names.h"

namespace muster::dialects {
namespace {

using formats::Value;

// Rejects a config from which only invalid ProvisioningRequests could be made.
void check_against_schema(const ProvisioningRequestConfig& config) {
  constexpr std::ptrdiff_t kMostParameters = 100;
  constexpr size_t kLongestParameter = 255;
  if (!is_dns_subdomain(config.provisioning_class))
    throw formats::InputError("provisioningClassName must be a DNS subdomain");
  if (std::ranges::distance(config.parameters) > kMostParameters)
    throw formats::InputError(fmt::format("there are over {} parameters", kMostParameters));
  for (const auto& [name, value] : config.parameters) {
    if (value.size() <= kLongestParameter) continue;
    throw formats::InputError(
        fmt::format("the parameter {} has over {} characters", name, kLongestParameter));
  }
}

}  // namespace

DaemonSet decode_daemon_set(const Value& object) {
  DaemonSet set{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(set.error, [&] { set.pods = decode_pod_template(object["spec"]["template"]); });
  set.pods.source.reset();
  return set;
}

ProvisioningRequest decode_provisioning_request(const Value& object) {
  ProvisioningRequest request{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(request.error, [&] {
    const auto count = [&](std::string_view annotation) {
      return decode_int32(object["metadata"]["annotations"][annotation], 0, INT32_MAX - 1, 0);
    };
    request.failures = count(kFailuresAnnotation);
    request.provisioning_class = object["spec"]["provisioningClassName"].text();
    request.conditions = Conditions(object["status"]);
    request.attempt = count(kAttemptAnnotation);
  });
  return request;
}

ProvisioningRequestConfig decode_provisioning_config(const Value& object) {
  ProvisioningRequestConfig config{decode_metadata(object, ResourceScope::Cluster)};
  capture_error(config.error, [&] {
    const Value spec = object["spec"];
    config.provisioning_class = spec["provisioningClassName"].text();
    if (config.provisioning_class.empty())
      throw formats::InputError("provisioningClassName is missing");
    config.parameters = decode_labels(spec["parameters"]);
    check_against_schema(config);
    config.resources = spec["managedResources"].texts();
    const Value retry = spec["retryStrategy"];
    config.max_retries = decode_integer(retry["backoffLimitCount"], 0, INT32_MAX, 3);
    config.first_backoff =
        decode_seconds(retry["backoffBaseSeconds"]).value_or(config.first_backoff);
    config.max_backoff = decode_seconds(retry["backoffMaxSeconds"]).value_or(config.max_backoff);
    config.ignored_fields = fields_other_than(
        spec, {"provisioningClassName", "parameters", "managedResources", "retryStrategy"});
  });
  return config;
}

}  // namespace muster::dialects
