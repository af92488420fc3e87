#include "dialects/catalog.h"

#include <algorithm>
#include <type_traits>

#include <fmt/ranges.h>

#include "dialects/autoscaling/cluster_api.h"
#include "dialects/fields.h"
#include "dialects/multikueue/dispatch_source.h"
#include "model/overloaded.h"

namespace muster::dialects {
namespace {

template <auto Decode>
Kind kind(std::string_view group, std::string_view name, std::string_view plural,
          const std::vector<std::string_view>& versions = {"v1"}) {
  using Type = std::invoke_result_t<decltype(Decode), const formats::Value&>;
  return {.group = group,
          .name = name,
          .plural = plural,
          .versions = versions,
          .decode = [](const formats::Value& object) { return Object(Decode(object)); },
          .blank = [](ObjectMeta metadata) { return Object(Type{std::move(metadata)}); }};
}

template <auto Decode>
Kind kueue_kind(std::string_view name, std::string_view plural) {
  return kind<Decode>("kueue.x-k8s.io", name, plural, {"v1beta2", "v1beta1", "v1alpha1"});
}

Kind optional(Kind wanted) {
  wanted.is_optional = true;
  return wanted;
}

template <auto Decode>
Kind config_map_kind(std::string_view name) {
  Kind config_maps = optional(kind<Decode>("", "ConfigMap", "configmaps"));
  config_maps.only_name = name;
  return config_maps;
}

Kind add_on(Kind wanted) {
  wanted.is_optional = wanted.is_add_on = true;
  return wanted;
}

template <auto Decode>
Kind volcano_kind(std::string_view group, std::string_view name, std::string_view plural) {
  return add_on(kind<Decode>(group, name, plural, {"v1alpha1"}));
}

Kind storage_kind(StorageRule::Kind type, std::string_view name, std::string_view plural) {
  return optional(
      {"storage.k8s.io",
       name,
       plural,
       {"v1"},
       [type](const formats::Value& object) { return Object(decode_storage_rule(type, object)); },
       [type](ObjectMeta metadata) { return Object(StorageRule{std::move(metadata), type}); }});
}

Kind cron_job_kind() {
  Kind cron_jobs = kind<decode_cron_job>("batch", "CronJob", "cronjobs");
  cron_jobs.is_watched = false;
  return cron_jobs;
}

Kind runtime_kind(std::string_view name, std::string_view plural) {
  return add_on(kind<decode_training_runtime>("trainer.kubeflow.org", name, plural, {"v1alpha1"}));
}

Kind group_kind(std::string_view type, const std::vector<std::string_view>& versions) {
  const ApiResource& api = *new_group(type, {}).endpoint.api;
  return add_on(
      {api.group, api.kind, api.plural, versions,
       [type](const formats::Value& object) { return Object(decode_group(type, object)); },
       [type](ObjectMeta metadata) { return Object(new_group(type, std::move(metadata))); }});
}

Kind framework_kind(const std::shared_ptr<const JobKind>& described, const JobKinds& others) {
  const ApiResource& api = *described->api;
  return add_on({api.group,
                 api.kind,
                 api.plural,
                 {described->versions.begin(), described->versions.end()},
                 [described, others](const formats::Value& object) {
                   return Object(decode_framework(*described, others, object));
                 },
                 [described](ObjectMeta metadata) {
                   return Object(FrameworkJob{{std::move(metadata), {described->api}}});
                 }});
}

std::vector<Kind> fixed_kinds() {
  return {
      kind<decode_pod>("", "Pod", "pods"),
      kind<decode_job>("batch", "Job", "jobs"),
      kind<decode_node>("", "Node", "nodes"),
      kind<decode_namespace>("", "Namespace", "namespaces"),
      kind<decode_claim>("", "PersistentVolumeClaim", "persistentvolumeclaims"),
      kind<decode_volume>("", "PersistentVolume", "persistentvolumes"),
      kind<decode_priority_class>("scheduling.k8s.io", "PriorityClass", "priorityclasses"),
      kind<decode_runtime_class>("node.k8s.io", "RuntimeClass", "runtimeclasses"),
      kind<decode_resource_quota>("", "ResourceQuota", "resourcequotas"),
      kind<decode_budget>("policy", "PodDisruptionBudget", "poddisruptionbudgets"),
      kueue_kind<decode_topology>("Topology", "topologies"),
      kueue_kind<decode_flavor>("ResourceFlavor", "resourceflavors"),
      kueue_kind<decode_cluster_queue>("ClusterQueue", "clusterqueues"),
      kueue_kind<decode_cohort>("Cohort", "cohorts"),
      kueue_kind<decode_local_queue>("LocalQueue", "localqueues"),
      kueue_kind<decode_workload_priority_class>("WorkloadPriorityClass",
                                                 "workloadpriorityclasses"),
      kueue_kind<decode_admission_check>("AdmissionCheck", "admissionchecks"),
      kueue_kind<decode_workload>("Workload", "workloads"),
      config_map_kind<decode_history>(kHistoryName),
      config_map_kind<decode_brake>(kBrakeName),
      optional(kind<decode_limit_range>("", "LimitRange", "limitranges")),
      group_kind(kPodGroupType, {"v1beta1", "v1alpha3", "v1alpha2"}),
      group_kind(kCompositeType, {"v1alpha3"}),
      group_kind(kGroupListType, {"v1alpha1"}),
      group_kind(kCoschedulingType, {"v1alpha1"}),
      group_kind(kPodGangType, {"v1alpha1"}),
      add_on(kind<decode_elastic_quota>("scheduling.x-k8s.io", "ElasticQuota", "elasticquotas",
                                        {"v1alpha1"})),
      runtime_kind("TrainingRuntime", "trainingruntimes"),
      runtime_kind("ClusterTrainingRuntime", "clustertrainingruntimes"),
      cron_job_kind(),
      optional(kind<decode_device_class>("resource.k8s.io", "DeviceClass", "deviceclasses")),
      optional(kind<decode_slice>("resource.k8s.io", "ResourceSlice", "resourceslices")),
      optional(kind<decode_resource_claim>("resource.k8s.io", "ResourceClaim", "resourceclaims")),
      optional(kind<decode_claim_template>("resource.k8s.io", "ResourceClaimTemplate",
                                           "resourceclaimtemplates")),
      add_on(kind<decode_device_taint_rule>("resource.k8s.io", "DeviceTaintRule",
                                            "devicetaintrules", {"v1", "v1beta2", "v1alpha3"})),
      storage_kind(StorageRule::Kind::Class, "StorageClass", "storageclasses"),
      storage_kind(StorageRule::Kind::Driver, "CSIDriver", "csidrivers"),
      storage_kind(StorageRule::Kind::Capacity, "CSIStorageCapacity", "csistoragecapacities"),
      storage_kind(StorageRule::Kind::Node, "CSINode", "csinodes"),
      config_map_kind<decode_mig_config>(kMigConfigName),
      add_on(kind<decode_telemetry_policy>("telemetry.intel.com", "TASPolicy", "taspolicies",
                                           {"v1alpha1"})),
      group_kind(kVolcanoGroupType, {"v1beta1"}),
      add_on(kind<volcano::decode_queue>("scheduling.volcano.sh", "Queue", "queues", {"v1beta1"})),
      volcano_kind<volcano::decode_hyper_node>("topology.volcano.sh", "HyperNode", "hypernodes"),
      volcano_kind<volcano::decode_command>("bus.volcano.sh", "Command", "commands"),
      volcano_kind<volcano::decode_job_template>("flow.volcano.sh", "JobTemplate", "jobtemplates"),
      volcano_kind<volcano::decode_job_flow>("flow.volcano.sh", "JobFlow", "jobflows"),
      volcano_kind<volcano::decode_cron_job>("batch.volcano.sh", "CronJob", "cronjobs"),
      config_map_kind<yunikorn::decode_config_map>(yunikorn::kConfigs),
      config_map_kind<yunikorn::decode_config_map>(yunikorn::kDefaults),
  };
}

NodeGroupObject decode_simulated_group(const formats::Value& object) {
  return decode_machine_group(object);
}

// On a cluster, node groups come from their providers.
std::vector<Kind> scaling_kinds() {
  const auto group = [](std::string_view name, std::string_view plural) {
    Kind groups = kind<decode_simulated_group>(kClusterApiGroup, name, plural);
    groups.is_watched = false;
    groups.reads_any_version = true;
    return groups;
  };
  return {group("MachineDeployment", "machinedeployments"),
          group("MachineSet", "machinesets"),
          group("MachinePool", "machinepools"),
          optional(kind<decode_daemon_set>("apps", "DaemonSet", "daemonsets")),
          add_on(kind<decode_provisioning_request>("autoscaling.x-k8s.io", "ProvisioningRequest",
                                                   "provisioningrequests")),
          add_on(kueue_kind<decode_provisioning_config>("ProvisioningRequestConfig",
                                                        "provisioningrequestconfigs"))};
}

void keep_dispatch_sources(Kind& kind) {
  Object blank = kind.blank({});
  const OwnerObject* work = as_owner_object(blank);
  if (!work || !is_dispatchable_kind(*work->endpoint.api)) return;
  kind.dispatchable_type = work->type();
  kind.decode = [plain = kind.decode](const formats::Value& manifest) {
    Object object = plain(manifest);
    add_dispatch_source(manifest, *as_owner_object(object));
    return object;
  };
}

const Catalog& plain_catalog() {
  static const Catalog catalog;
  return catalog;
}

}  // namespace

Object::Object() = default;
Object::Object(const Object& other) = default;
Object::Object(Object&& other) noexcept = default;
Object& Object::operator=(const Object& other) = default;
Object& Object::operator=(Object&& other) noexcept = default;
Object::~Object() = default;

OwnerObject* as_owner_object(Object& object) {
  return std::visit(
      Overloaded{[](std::derived_from<OwnerObject> auto& one) -> OwnerObject* { return &one; },
                 [](auto& /*other*/) -> OwnerObject* { return nullptr; }},
      object);
}

bool stores_decisions(const Object& object) {
  return std::visit(
      []<typename Type>(const Type& /*typed*/) {
        return std::derived_from<Type, OwnerObject> || std::is_same_v<Type, Pod> ||
               std::is_same_v<Type, KueueWorkload> || std::is_same_v<Type, ResourceClaim> ||
               std::is_same_v<Type, PersistentVolume> || std::is_same_v<Type, BrakeObject>;
      },
      object);
}

bool is_namespaced_work(const Object& object) {
  return std::visit(
      []<typename Type>(const Type& /*typed*/) {
        return std::derived_from<Type, OwnerObject> || std::is_same_v<Type, KueueWorkload> ||
               std::is_same_v<Type, ElasticQuota> || std::is_same_v<Type, ProvisioningRequest> ||
               std::is_same_v<Type, volcano::JobFlow> ||
               std::is_same_v<Type, volcano::VolcanoCommand>;
      },
      object);
}

const ObjectMeta& metadata_of(const Object& object) {
  return std::visit([](const auto& typed) -> const ObjectMeta& { return typed.metadata; }, object);
}

const std::string& error_of(const Object& object) {
  return std::visit(
      []<typename Type>(const Type& typed) -> const std::string& {
        if constexpr (std::is_same_v<Type, Pod>) {
          return typed.spec.common->error;
        } else if constexpr (std::is_same_v<Type, NodeObject>) {
          return typed.error.empty() ? typed.partial_error : typed.error;
        } else {
          return typed.error;
        }
      },
      object);
}

std::vector<std::string> Kind::paths() const {
  const std::string root = group.empty() ? "/api" : fmt::format("/apis/{}", group);
  const std::string query =
      only_name.empty() ? "" : fmt::format("?fieldSelector=metadata.name%3D{}", only_name);
  std::vector<std::string> paths;
  paths.reserve(versions.size());
  for (const std::string_view version : versions) {
    paths.push_back(fmt::format("{}/{}/{}{}", root, version, plural, query));
  }
  return paths;
}

bool Kind::reads(std::string_view version) const {
  return reads_any_version || std::ranges::any_of(versions, [&](std::string_view known) {
           return equals_ignoring_case(known, version);
         });
}

std::string Kind::warning_for(std::span<const std::string> unknown_versions) const {
  return fmt::format("{} of {}/{} is left alone, since Muster reads only {}", name, group,
                     fmt::join(unknown_versions, " and "), fmt::join(versions, " and "));
}

Catalog::Catalog(const Settings& settings) : job_kinds_(settings), kinds_(fixed_kinds()) {
  for (const auto& described : job_kinds_) kinds_.push_back(framework_kind(described, job_kinds_));
  for (Kind& one : scaling_kinds()) {
    one.is_watched &= settings.autoscaling.is_on;
    kinds_.push_back(std::move(one));
  }
  for (Kind one : {kueue_kind<decode_multikueue_cluster>("MultiKueueCluster", "multikueueclusters"),
                   kueue_kind<decode_multikueue_config>("MultiKueueConfig", "multikueueconfigs")}) {
    one.is_watched = settings.multikueue.is_on;
    kinds_.push_back(std::move(one));
  }
  if (settings.multikueue.is_on) std::ranges::for_each(kinds_, keep_dispatch_sources);
}

std::span<const Kind> kinds() { return plain_catalog().kinds(); }

const Kind* find_kind(const formats::Value& object) { return plain_catalog().find(object); }

const Kind* Catalog::find(const formats::Value& object) const { return find(object, true); }

std::string Catalog::version_warning(const formats::Value& object) const {
  const Kind* kind = find(object, true) ? nullptr : find(object, false);
  return kind ? kind->warning_for(std::array{decode_version(object)}) : "";
}

const Kind* Catalog::find(const formats::Value& object, bool heeds_version) const {
  const std::string name = object["kind"].text();
  if (name.empty()) throw formats::InputError("kind is missing");
  const std::string version = object["apiVersion"].text();
  const size_t slash = version.find('/');
  for (const Kind& kind : kinds_) {
    // Other API groups have kinds named Job and Node too.
    if (equals_ignoring_case(kind.name, name) &&
        (slash == std::string::npos ||
         (equals_ignoring_case(kind.group, version.substr(0, slash)) &&
          (!heeds_version || kind.reads(version.substr(slash + 1)))))) {
      const bool is_read =
          kind.only_name.empty() || object["metadata"]["name"].text() == kind.only_name;
      if (is_read) return &kind;
    }
  }
  return nullptr;
}

}  // namespace muster::dialects
