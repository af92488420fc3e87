#include "dialects/muster/configuration.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/catalog.h"
#include "dialects/fields.h"
#include "dialects/names.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

std::map<std::string, double> decode_numbers(const Value& map) {
  std::map<std::string, double> numbers;
  for (const Value& entry : map.fields())
    numbers[std::string(entry.key())] = decode_number(entry, 0);
  return numbers;
}

void read_duration(const Value& value, Duration& duration, Duration least = {}) {
  duration = decode_duration(value).value_or(duration);
  if (duration < least) value.reject("must be at least " + format_duration(least));
}

void describe_kind(const Value& description, Settings& settings) {
  const std::shared_ptr<const ApiResource> api = decode_job_kind(description).api;
  const bool is_read = std::ranges::any_of(kinds(), [&](const Kind& kind) {
    return kind.name == api->kind && kind.group == api->group;
  });
  static const JobKinds described;
  if (is_read && !described.find(api->type))
    throw InputError(fmt::format("Muster reads {} in its own way", api->type));
  settings.job_kinds.push_back(description.json());
}

class ConfigurationReader {
 public:
  explicit ConfigurationReader(Settings& settings) : settings_(settings) {}

  void read(const Value& file) {
    if (const Value kind = file["kind"];
        kind && !equals_ignoring_case(kind.text(), "Configuration")) {
      kind.reject("expected Configuration, not " + kind.text());
    }
    is_kueues_ = file["apiVersion"].text().starts_with("config.kueue.x-k8s.io/");
    expect(file, {"apiVersion",
                  "kind",
                  "scorer",
                  "gangTimeout",
                  "holdTimeout",
                  "minimumRunTime",
                  "handOver",
                  "extendedResourceToleration",
                  "fairSharing",
                  "admissionFairSharing",
                  "waitForPodsReady",
                  "resources",
                  "manageJobsWithoutQueueName",
                  "managedJobsNamespaceSelector",
                  "reserveAfter",
                  "reserveTimeout",
                  "reserveDepth",
                  "defragment",
                  "fractionDeviceClass",
                  "telemetry",
                  "extenders",
                  "forceDeleteAfter",
                  "nodeFailureTimeout",
                  "autoscaling",
                  "multiKueue",
                  "maxEvictedPerHour",
                  "scope",
                  "schedulerNames",
                  "volcano",
                  "yunikorn"});
    settings_.other_names = file["schedulerNames"].texts();
    read_volcano(file["volcano"]);
    read_yunikorn(file["yunikorn"]);
    if (file["scorer"]) settings_.scorer = absl::AsciiStrToLower(file["scorer"].text());
    read_duration(file["gangTimeout"], settings_.gang_timeout, std::chrono::seconds(1));
    read_duration(file["nodeFailureTimeout"], settings_.node_failure_timeout);
    read_duration(file["holdTimeout"], settings_.hold_timeout, std::chrono::seconds(1));
    read_duration(file["minimumRunTime"], settings_.minimum_run_time);
    settings_.fraction_class = file["fractionDeviceClass"].text();
    settings_.hand_over = file["handOver"].boolean().value_or(false);
    settings_.extended_resource_toleration =
        file["extendedResourceToleration"].boolean().value_or(false);
    settings_.queue_required = file["manageJobsWithoutQueueName"].boolean().value_or(false);
    if (const Value selector = file["managedJobsNamespaceSelector"]) {
      settings_.managed_namespaces = decode_label_selector(selector);
    }
    settings_.force_delete_after = decode_duration(file["forceDeleteAfter"]);
    read_telemetry(file["telemetry"]);
    for (const Value& extender : file["extenders"].items()) read_extender(extender);
    read_restraints(file);
    read_reserving(file);
    read_autoscaling(file["autoscaling"]);
    read_dispatching(file["multiKueue"]);
    read_fair_sharing(file["fairSharing"]);
    read_usage_sharing(file["admissionFairSharing"]);
    read_readiness(file["waitForPodsReady"]);
    read_charging(file["resources"]);
  }

  std::vector<std::string> ignored;

 private:
  // An unknown field is an error in Muster's own file, and is only reported in Kueue's.
  void expect(const Value& map, std::initializer_list<std::string_view> known) {
    for (const std::string& field : fields_other_than(map, known)) {
      if (!is_kueues_) throw InputError(fmt::format("there is no setting {}", field));
      ignored.push_back(field);
    }
  }

  void read_restraints(const Value& file) {
    if (const Value most = file["maxEvictedPerHour"])
      settings_.max_evicted = decode_integer(most, 0, INT32_MAX, 0);
    const Value scope = file["scope"];
    expect(scope, {"namespaces", "queues"});
    settings_.scope = {scope["namespaces"].texts(), scope["queues"].texts()};
  }

  void read_telemetry(const Value& fields) {
    expect(fields, {"prometheus", "kubeconfig", "customMetrics", "queries", "nodeLabels",
                    "interval", "lifetime", "moveInterval", "trustedNamespaces"});
    TelemetrySettings& telemetry = settings_.telemetry;
    telemetry.prometheus = {fields["prometheus"].text(), fields["kubeconfig"].text()};
    telemetry.custom_metrics = fields["customMetrics"].texts();
    for (const Value& query : fields["queries"].fields())
      telemetry.queries[std::string(query.key())] = query.text();
    if (fields["nodeLabels"]) telemetry.node_labels = fields["nodeLabels"].texts();
    if (fields["trustedNamespaces"])
      telemetry.trusted_namespaces = fields["trustedNamespaces"].texts();
    read_duration(fields["interval"], telemetry.interval, std::chrono::seconds(1));
    read_duration(fields["lifetime"], telemetry.lifetime);
    read_duration(fields["moveInterval"], telemetry.move_interval, std::chrono::seconds(1));
    if (telemetry.lifetime < 2 * telemetry.interval)
      throw InputError("telemetry.lifetime must be at least two intervals");
  }

  void read_extender(const Value& fields) {
    expect(fields, {"urlPrefix", "kubeconfig", "filterVerb", "prioritizeVerb", "weight",
                    "httpTimeout", "nodeCacheCapable", "ignorable", "managedResources"});
    ExtenderSettings extender{.remote = {fields["urlPrefix"].text(), fields["kubeconfig"].text()},
                              .filter_verb = fields["filterVerb"].text(),
                              .prioritize_verb = fields["prioritizeVerb"].text(),
                              .weight = decode_int32(fields["weight"], 1, 1000, 1),
                              .takes_names = fields["nodeCacheCapable"].boolean().value_or(false),
                              .is_ignorable = fields["ignorable"].boolean().value_or(false)};
    if (!extender.remote.is_set()) throw InputError("an extender needs urlPrefix or kubeconfig");
    read_duration(fields["httpTimeout"], extender.timeout, Duration(1));
    for (const Value& resource : fields["managedResources"].items()) {
      extender.resources.push_back(resource["name"].text());
      if (resource["ignoredByScheduler"].boolean().value_or(false))
        extender.ignored_resources.push_back(resource["name"].text());
    }
    settings_.extenders.push_back(std::move(extender));
  }

  void read_autoscaling(const Value& fields) {
    expect(fields, {"enable", "besideAnother", "idleTime", "leastUse", "bootTime", "provisionTime",
                    "maxNodes", "maxGpus", "interval", "clusterApi", "externalGrpc",
                    "provisioningClassName"});
    AutoscalingSettings& scaling = settings_.autoscaling;
    scaling.is_on = fields["enable"].boolean().value_or(false);
    scaling.has_other_autoscaler = fields["besideAnother"].boolean().value_or(false);
    read_duration(fields["idleTime"], scaling.idle_time, std::chrono::seconds(1));
    read_duration(fields["bootTime"], scaling.boot_time);
    read_duration(fields["provisionTime"], scaling.provision_time, std::chrono::seconds(1));
    read_duration(fields["interval"], scaling.interval, std::chrono::seconds(1));
    scaling.min_utilization = decode_number(fields["leastUse"], scaling.min_utilization);
    if (scaling.min_utilization > 1) fields["leastUse"].reject("must be from 0 to 1");
    scaling.max_nodes = decode_integer(fields["maxNodes"], 0, INT32_MAX, scaling.max_nodes);
    scaling.max_gpus = decode_integer(fields["maxGpus"], 0, INT32_MAX, scaling.max_gpus);
    scaling.provisioning_class = fields["provisioningClassName"].text();
    const Value management = fields["clusterApi"];
    expect(management, {"kubeconfig", "namespace", "clusterName"});
    scaling.management_kubeconfig = management["kubeconfig"].text();
    scaling.management_namespace = management["namespace"].text();
    scaling.cluster_name = management["clusterName"].text();
    for (const Value& entry : fields["externalGrpc"].items()) {
      expect(entry, {"address", "cacert", "cert", "key", "grpc_timeout"});
      GrpcProviderSettings provider{entry["address"].text(), entry["cacert"].text(),
                                    entry["cert"].text(), entry["key"].text()};
      if (provider.address.empty()) throw InputError("an externalGrpc provider needs an address");
      if (provider.certificate.empty() != provider.key.empty())
        throw InputError("an externalGrpc provider needs both cert and key, or neither");
      read_duration(entry["grpc_timeout"], provider.timeout, Duration(1));
      scaling.grpc_providers.push_back(std::move(provider));
    }
  }

  void read_dispatching(const Value& fields) {
    expect(fields, {"enable", "origin", "workerLostTimeout"});
    MultiKueueSettings& multi_kueue_settings = settings_.multikueue;
    multi_kueue_settings.is_on = fields["enable"].boolean().value_or(false);
    read_duration(fields["workerLostTimeout"], multi_kueue_settings.lost_timeout,
                  std::chrono::seconds(1));
    if (!fields["origin"]) return;
    multi_kueue_settings.origin = fields["origin"].text();
    if (multi_kueue_settings.origin.empty() || !is_label_value(multi_kueue_settings.origin))
      fields["origin"].reject("must be a label's value, such as manager-1");
  }

  void read_volcano(const Value& fields) {
    using enum VolcanoSettings::Reclaim;
    expect(fields, {"reclaim", "preempt", "controllers", "slaWaitingTime"});
    settings_.volcano = {
        decode_choice<VolcanoSettings::Reclaim>(
            fields, "reclaim",
            {{"", Deserved}, {"Never", Never}, {"Deserved", Deserved}, {"Weighted", Weighted}}),
        fields["preempt"].boolean().value_or(false), fields["controllers"].boolean().value_or(true),
        decode_duration(fields["slaWaitingTime"])};
  }

  void read_yunikorn(const Value& fields) {
    expect(fields, {"namespace", "takeAllPods", "generateUniqueAppId", "trustedUsers"});
    settings_.yunikorn = {
        fields["namespace"].text(), fields["takeAllPods"].boolean().value_or(false),
        fields["generateUniqueAppId"].boolean().value_or(false), fields["trustedUsers"].texts()};
  }

  void read_reserving(const Value& file) {
    ReservationSettings& reservation_settings = settings_.reservations;
    if (const Value after = file["reserveAfter"]) {
      reservation_settings.after =
          equals_ignoring_case(after.text(), "never") ? std::nullopt : decode_duration(after);
    }
    read_duration(file["reserveTimeout"], reservation_settings.timeout, std::chrono::seconds(1));
    reservation_settings.depth = decode_int32(
        file["reserveDepth"], 1, ReservationSettings::kMaxDepth, reservation_settings.depth);
    reservation_settings.defragments = file["defragment"].boolean().value_or(false);
  }

  // The field's presence turns fair sharing on, unless v1beta1's `enable` says otherwise.
  void read_fair_sharing(const Value& sharing) {
    if (!sharing) return;
    if (!sharing.is_object()) {
      settings_.fair_sharing = *sharing.boolean();
      return;
    }
    expect(sharing, {"enable", "preemptionStrategies"});
    settings_.fair_sharing = sharing["enable"].boolean().value_or(true);
    const std::vector<std::string> strategies = sharing["preemptionStrategies"].texts();
    settings_.fair_overshoot = strategies.empty();
    for (const std::string& name : strategies) {
      const bool initial = equals_ignoring_case(name, "LessThanInitialShare");
      if (!initial && !equals_ignoring_case(name, "LessThanOrEqualToFinalShare")) {
        sharing["preemptionStrategies"].reject(fmt::format("\"{}\" is not known", name));
      }
      settings_.fair_overshoot |= initial;
    }
  }

  void read_usage_sharing(const Value& sharing) {
    expect(sharing, {"usageHalfLifeTime", "usageSamplingInterval", "resourceWeights"});
    UsageSharingSettings& usage = settings_.usage_sharing;
    read_duration(sharing["usageHalfLifeTime"], usage.half_life, std::chrono::seconds(1));
    read_duration(sharing["usageSamplingInterval"], usage.interval, std::chrono::seconds(1));
    usage.weights = decode_numbers(sharing["resourceWeights"]);
  }

  void read_readiness(const Value& wait) {
    expect(wait, {"enable", "timeout", "recoveryTimeout", "requeuingStrategy"});
    ReadinessSettings& readiness = settings_.readiness;
    const auto unless_zero = [&](const Value& value, std::optional<Duration> absent) {
      const std::optional<Duration> time = value ? decode_duration(value) : absent;
      return time == Duration::zero() || wait["enable"].boolean() == false ? std::nullopt : time;
    };
    readiness.timeout = unless_zero(wait["timeout"], readiness.timeout);
    readiness.recovery_timeout = unless_zero(wait["recoveryTimeout"], readiness.timeout);
    const Value retry = wait["requeuingStrategy"];
    expect(retry, {"timestamp", "backoffBaseSeconds", "backoffMaxSeconds", "backoffLimitCount"});
    readiness.keeps_place = decode_choice<bool>(
        retry, "timestamp", {{"", false}, {"Eviction", false}, {"Creation", true}});
    read_duration(retry["backoffBaseSeconds"], readiness.base_backoff);
    read_duration(retry["backoffMaxSeconds"], readiness.max_backoff);
    if (const Value limit = retry["backoffLimitCount"]) {
      readiness.max_retries = decode_integer(limit, 0, INT32_MAX, 0);
    }
  }

  void read_charging(const Value& resources) {
    expect(resources, {"excludeResourcePrefixes", "quotaCheckStrategy", "transformations",
                       "deviceClassMappings"});
    ChargingSettings& charging = settings_.charging;
    charging.excluded_prefixes = resources["excludeResourcePrefixes"].texts();
    charging.ignores_uncovered =
        decode_choice<bool>(resources, "quotaCheckStrategy",
                            {{"", false}, {"BlockUndeclared", false}, {"IgnoreUndeclared", true}});
    for (const Value& mapping : resources["deviceClassMappings"].items()) {
      expect(mapping, {"name", "deviceClassNames"});
      for (const std::string& name : mapping["deviceClassNames"].texts())
        charging.transformations.push_back(
            {name + std::string(kDeviceClassSuffix), true, "", {{mapping["name"].text(), 1}}});
    }
    for (const Value& rule : resources["transformations"].items()) {
      expect(rule, {"input", "strategy", "multiplyBy", "outputs"});
      if (!rule["input"]) rule.reject("input is missing");
      charging.transformations.push_back(
          {rule["input"].text(),
           decode_choice<bool>(rule, "strategy",
                               {{"", false}, {"Retain", false}, {"Replace", true}}),
           rule["multiplyBy"].text(), decode_numbers(rule["outputs"])});
    }
  }

  Settings& settings_;
  bool is_kueues_ = false;
};

}  // namespace

std::vector<std::string> read_configuration(const std::filesystem::path& file, Settings& settings) {
  std::vector<std::string> ignored;
  int documents = 0;
  const auto read = [&](const Value& document, const formats::Origin& origin) {
    ConfigurationReader reader(settings);
    try {
      if (equals_ignoring_case(document["kind"].text(), "JobKind"))
        return describe_kind(document, settings);
      if (++documents > 1)
        throw InputError("a configuration is one document, and any number of JobKinds");
      reader.read(document);
    } catch (const InputError& error) {
      origin.reject(error.what());
    }
    ignored = std::move(reader.ignored);
  };
  formats::read_documents(formats::read_file(file), file, read);
  return ignored;
}

}  // namespace muster::dialects
