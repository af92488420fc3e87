#include "dialects/frameworks/train_job.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/framework_job.h"
#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using formats::Value;

// The name of both the training Job and its training container.
constexpr std::string_view kTrainerNode = "node";

std::string ancestor_step_of(const Value& job) {
  return job["template"]["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"]
      .text();
}

// Applies `spec.trainer` and the runtime's `mlPolicy` to the Jobs of a runtime.
class TrainerPolicy {
 public:
  TrainerPolicy(const Value& trainer, const Value& policy, const std::vector<Value>& jobs)
      : trainer_(trainer), policy_(policy) {
    const auto marked = std::ranges::find(jobs, "trainer", ancestor_step_of);
    if (marked != jobs.end()) trainer_job_ = (*marked)["name"].text();
  }

  void apply(const Value& job, json::value& rendered) const {
    const std::string name = job["name"].text();
    // Trainer makes one Job for each of its own steps.
    if (!ancestor_step_of(job).empty()) mapping_at(rendered, {})["replicas"] = 1;
    json::object& spec = mapping_at(rendered, {"template", "spec"});
    const int pods = pods_of(name, job["template"]["spec"]["parallelism"]);
    spec["parallelism"] = pods;
    spec["completions"] = pods;
    if (name != trainer_job_ && !(name == kTrainerNode && launcher_is_node())) return;
    json::value& container = container_in(spec["template"], kTrainerNode);
    if (name == trainer_job_) overlay(container.as_object()["image"], trainer_["image"]);
    for (const char* list : {"requests", "limits"}) {
      if (const Value amounts = trainer_["resourcesPerNode"][list])
        overlay(mapping_at(container, {"resources"})[list], amounts);
    }
  }

 private:
  bool launcher_is_node() const {
    return policy_["mpi"]["runLauncherAsNode"].boolean().value_or(false);
  }

  // With MPI the launcher is the trainer, but `numNodes` applies to the node Job. That Job keeps
  // one pod even if the launcher was to be the only node.
  int pods_of(const std::string& job, const Value& parallelism) const {
    const auto count = [](const Value& value) {
      return decode_int32(value, 0, kMaxWorkloadPods, 1);
    };
    const Value asked = trainer_["numNodes"];
    if (asked && job == (policy_["mpi"] ? kTrainerNode : trainer_job_))
      return launcher_is_node() ? std::max(count(asked) - 1, 1) : count(asked);
    return count(job == trainer_job_ && policy_ ? policy_["numNodes"] : parallelism);
  }

  Value trainer_;
  Value policy_;
  std::string trainer_job_{kTrainerNode};
};

// Before `runtimePatches`, Trainer had `podTemplateOverrides`.
void apply_overrides(const Value& overrides, const std::string& job, json::value& rendered) {
  const auto is_it = [&](const Value& target) { return target["name"].text() == job; };
  for (const Value& change : overrides.items()) {
    if (std::ranges::none_of(change["targetJobs"].items(), is_it)) continue;
    for (const char* key : {"metadata", "spec"}) {
      if (change[key])
        overlay(mapping_at(rendered, {"template", "spec", "template"})[key], change[key]);
    }
  }
}

}  // namespace

std::string render_job_set(const Value& spec, const Value& runtime) {
  const std::vector<Value> jobs = runtime["template"]["spec"]["replicatedJobs"].items();
  if (jobs.size() > kMaxRoles)
    throw formats::InputError(fmt::format("has over {} roles", kMaxRoles));
  const TrainerPolicy policy(spec["trainer"], runtime["mlPolicy"], jobs);
  json::value job_set = copy_of(runtime["template"]);
  json::array& rendered = mapping_at(job_set, {"spec"})["replicatedJobs"].emplace_array();
  for (const Value& job : jobs) {
    policy.apply(job, rendered.emplace_back(copy_of(job)));
    apply_overrides(spec["podTemplateOverrides"], job["name"].text(), rendered.back());
  }
  // Before `runtimePatches`, a TrainJob set its JobSet's annotations with this field.
  if (const Value annotations = spec["annotations"])
    overlay(mapping_at(job_set, {"metadata"})["annotations"], annotations);
  for (const Value& patch : spec["runtimePatches"].items())
    overlay(job_set, patch["trainingRuntimeSpec"]["template"]);
  return json::serialize(job_set);
}

}  // namespace muster::dialects
