#include "dialects/kinds.h"

#include <type_traits>

#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

template <auto Decode>
Kind kind(std::string_view group, std::string_view name, std::string_view plural,
          const std::vector<std::string_view>& versions = {"v1"}) {
  using Type = std::invoke_result_t<decltype(Decode), const objects::Value&>;
  return {.group = group,
          .name = name,
          .plural = plural,
          .versions = versions,
          .decode = [](const objects::Value& object) { return Object(Decode(object)); },
          .blank = [](Metadata metadata) { return Object(Type{std::move(metadata)}); }};
}

template <auto Decode>
Kind kueue_kind(std::string_view name, std::string_view plural) {
  return kind<Decode>("kueue.x-k8s.io", name, plural, {"v1beta2", "v1beta1", "v1alpha1"});
}

}  // namespace

const Metadata& metadata_of(const Object& object) {
  return std::visit([](const auto& typed) -> const Metadata& { return typed.metadata; }, object);
}

const std::string& problem_of(const Object& object) {
  return std::visit(
      []<typename Type>(const Type& typed) -> const std::string& {
        if constexpr (std::is_same_v<Type, Pod>) {
          return typed.spec.problem;
        } else {
          return typed.problem;
        }
      },
      object);
}

std::vector<std::string> Kind::paths() const {
  const std::string root = group.empty() ? "/api" : fmt::format("/apis/{}", group);
  std::vector<std::string> paths;
  paths.reserve(versions.size());
  for (const std::string_view version : versions) {
    paths.push_back(fmt::format("{}/{}/{}", root, version, plural));
  }
  return paths;
}

std::span<const Kind> kinds() {
  static const std::vector<Kind> all = {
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
  };
  return all;
}

const Kind* find_kind(const objects::Value& object) {
  const std::string name = object["kind"].text();
  if (name.empty()) throw objects::InputError("kind is missing");
  const std::string version = object["apiVersion"].text();
  const size_t slash = version.find('/');
  for (const Kind& kind : kinds()) {
    // Other API groups have kinds named Job and Node too.
    if (equals_ignoring_case(kind.name, name) &&
        (slash == std::string::npos ||
         equals_ignoring_case(kind.group, version.substr(0, slash)))) {
      return &kind;
    }
  }
  return nullptr;
}

}  // namespace muster::dialects
