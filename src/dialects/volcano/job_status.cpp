#include "dialects/volcano/job_status.h"

#include <boost/json/serialize.hpp>

#include "dialects/fields.h"
#include "dialects/json_edits.h"

namespace muster::dialects::volcano {
namespace {

namespace json = boost::json;
using formats::Value;

constexpr std::string_view kBeforeCause = " after ";

// Each list is in the order of its enum.
constexpr std::array kEvents = {"*",          "PodFailed",     "PodEvicted",
                                "PodPending", "TaskCompleted", "TaskFailed",
                                "Unknown",    "JobUpdated"};
constexpr std::array kActions = {"RestartJob", "RestartTask", "RestartPartition", "RestartPod",
                                 "AbortJob",   "ResumeJob",   "TerminateJob",     "CompleteJob"};
constexpr std::array kPhases = {"",        "Pending",    "Running",   "Restarting",  "Aborting",
                                "Aborted", "Completing", "Completed", "Terminating", "Terminated",
                                "Failed"};

template <typename Enum, typename Names>
std::optional<Enum> find_named(const Names& names, std::string_view name) {
  const auto* found =
      std::ranges::find_if(names, [&](const char* one) { return equals_ignoring_case(one, name); });
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

JobPhase phase_in(const Value& word) {
  return find_named<JobPhase>(kPhases, word.text()).value_or(JobPhase::Pending);
}

Time time_in(const Value& parent) { return decode_time(parent["lastTransitionTime"]); }

int number_in(const Value& value) { return decode_int32(value, 0, INT32_MAX, 0); }

}  // namespace

std::string_view name_of(JobEvent event) { return kEvents.at(static_cast<size_t>(event)); }
std::string_view name_of(JobAction action) { return kActions.at(static_cast<size_t>(action)); }
std::string_view name_of(JobPhase phase) { return kPhases.at(static_cast<size_t>(phase)); }

std::optional<JobAction> action_named(std::string_view name) {
  return find_named<JobAction>(kActions, name);
}

VolcanoJobStatus decode_status(const Value& status) {
  const Value state = status["state"];
  VolcanoJobStatus decoded{phase_in(state["phase"]),        state["reason"].text(),
                           state["message"].text(),         time_in(state),
                           number_in(status["version"]),    number_in(status["retryCount"]),
                           number_in(status["terminating"])};
  for (const Value& task : status["taskStatusCount"].fields()) {
    for (const Value& phase : task["phase"].fields())
      decoded.counts[std::string(task.key())][std::string(phase.key())] = number_in(phase);
  }
  for (const Value& condition : status["conditions"].items())
    decoded.history.emplace_back(phase_in(condition["status"]), time_in(condition));
  return decoded;
}

std::string encode_status(const VolcanoJob& job, const VolcanoJobStatus& status, Time created) {
  json::value encoded = json::object{{"state",
                                      {{"phase", name_of(status.phase)},
                                       {"reason", status.reason},
                                       {"message", status.message},
                                       {"lastTransitionTime", format_time(status.since)}}},
                                     {"minAvailable", job.minimum},
                                     {"version", status.version},
                                     {"retryCount", status.retries},
                                     {"terminating", status.terminating}};
  json::object& fields = encoded.as_object();
  for (const auto& [field, phase] :
       {std::pair("pending", "Pending"), std::pair("running", "Running"),
        std::pair("succeeded", "Succeeded"), std::pair("failed", "Failed")}) {
    int64_t sum = 0;
    for (const auto& [task, counts] : status.counts) {
      if (!counts.contains(phase)) continue;
      sum += counts.at(phase);
      mapping_at(encoded, {"taskStatusCount", task, "phase"})[phase] = counts.at(phase);
    }
    fields[field] = sum;
  }
  for (const auto& [plugin, arguments] : job.plugins)
    mapping_at(encoded, {"controlledResources"})["plugin-" + plugin] = plugin;
  const auto lasted = std::chrono::floor<std::chrono::seconds>(status.since - created);
  fields["runningDuration"] = std::to_string(std::max<int64_t>(0, lasted.count())) + 's';
  json::array& conditions = fields["conditions"].emplace_array();
  for (const auto& [phase, since] : status.history)
    conditions.push_back({{"status", name_of(phase)}, {"lastTransitionTime", format_time(since)}});
  return json::serialize(encoded);
}

std::string encode_action_record(const ActionRecord& record) {
  return record.target + std::string(kBeforeCause) + record.cause;
}

ActionRecord decode_action_record(const std::string& message) {
  const size_t space = std::min(message.find(' '), message.size());
  const bool has_cause = std::string_view(message).substr(space).starts_with(kBeforeCause);
  return {message.substr(0, space), has_cause ? message.substr(space + kBeforeCause.size()) : ""};
}

}  // namespace muster::dialects::volcano
