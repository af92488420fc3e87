#include "dialects/volcano/flow_status.h"

#include <algorithm>

#include <boost/json/serialize.hpp>

#include "dialects/json_edits.h"

namespace muster::dialects::volcano {
namespace {

// The field of the status that lists the step's Job.
const char* job_list_of(const FlowStatus::Step& step) {
  using enum JobPhase;
  if (step.is_in(Pending)) return "pendingJobs";
  if (step.is_in(Running)) return "runningJobs";
  if (step.is_in(Completed)) return "completedJobs";
  if (step.is_in(Failed)) return "failedJobs";
  return step.is_in(Terminated) ? "terminatedJobs" : "unKnowJobs";
}

const char* flow_phase_of(const FlowStatus& status) {
  using enum JobPhase;
  const auto any_is_in = [&](JobPhase phase) {
    return std::ranges::any_of(status.steps,
                               [phase](const FlowStatus::Step& step) { return step.is_in(phase); });
  };
  if (status.has_succeeded()) return "Succeed";
  if (status.is_invalid || any_is_in(Failed) || any_is_in(Terminated)) return "Failed";
  return any_is_in(Running) || any_is_in(Completed) ? "Running" : "Pending";
}

}  // namespace

bool FlowStatus::has_succeeded() const {
  return !is_invalid && std::ranges::all_of(steps, [](const Step& step) {
    return step.is_in(JobPhase::Completed);
  });
}

std::string encode_flow_status(const FlowStatus& status) {
  boost::json::value encoded;
  for (const FlowStatus::Step& step : status.steps) {
    dialects::list_in(mapping_at(encoded, {}), job_list_of(step)).emplace_back(step.job);
    mapping_at(encoded, {"conditions", step.job})["phase"] =
        step.error.empty() ? name_of(step.phase) : std::string_view(step.error);
  }
  mapping_at(encoded, {"state"})["phase"] = flow_phase_of(status);
  return boost::json::serialize(encoded);
}

}  // namespace muster::dialects::volcano
