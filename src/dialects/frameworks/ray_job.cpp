#include "dialects/frameworks/ray_job.h"

#include <algorithm>
#include <string>

#include "dialects/fields.h"

namespace muster::dialects {

using formats::Value;

bool deletes_ray_workers(const Value& ray_job) {
  const Value strategy = ray_job["spec"]["deletionStrategy"];
  const std::string of_deployment = ray_job["status"]["jobDeploymentStatus"].text();
  // A snapshot does not keep the job's own status.
  std::string of_job = equals_ignoring_case(of_deployment, "Complete") ? "SUCCEEDED" : "FAILED";
  if (const Value stated = ray_job["status"]["jobStatus"]) of_job = stated.text();

  const auto deletes = [](const Value& rule) {
    return rule["policy"] && !equals_ignoring_case(rule["policy"].text(), "DeleteNone");
  };
  const auto is_due = [&](const Value& rule) {
    const Value condition = rule["condition"];
    return deletes(rule) &&
           (equals_ignoring_case(condition["jobStatus"].text(), of_job) ||
            equals_ignoring_case(condition["jobDeploymentStatus"].text(), of_deployment));
  };
  return std::ranges::any_of(strategy["deletionRules"].items(), is_due) ||
         (equals_ignoring_case(of_job, "SUCCEEDED") && deletes(strategy["onSuccess"])) ||
         (equals_ignoring_case(of_job, "FAILED") && deletes(strategy["onFailure"]));
}

}  // namespace muster::dialects
