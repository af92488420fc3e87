#include "scheduler/controllers/volcano/job_flow_controller.h"

#include <boost/json/serialize.hpp>

#include "dialects/json_edits.h"

namespace muster::controllers::volcano {
namespace {

using namespace std::chrono_literals;
using namespace dialects::volcano;

constexpr Duration kFlowPause = 10s;

bool has_ended(const std::string& phase) {
  return phase == "Completed" || phase == "Failed" || phase == "Terminated";
}

// The uid of the JobFlow for which a write was made.
const std::string& flow_uid_of(const dialects::AnyWrite& write) {
  if (const auto* creation = std::get_if<CreateVolcanoJob>(&write)) return creation->owner_uid;
  if (const auto* deletion = std::get_if<DeleteVolcanoJob>(&write)) return deletion->owner_uid;
  return std::get<SetFlowStatus>(write).object.uid;
}

const char* list_for(const std::string& phase) {
  static const std::map<std::string, const char*> lists = {{"Pending", "pendingJobs"},
                                                           {"Running", "runningJobs"},
                                                           {"Completed", "completedJobs"},
                                                           {"Failed", "failedJobs"},
                                                           {"Terminated", "terminatedJobs"}};
  return lists.contains(phase) ? lists.at(phase) : "unKnowJobs";
}

}  // namespace

void JobFlowController::on_changes(const cache::CacheChanges& changes, Time now) {
  const auto& flows = cache_.controller_objects().job_flows;
  if (changes.controller_objects) {
    std::erase_if(states_, [&](const auto& entry) { return !flows.contains(entry.first); });
    for (const auto& [key, flow] : flows) timer_queue_.set_no_later_than(key, now);
  }
  if (flows.empty()) return;
  for (const WorkloadId id : changes.workloads) {
    const cache::WorkloadEntry* job = cache_.workload(id);
    const dialects::OwnerObject* own = job ? job->owner_object() : nullptr;
    if (own && own->owner && own->owner->kind == kFlowType)
      timer_queue_.set_no_later_than(own->metadata.ns + '/' + own->owner->name, now);
  }
}

std::optional<Write> JobFlowController::next_write(Time now) {
  while (writes_.empty()) {
    const std::optional<std::string> key = timer_queue_.take_due(now);
    if (!key) return std::nullopt;
    const auto flow = cache_.controller_objects().job_flows.find(*key);
    if (flow != cache_.controller_objects().job_flows.end() && is_ours(flow->second))
      sync(flow->second, now);
  }
  return pop_write(writes_);
}

void JobFlowController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  for (auto& [key, state] : states_) {
    if (state.uid != flow_uid_of(write.any_write)) continue;
    state.status.clear();
    timer_queue_.set_no_later_than(key, now + kFlowPause);
  }
}

bool JobFlowController::is_ours(const Flow& flow) const {
  bool has_template = false;
  for (const Flow::Step& step : flow.steps) {
    const auto known =
        cache_.controller_objects().job_templates.find(flow.metadata.ns + '/' + step.name);
    if (known == cache_.controller_objects().job_templates.end()) continue;
    if (!settings_.is_own_scheduler_name(known->second.scheduler)) return false;
    has_template = true;
  }
  return !flow.metadata.deleting &&
         (has_template || settings_.is_own_scheduler_name(dialects::kVolcano));
}

const dialects::FrameworkJob* JobFlowController::job_named(const Flow& flow,
                                                           const std::string& name) const {
  const cache::WorkloadEntry* job =
      cache_.workload(cache::WorkloadKey::of(flow.metadata.ns, name, kJobType));
  return job ? job->framework.get() : nullptr;
}

// The cache may not show the last write yet.
bool JobFlowController::may_ask(const Flow& flow, const std::string& what, FlowState& state,
                                Time now) {
  const auto [last, added] = state.asked.try_emplace(what, now);
  if (added || last->second + kFlowPause <= now) {
    last->second = now;
    return true;
  }
  timer_queue_.set_no_later_than(flow.metadata.key(), last->second + kFlowPause);
  return false;
}

std::string JobFlowController::advance(const Flow& flow, const Flow::Step& step, FlowState& state,
                                       Time now) {
  const std::string name = flow.metadata.name + '-' + step.name;
  if (const dialects::FrameworkJob* job = job_named(flow, name)) {
    if (!job->owner || job->owner->uid != flow.metadata.uid)
      return "a Job of this name is not the flow's";
    const std::string phase(name_of(job->volcano_job->status.phase));
    if (has_ended(phase)) state.ended[name] = phase;
    return phase.empty() ? "Pending" : phase;
  }
  if (state.ended.contains(name)) return state.ended[name];
  if (flow.completed.contains(name)) return "Completed";
  if (flow.failed.contains(name)) return "Failed";
  const auto known =
      cache_.controller_objects().job_templates.find(flow.metadata.ns + '/' + step.name);
  if (known == cache_.controller_objects().job_templates.end())
    return "its JobTemplate does not exist";
  try {
    if (may_ask(flow, name, state, now))
      writes_.emplace_back(create_job(job_of(flow, step, known->second), flow.metadata));
    return "Pending";
  } catch (const formats::InputError& error) {
    return std::string("its JobTemplate cannot be read: ") + error.what();
  }
}

void JobFlowController::sync(const Flow& flow, Time now) {
  FlowState& state = states_[flow.metadata.key()];
  if (state.uid != flow.metadata.uid) state = {flow.metadata.uid};
  boost::json::value status;
  boost::json::object& fields = dialects::mapping_at(status, {});
  std::map<std::string, size_t> counts;
  for (const Flow::Step& step : flow.error.empty() ? flow.steps : std::vector<Flow::Step>()) {
    const std::string name = flow.metadata.name + '-' + step.name;
    const std::string phase = advance(flow, step, state, now);
    ++counts[phase];
    dialects::list_in(fields, list_for(phase)).emplace_back(name);
    dialects::mapping_at(status, {"conditions", name})["phase"] = phase;
  }
  const bool has_succeeded = counts["Completed"] == flow.steps.size() && flow.error.empty();
  const char* phase = counts["Running"] + counts["Completed"] > 0 ? "Running" : "Pending";
  if (counts["Failed"] + counts["Terminated"] > 0 || !flow.error.empty()) phase = "Failed";
  dialects::mapping_at(status, {"state"})["phase"] = has_succeeded ? "Succeed" : phase;
  if (std::string text = boost::json::serialize(status);
      std::exchange(state.status, text) != text) {
    writes_.emplace_back(SetFlowStatus{flow.metadata, std::move(text)});
  }
  // Only once its status remembers them, or a restart would run them again.
  if (!has_succeeded || !flow.deletes_jobs || flow.completed.size() < flow.steps.size()) return;
  for (const std::string& name : flow.completed) {
    const dialects::FrameworkJob* job = job_named(flow, name);
    if (job && job->owner && job->owner->uid == flow.metadata.uid &&
        may_ask(flow, job->metadata.uid, state, now))
      writes_.emplace_back(DeleteVolcanoJob{job->metadata, flow.metadata.uid});
  }
}

}  // namespace muster::controllers::volcano
