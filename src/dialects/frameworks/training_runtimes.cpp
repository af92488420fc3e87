#include "dialects/frameworks/training_runtimes.h"

#include <array>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/train_job.h"

namespace muster::dialects {
namespace {

using formats::Value;

bool is_made_for(const FrameworkJob* job_set, const FrameworkJob& job) {
  return job_set && job_set->error.empty() && job_set->owner &&
         job_set->owner->kind == job.type() && job_set->owner->name == job.metadata.name &&
         !is_different_object(job.metadata, *job_set->owner);
}

}  // namespace

TrainingRuntime decode_training_runtime(const Value& object) {
  const bool is_cluster = equals_ignoring_case(object["kind"].text(), "ClusterTrainingRuntime");
  return {decode_metadata(object, is_cluster ? ResourceScope::Cluster : ResourceScope::Namespaced),
          object["spec"].json()};
}

void TrainingRuntimes::set(const TrainingRuntime& runtime) {
  specs_[runtime.metadata.key()] = std::make_shared<std::string>(runtime.spec);
}

void TrainingRuntimes::apply(FrameworkJob& framework, const FrameworkJob* job_set) {
  if (!framework.train_job_json) return;
  framework.error.clear();
  framework.roles.clear();
  capture_error(framework.error, [&] {
    framework.roles = is_made_for(job_set, framework) ? job_set->roles : render_roles(framework);
  });
  // No template can be edited: Trainer would undo an edit of the JobSet, and a TrainJob has none.
  for (Role& role : framework.roles) role.labels_at = role.template_at = {};
}

void TrainingRuntimes::forget(const FrameworkJob& framework) {
  if (framework.train_job_json) snapshots_.erase(framework.metadata.key());
}

TrainingRuntimes::Spec TrainingRuntimes::spec_for(const ObjectMeta& job,
                                                  const Value& reference) const {
  const auto snapshot = snapshots_.find(job.key());
  if (snapshot != snapshots_.end() && snapshot->second.uid == job.uid) return snapshot->second.spec;
  const std::string name = reference["name"].text();
  const bool is_local = equals_ignoring_case(reference["kind"].text(), "TrainingRuntime");
  const auto runtime = specs_.find(is_local ? job.ns + '/' + name : name);
  if (runtime == specs_.end()) {
    throw formats::InputError(
        fmt::format("its {}TrainingRuntime {} does not exist", is_local ? "" : "Cluster", name));
  }
  return runtime->second;
}

std::vector<Role> TrainingRuntimes::render_roles(const FrameworkJob& job) {
  std::array<formats::JsonParser, 3> parsers;
  const Value spec = parsers[0].parse(*job.train_job_json)["spec"];
  const Spec runtime = spec_for(job.metadata, spec["runtimeRef"]);
  const Value job_set = parsers[2].parse(render_job_set(spec, parsers[1].parse(*runtime)));
  const JobKinds built_in;
  std::vector<Role> roles = decode_roles(*built_in.find(kJobSetType), {job_set});
  check_roles(roles);
  for (const Role& role : roles) {
    if (!role.error.empty()) throw formats::InputError(role.error);
  }
  // A TrainJob that is only previewed has no uid.
  if (!job.metadata.uid.empty()) snapshots_[job.metadata.key()] = {job.metadata.uid, runtime};
  return roles;
}

}  // namespace muster::dialects
