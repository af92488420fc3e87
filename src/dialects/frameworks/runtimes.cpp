#include "dialects/frameworks/runtimes.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using objects::Value;

// With MPI it is the launcher that has the trainer's label.
std::string trainer_in(const std::vector<Value>& jobs) {
  std::string name = "node";
  for (const Value& job : jobs) {
    if (job["name"].text() == "node") return "node";
    const Value labels = job["template"]["metadata"]["labels"];
    if (labels["trainer.kubeflow.org/trainjob-ancestor-step"].text() == "trainer")
      name = job["name"].text();
  }
  return name;
}

void apply_overrides(const Value& spec, const std::string& name, json::value& pods) {
  const auto is_it = [&](const Value& job) { return job["name"].text() == name; };
  for (const Value& change : spec["podTemplateOverrides"].items()) {
    if (std::ranges::none_of(change["targetJobs"].items(), is_it)) continue;
    for (const char* key : {"metadata", "spec"}) overlay(mapping_at(pods, {})[key], change[key]);
  }
  for (const Value& patch : spec["runtimePatches"].items()) {
    for (const Value& job :
         patch["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"].items()) {
      if (is_it(job)) overlay(pods, job["template"]["spec"]["template"]);
    }
  }
}

std::string render_job_set(const Value& spec, const Value& runtime) {
  const std::vector<Value> jobs = runtime["template"]["spec"]["replicatedJobs"].items();
  const std::string trainer = trainer_in(jobs);
  const Value policy = runtime["mlPolicy"];
  int64_t nodes = decode_integer(spec["trainer"]["numNodes"], 0, kMaxWorkloadPods,
                                 decode_integer(policy["numNodes"], 0, kMaxWorkloadPods, 1));
  if (nodes > 1 && policy["mpi"]["runLauncherAsNode"].boolean().value_or(false)) --nodes;

  json::value job_set = copy_of(runtime["template"]);
  json::array& rendered = mapping_at(job_set, {"spec"})["replicatedJobs"].emplace_array();
  for (const Value& job : jobs) {
    json::object& job_spec = mapping_at(rendered.emplace_back(copy_of(job)), {"template", "spec"});
    if (job["name"].text() == trainer) {
      job_spec["parallelism"] = nodes;
      job_spec["completions"] = nodes;
      if (const Value resources = spec["trainer"]["resourcesPerNode"])
        mapping_at(container_in(job_spec["template"], "node"), {})["resources"] =
            copy_of(resources);
    }
    apply_overrides(spec, job["name"].text(), job_spec["template"]);
  }
  return json::serialize(job_set);
}

}  // namespace

TrainingRuntime decode_training_runtime(const Value& object) {
  const bool is_cluster = equals_ignoring_case(object["kind"].text(), "ClusterTrainingRuntime");
  return {decode_metadata(object, is_cluster ? Scope::Cluster : Scope::Namespaced),
          object["spec"].json()};
}

void Runtimes::apply(Framework& framework) const {
  if (!framework.draft) return;
  framework.problem.clear();
  framework.roles.clear();
  note_problem(framework.problem, [&] {
    std::array<objects::JsonParser, 3> parsers;
    const Value spec = parsers[0].parse(*framework.draft)["spec"];
    const std::string name = spec["runtimeRef"]["name"].text();
    const bool is_local =
        equals_ignoring_case(spec["runtimeRef"]["kind"].text(), "TrainingRuntime");
    const auto runtime = specs_.find(is_local ? framework.metadata.space + '/' + name : name);
    if (runtime == specs_.end()) {
      throw objects::InputError(
          fmt::format("its {}TrainingRuntime {} does not exist", is_local ? "" : "Cluster", name));
    }
    const Value job_set = parsers[2].parse(render_job_set(spec, parsers[1].parse(runtime->second)));
    const JobKinds built_in;
    std::vector<Role> roles = decode_roles(*built_in.find("JobSet.jobset.x-k8s.io"), {job_set});
    check_roles(roles);
    for (Role& role : roles) {
      if (!role.contradiction.empty()) throw objects::InputError(role.contradiction);
      role.labels_at = role.template_at = {};
    }
    framework.roles = std::move(roles);
  });
}

}  // namespace muster::dialects
