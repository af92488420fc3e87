// An AppWrapper's roles are those of the objects in it.
#include <algorithm>
#include <array>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "dialects/core/job.h"
#include "dialects/fields.h"
#include "dialects/frameworks/builders.h"

namespace muster::dialects {
namespace {

using formats::Value;

Role role_at(const FieldRef& pod_template, int pods) {
  Role role{.name = {},
            .pods = decode_pod_template(pod_template.value),
            .replicas = pods,
            .minimum = pods,
            .completions = pods,
            .template_at = pod_template.keys,
            .labels_at = pod_template.keys};
  role.labels_at.insert(role.labels_at.end(), {"metadata", "labels"});
  return role;
}

Role role_of_job(const FieldRef& object) {
  const Job job = decode_job_template(object.value, {});
  if (!job.error.empty()) throw formats::InputError(job.error);
  Role role = role_at(FieldPath("spec.template").find({object, object}), 1);
  role.minimum = role.size = static_cast<int>(job.pods_when_running(0));
  role.completions = job.completions.value_or(role.size);
  role.starts_later = role.optional = job.completions > job.parallelism;
  if (job.indexed && !role.optional) role.index_label = kCompletionIndex;
  if (const Value name = object.value["metadata"]["name"])
    role.labels.set("batch.kubernetes.io/job-name", name.text());
  return role;
}

// Counts the pods of one template, for a kind with a gang for each replica. The declared count is
// not used, because AppWrapper's webhook does not check it for such kinds.
int pods_made_from(const FieldKeys& pod_template, const JobKind& kind, const FieldRef& object) {
  int64_t pods = 0;
  for (const Role& role : decode_roles(kind, object))
    pods += role.template_at == pod_template ? role.count() : 0;
  return static_cast<int>(
      std::min(pods * kind.gangs.read({object, object}).value_or(1), kMaxWorkloadPods + 1));
}

std::vector<Role> roles_of(const JobKinds& kinds, const FieldRef& component) {
  const FieldRef object = FieldPath("template").find({component, component});
  const std::string type = decode_owner(object.value).kind;
  if (type == "Pod") return {role_at(object, 1)};
  if (type == kJobOwner) return {role_of_job(object)};
  std::vector<Role> roles;
  const JobKind* kind = kinds.find(type);
  if (kind && kind->gang != GangMode::PerReplica) {
    roles = decode_roles(*kind, object);
    const Value name = object.value["metadata"]["name"];
    for (Role& role : roles) {
      if (name && !kind->name_label.empty()) role.labels.set(kind->name_label, name.text());
    }
  }
  if (!roles.empty()) return roles;
  for (const Value& declared : component.value["podSets"].items()) {
    const FieldRef pods = FieldPath(declared["path"].text()).find({component, component});
    if (!pods.value) declared["path"].reject("leads to no template");
    const bool is_counted = kind && kind->gang == GangMode::PerReplica;
    roles.push_back(
        role_at(pods, is_counted ? pods_made_from(pods.keys, *kind, object)
                                 : decode_int32(declared["replicas"], 0, kMaxWorkloadPods, 1)));
  }
  return roles;
}

// The role's index among the pod sets that the component declares, or else among those that
// AppWrapper's controller infers. `ordinal` is the role's index within the component.
std::optional<size_t> pod_set_index(const FieldRef& component, const Role& role, size_t ordinal) {
  if (const std::vector<Value> declared = component.value["podSets"].items(); !declared.empty()) {
    const auto own = std::ranges::find_if(declared, [&](const Value& one) {
      return FieldPath(one["path"].text()).find({component, component}).keys == role.template_at;
    });
    return own == declared.end() ? std::nullopt : std::optional<size_t>(own - declared.begin());
  }
  const std::string type = decode_owner(component.value["template"]).kind;
  if (type == "RayCluster.ray.io" || type == "RayJob.ray.io") {
    // AppWrapper's controller counts suspended worker groups, but not the submitter.
    const auto groups = std::ranges::find(role.template_at, "workerGroupSpecs");
    if (size_t group = 0; groups != role.template_at.end() && absl::SimpleAtoi(groups[1], &group))
      return 1 + group;
    return ordinal == 0 ? std::optional(ordinal) : std::nullopt;
  }
  constexpr std::array<std::string_view, 6> kInferred = {
      "Pod",     "Deployment.apps",        "StatefulSet.apps",
      kJobOwner, "JobSet.jobset.x-k8s.io", "PyTorchJob.kubeflow.org"};
  return std::ranges::count(kInferred, type) > 0 ? std::optional(ordinal) : std::nullopt;
}

}  // namespace

std::vector<Role> decode_app_wrapper_roles(const JobKinds& kinds, const FieldRef& wrapper) {
  std::vector<Role> all;
  for (const FieldRef& component : FieldPath("spec.components.*").find_all({wrapper, wrapper})) {
    if (all.size() > kMaxRoles) break;
    const size_t first = all.size();
    for (Role& role : roles_of(kinds, component)) {
      for (size_t& earlier : role.depends_on) earlier += first;
      role.has_fixed_template = true;
      if (const std::optional<size_t> index = pod_set_index(component, role, all.size() - first)) {
        role.info_at = component.keys;
        role.info_at.insert(role.info_at.end(), {"podSetInfos", std::to_string(*index)});
      }
      role.name =
          fmt::format("{}-{}", wrapper.value["metadata"]["name"].text().substr(0, 60), all.size());
      for (const auto& [key, value] : role.pods.labels) {
        if (!role.labels.find(key)) role.labels.set(key, value);
      }
      all.push_back(std::move(role));
    }
  }
  return all;
}

}  // namespace muster::dialects
