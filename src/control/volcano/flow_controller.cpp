#include "control/volcano/flow_controller.h"

#include <boost/json/serialize.hpp>

#include "control/volcano/job_controller.h"
#include "dialects/frameworks/json_edits.h"

namespace muster::control::volcano {
namespace {

using namespace std::chrono_literals;
using namespace dialects::volcano;

constexpr Duration kFlowPause = 10s;

bool has_ended(const std::string& phase) {
  return phase == "Completed" || phase == "Failed" || phase == "Terminated";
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

void FlowController::observe(const assembly::Changes& changes, Time now) {
  const auto& flows = cache_.shelf().flows;
  if (changes.shelf) {
    std::erase_if(wards_, [&](const auto& entry) { return !flows.contains(entry.first); });
    for (const auto& [key, flow] : flows) agenda_.set_by(key, now);
  }
  if (flows.empty()) return;
  for (const WorkloadId id : changes.workloads) {
    const assembly::Assembly* job = cache_.assembly(id);
    const dialects::Submission* own = job ? job->submission() : nullptr;
    if (own && own->owner && own->owner->kind == kFlowType)
      agenda_.set_by(own->metadata.space + '/' + own->owner->name, now);
  }
}

std::optional<Write> FlowController::next(Time now) {
  while (writes_.empty()) {
    const std::optional<std::string> key = agenda_.take_due(now);
    if (!key) return std::nullopt;
    const auto flow = cache_.shelf().flows.find(*key);
    if (flow != cache_.shelf().flows.end() && is_ours(flow->second)) sync(flow->second, now);
  }
  return take_first(writes_);
}

void FlowController::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto& manage = std::get<Manage>(write.action);
  if (outcome.kind == Outcome::Kind::Done) return;
  for (auto& [key, ward] : wards_) {
    if (ward.uid != manage.owner) continue;
    ward.status.clear();
    agenda_.set_by(key, now + kFlowPause);
  }
}

bool FlowController::is_ours(const Flow& flow) const {
  bool has_template = false;
  for (const Flow::Step& step : flow.steps) {
    const auto known = cache_.shelf().templates.find(flow.metadata.space + '/' + step.name);
    if (known == cache_.shelf().templates.end()) continue;
    if (!settings_.answers_to(known->second.scheduler)) return false;
    has_template = true;
  }
  return !flow.metadata.deleting && (has_template || settings_.answers_to(dialects::kVolcano));
}

const dialects::Framework* FlowController::job_named(const Flow& flow,
                                                     const std::string& name) const {
  const assembly::Assembly* job =
      cache_.assembly(assembly::Identity::of(flow.metadata.space, name, kJobType));
  return job ? job->framework.get() : nullptr;
}

// The cache may not show the last write yet.
bool FlowController::may_ask(const Flow& flow, const std::string& what, Ward& ward, Time now) {
  const auto [last, added] = ward.asked.try_emplace(what, now);
  if (added || last->second + kFlowPause <= now) {
    last->second = now;
    return true;
  }
  agenda_.set_by(flow.metadata.key(), last->second + kFlowPause);
  return false;
}

std::string FlowController::advance(const Flow& flow, const Flow::Step& step, Ward& ward,
                                    Time now) {
  const std::string name = flow.metadata.name + '-' + step.name;
  if (const dialects::Framework* job = job_named(flow, name)) {
    if (!job->owner || job->owner->uid != flow.metadata.uid)
      return "a Job of this name is not the flow's";
    const std::string phase(name_of(job->volcano_job->status.phase));
    if (has_ended(phase)) ward.ended[name] = phase;
    return phase.empty() ? "Pending" : phase;
  }
  if (ward.ended.contains(name)) return ward.ended[name];
  if (flow.completed.contains(name)) return "Completed";
  if (flow.failed.contains(name)) return "Failed";
  const auto known = cache_.shelf().templates.find(flow.metadata.space + '/' + step.name);
  if (known == cache_.shelf().templates.end()) return "its JobTemplate does not exist";
  try {
    if (may_ask(flow, name, ward, now))
      writes_.push_back(creation_of(job_of(flow, step, known->second), flow.metadata));
    return "Pending";
  } catch (const objects::InputError& error) {
    return std::string("its JobTemplate cannot be read: ") + error.what();
  }
}

void FlowController::sync(const Flow& flow, Time now) {
  Ward& ward = wards_[flow.metadata.key()];
  if (ward.uid != flow.metadata.uid) ward = {flow.metadata.uid};
  boost::json::value status;
  boost::json::object& fields = dialects::mapping_at(status, {});
  std::map<std::string, size_t> counts;
  for (const Flow::Step& step : flow.problem.empty() ? flow.steps : std::vector<Flow::Step>()) {
    const std::string name = flow.metadata.name + '-' + step.name;
    const std::string phase = advance(flow, step, ward, now);
    ++counts[phase];
    dialects::list_in(fields, list_for(phase)).emplace_back(name);
    dialects::mapping_at(status, {"conditions", name})["phase"] = phase;
  }
  const bool has_succeeded = counts["Completed"] == flow.steps.size() && flow.problem.empty();
  const char* phase = counts["Running"] + counts["Completed"] > 0 ? "Running" : "Pending";
  if (counts["Failed"] + counts["Terminated"] > 0 || !flow.problem.empty()) phase = "Failed";
  dialects::mapping_at(status, {"state"})["phase"] = has_succeeded ? "Succeed" : phase;
  if (std::string text = boost::json::serialize(status); std::exchange(ward.status, text) != text) {
    writes_.push_back({flow.metadata, Manage::Verb::SetStatus, "flow.volcano.sh/v1alpha1",
                       "jobflows", std::move(text), flow.metadata.uid});
  }
  // Only once its status remembers them, or a restart would run them again.
  if (!has_succeeded || !flow.deletes_jobs || flow.completed.size() < flow.steps.size()) return;
  for (const std::string& name : flow.completed) {
    const dialects::Framework* job = job_named(flow, name);
    if (job && job->owner && job->owner->uid == flow.metadata.uid &&
        may_ask(flow, job->metadata.uid, ward, now))
      writes_.push_back({job->metadata, Manage::Verb::Delete, "batch.volcano.sh/v1alpha1", "jobs",
                         "", flow.metadata.uid});
  }
}

}  // namespace muster::control::volcano
