#include "dialects/frameworks/runtimes.h"

#include <array>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/train_job.h"

namespace muster::dialects {
namespace {

using objects::Value;

bool is_made_for(const Framework* job_set, const Framework& job) {
  return job_set && job_set->problem.empty() && job_set->owner &&
         job_set->owner->kind == job.type() && job_set->owner->name == job.metadata.name &&
         !is_namesake(job.metadata, *job_set->owner);
}

}  // namespace

TrainingRuntime decode_training_runtime(const Value& object) {
  const bool is_cluster = equals_ignoring_case(object["kind"].text(), "ClusterTrainingRuntime");
  return {decode_metadata(object, is_cluster ? Scope::Cluster : Scope::Namespaced),
          object["spec"].json()};
}

void Runtimes::set(const TrainingRuntime& runtime) {
  specs_[runtime.metadata.key()] = std::make_shared<std::string>(runtime.spec);
}

void Runtimes::apply(Framework& framework, const Framework* job_set) {
  if (!framework.draft) return;
  framework.problem.clear();
  framework.roles.clear();
  note_problem(framework.problem, [&] {
    framework.roles = is_made_for(job_set, framework) ? job_set->roles : foresee_roles(framework);
  });
  // Trainer would undo an edit of the JobSet, and the TrainJob has no templates.
  for (Role& role : framework.roles) role.labels_at = role.template_at = {};
}

void Runtimes::forget(const Framework& framework) {
  if (framework.draft) snapshots_.erase(framework.metadata.key());
}

Runtimes::Spec Runtimes::spec_for(const Metadata& job, const Value& reference) const {
  const auto snapshot = snapshots_.find(job.key());
  if (snapshot != snapshots_.end() && snapshot->second.uid == job.uid) return snapshot->second.spec;
  const std::string name = reference["name"].text();
  const bool is_local = equals_ignoring_case(reference["kind"].text(), "TrainingRuntime");
  const auto runtime = specs_.find(is_local ? job.space + '/' + name : name);
  if (runtime == specs_.end()) {
    throw objects::InputError(
        fmt::format("its {}TrainingRuntime {} does not exist", is_local ? "" : "Cluster", name));
  }
  return runtime->second;
}

std::vector<Role> Runtimes::foresee_roles(const Framework& job) {
  std::array<objects::JsonParser, 3> parsers;
  const Value spec = parsers[0].parse(*job.draft)["spec"];
  const Spec runtime = spec_for(job.metadata, spec["runtimeRef"]);
  const Value job_set = parsers[2].parse(render_job_set(spec, parsers[1].parse(*runtime)));
  const JobKinds built_in;
  std::vector<Role> roles = decode_roles(*built_in.find(kJobSetType), {job_set});
  check_roles(roles);
  for (const Role& role : roles) {
    if (!role.contradiction.empty()) throw objects::InputError(role.contradiction);
  }
  // One that is only asked about has no uid.
  if (!job.metadata.uid.empty()) snapshots_[job.metadata.key()] = {job.metadata.uid, runtime};
  return roles;
}

}  // namespace muster::dialects
