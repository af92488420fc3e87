#include "dialects/kueue/queue_objects.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "dialects/autoscaling/provisioning.h"
#include "dialects/core/pod_shape.h"
#include "dialects/fields.h"
#include "dialects/multikueue/objects.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

std::optional<Amount> decode_quota(const Value& entry, std::string_view key,
                                   const std::string& flavor) {
  if (!entry[key]) return std::nullopt;
  const std::string resource = entry["name"].text();
  const std::optional<Amount> amount = parse_amount(resource, entry[key].text());
  if (amount) return amount;
  throw InputError(
      fmt::format("the {} of {} in the flavor {} must be a quantity of 0 or more, not {}", key,
                  resource, flavor, entry[key].text()));
}

void decode_flavor_quotas(const Value& flavor, ResourceGroup& group, QuotaSpec& spec) {
  const std::string name = flavor["name"].text();
  std::set<std::string> listed;
  for (const Value& entry : flavor["resources"].items()) {
    const FlavorQuota flavor_quota{
        name, entry["name"].text(), decode_quota(entry, "nominalQuota", name).value_or(0),
        decode_quota(entry, "borrowingLimit", name), decode_quota(entry, "lendingLimit", name)};
    if (!listed.insert(flavor_quota.resource).second) {
      throw InputError(fmt::format("the flavor {} lists {} twice", name, flavor_quota.resource));
    }
    spec.quotas.push_back(flavor_quota);
  }
  if (listed != std::set(group.resources.begin(), group.resources.end())) {
    throw InputError(fmt::format("the flavor {} must list exactly the covered resources: {}", name,
                                 fmt::join(group.resources, ", ")));
  }
  group.flavors.push_back(name);
}

void decode_quota_spec(const Value& spec, QuotaSpec& decoded) {
  decoded.weight = decode_number(spec["fairSharing"]["weight"], 1);
  std::set<std::string> resources;
  std::set<std::string> flavors;
  for (const Value& entry : spec["resourceGroups"].items()) {
    ResourceGroup group{entry["coveredResources"].texts(), {}};
    for (const std::string& resource : group.resources) {
      if (!resources.insert(resource).second) throw InputError(resource + " is covered twice");
    }
    for (const Value& flavor : entry["flavors"].items()) {
      decode_flavor_quotas(flavor, group, decoded);
      if (!flavors.insert(group.flavors.back()).second) {
        throw InputError(fmt::format("the flavor {} is listed twice", group.flavors.back()));
      }
    }
    decoded.groups.push_back(std::move(group));
  }
}

StopPolicy decode_stop(const Value& spec) {
  return decode_choice<StopPolicy>(spec, "stopPolicy",
                                   {{"", StopPolicy::None},
                                    {"None", StopPolicy::None},
                                    {"Hold", StopPolicy::Hold},
                                    {"HoldAndDrain", StopPolicy::HoldAndDrain}});
}

FlavorFungibility decode_fungibility(const Value& rules) {
  const auto goes_on = [&](std::string_view key, std::string_view old_word, bool absent) {
    return decode_choice<bool>(
        rules, key,
        {{"", absent}, {"TryNextFlavor", true}, {"MayStopSearch", false}, {old_word, false}});
  };
  return {
      goes_on("whenCanBorrow", "Borrow", false), goes_on("whenCanPreempt", "Preempt", true),
      decode_choice<bool>(
          rules, "preference",
          {{"", false}, {"BorrowingOverPreemption", false}, {"PreemptionOverBorrowing", true}})};
}

PreemptionPolicy decode_preemption(const Value& rules) {
  using Scope = PreemptionPolicy::Scope;
  PreemptionPolicy policy{
      decode_choice<Scope>(rules, "withinClusterQueue",
                           {{"", Scope::Never},
                            {"Never", Scope::Never},
                            {"LowerPriority", Scope::LowerPriority},
                            {"LowerOrNewerEqualPriority", Scope::LowerOrNewer}}),
      decode_choice<Scope>(rules, "reclaimWithinCohort",
                           {{"", Scope::Never},
                            {"Never", Scope::Never},
                            {"LowerPriority", Scope::LowerPriority},
                            {"Any", Scope::Any}})};
  const Value borrowing = rules["borrowWithinCohort"];
  if (decode_choice<bool>(borrowing, "policy",
                          {{"", false}, {"Never", false}, {"LowerPriority", true}})) {
    if (policy.borrowers == Scope::Never)
      borrowing.reject("needs a reclaimWithinCohort other than Never");
    policy.while_borrowing =
        decode_integer(borrowing["maxPriorityThreshold"], INT32_MIN, INT32_MAX, INT32_MAX);
  }
  return policy;
}

void decode_policies(const Value& spec, ClusterQueue::Spec& decoded) {
  if (const Value selector = spec["namespaceSelector"])
    decoded.namespaces = decode_label_selector(selector);
  decoded.strict = decode_choice<bool>(
      spec, "queueingStrategy", {{"", false}, {"BestEffortFIFO", false}, {"StrictFIFO", true}});
  decoded.by_past_usage = decode_choice<bool>(
      spec["admissionScope"], "admissionMode",
      {{"", false}, {"NoAdmissionFairSharing", false}, {"UsageBasedAdmissionFairSharing", true}});
  decoded.fungibility = decode_fungibility(spec["flavorFungibility"]);
  decoded.preemption = decode_preemption(spec["preemption"]);
  decoded.stop = decode_stop(spec);
  for (std::string& name : spec["admissionChecks"].texts())
    decoded.checks.push_back({std::move(name)});
  for (const Value& rule : spec["admissionChecksStrategy"]["admissionChecks"].items()) {
    decoded.checks.push_back({rule["name"].text(), rule["onFlavors"].texts()});
  }
}

}  // namespace

ResourceFlavor decode_flavor(const Value& object) {
  ResourceFlavor decoded{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  Flavor& flavor = decoded.flavor;
  flavor.name = decoded.metadata.name;
  capture_error(decoded.error, [&] {
    const Value spec = object["spec"];
    flavor.node_labels = decode_labels(spec["nodeLabels"]);
    flavor.taints = decode_taints(spec["nodeTaints"]);
    flavor.tolerations = decode_tolerations(spec["tolerations"]);
    flavor.topology = spec["topologyName"].text();
  });
  return decoded;
}

ClusterQueue decode_cluster_queue(const Value& object) {
  ClusterQueue queue{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(queue.error, [&] {
    queue.conditions = Conditions(object["status"]);
    const Value spec = object["spec"];
    queue.spec.quota.cohort = (spec["cohortName"] ? spec["cohortName"] : spec["cohort"]).text();
    queue.ignored_fields = fields_other_than(
        spec, {"admissionChecks", "admissionChecksStrategy", "admissionScope", "cohort",
               "cohortName", "fairSharing", "flavorFungibility", "namespaceSelector", "preemption",
               "queueingStrategy", "resourceGroups", "stopPolicy"});
    decode_quota_spec(spec, queue.spec.quota);
    decode_policies(spec, queue.spec);
    for (const FlavorQuota& flavor_quota : queue.spec.quota.quotas) {
      if (flavor_quota.lending_limit <= flavor_quota.nominal) continue;
      throw InputError(
          fmt::format("the lendingLimit of {} in the flavor {} is over its nominalQuota",
                      flavor_quota.resource, flavor_quota.flavor));
    }
  });
  return queue;
}

Cohort decode_cohort(const Value& object) {
  Cohort cohort{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(cohort.error, [&] {
    cohort.conditions = Conditions(object["status"]);
    const Value spec = object["spec"];
    cohort.spec.cohort = (spec["parentName"] ? spec["parentName"] : spec["parent"]).text();
    cohort.ignored_fields =
        fields_other_than(spec, {"fairSharing", "parent", "parentName", "resourceGroups"});
    decode_quota_spec(spec, cohort.spec);
  });
  return cohort;
}

LocalQueue decode_local_queue(const Value& object) {
  LocalQueue queue{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(queue.error, [&] {
    queue.conditions = Conditions(object["status"]);
    const Value spec = object["spec"];
    queue.spec = {spec["clusterQueue"].text(), decode_stop(spec),
                  decode_number(spec["fairSharing"]["weight"], 1)};
    queue.ignored_fields = fields_other_than(spec, {"clusterQueue", "fairSharing", "stopPolicy"});
    if (queue.spec.cluster_queue.empty()) throw InputError("spec.clusterQueue is missing");
    const Value saved = object["status"]["fairSharing"]["admissionFairSharingStatus"];
    queue.past_usage.as_of = decode_time(saved["lastUpdate"]);
    for (const Value& amount : saved["consumedResources"].fields()) {
      queue.past_usage.amounts[std::string(amount.key())] = decode_number(amount, 0);
    }
  });
  return queue;
}

WorkloadPriorityClass decode_workload_priority_class(const Value& object) {
  WorkloadPriorityClass decoded{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(decoded.error,
                [&] { decoded.value = decode_int32(object["value"], INT32_MIN, INT32_MAX, 0); });
  return decoded;
}

AdmissionCheck decode_admission_check(const Value& object) {
  AdmissionCheck check{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(check.error, [&] {
    check.active = has_condition(object["status"], "Active");
    check.conditions = Conditions(object["status"]);
    const std::string controller = object["spec"]["controllerName"].text();
    const auto parameters = [&] { return object["spec"]["parameters"]["name"].text(); };
    if (controller == kProvisioningController) check.provisioning_config = parameters();
    if (controller == kDispatchController) check.multikueue_config = parameters();
  });
  return check;
}

}  // namespace muster::dialects
