#include "scheduler/controllers/volcano/job_flow_controller.h"

#include <utility>
#include <variant>

#include "dialects/volcano/group.h"
#include "scheduler/controllers/volcano/jobs.h"

namespace muster::controllers::volcano {
namespace {

using namespace dialects::volcano;

bool is_final(JobPhase phase) {
  return phase == JobPhase::Completed || phase == JobPhase::Failed || phase == JobPhase::Terminated;
}

bool is_owned_by(const dialects::FrameworkJob& job, const JobFlow& flow) {
  return job.owner && job.owner->uid == flow.metadata.uid;
}

// The uid of the JobFlow for which a write was made.
const std::string& flow_uid_of(const dialects::AnyWrite& write) {
  if (const auto* creation = std::get_if<CreateVolcanoJob>(&write)) return creation->owner_uid;
  if (const auto* deletion = std::get_if<DeleteVolcanoJob>(&write)) return deletion->owner_uid;
  return std::get<SetFlowStatus>(write).object.uid;
}

}  // namespace

void JobFlowController::on_changes(const cache::CacheChanges& changes, Time now) {
  const auto& flows = cache_.controller_objects().job_flows;
  if (changes.controller_objects) {
    std::erase_if(states_, [&](const auto& entry) { return !flows.contains(entry.first); });
    for (const auto& [key, flow] : flows) queue_.add(key, now);
  }
  if (flows.empty()) return;
  for (const WorkloadId id : changes.workloads) {
    const cache::WorkloadEntry* job = cache_.workload(id);
    const dialects::OwnerObject* own = job ? job->owner_object() : nullptr;
    if (own && own->owner && own->owner->kind == kFlowType)
      queue_.add(own->metadata.ns + '/' + own->owner->name, now);
  }
}

std::optional<Write> JobFlowController::next_write(Time now) {
  while (writes_.empty()) {
    const std::optional<std::string> key = queue_.pop(now);
    if (!key) return std::nullopt;
    const auto flow = cache_.controller_objects().job_flows.find(*key);
    if (flow != cache_.controller_objects().job_flows.end() && is_managed(flow->second))
      sync(flow->second, now);
  }
  return pop_write(writes_);
}

void JobFlowController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  for (auto& [key, state] : states_) {
    if (state.uid != flow_uid_of(write.action)) continue;
    state.written_status.clear();
    queue_.add(key, now + kRetryDelay);
  }
}

bool JobFlowController::is_managed(const JobFlow& flow) const {
  bool has_template = false;
  for (const JobFlow::Step& step : flow.steps) {
    const JobTemplate* job_template = template_of(flow, step);
    if (!job_template) continue;
    if (!settings_.is_own_scheduler_name(job_template->scheduler)) return false;
    has_template = true;
  }
  return !flow.metadata.deleting &&
         (has_template || settings_.is_own_scheduler_name(dialects::kVolcano));
}

void JobFlowController::sync(const JobFlow& flow, Time now) {
  FlowState& state = states_[flow.metadata.key()];
  if (state.uid != flow.metadata.uid) state = {flow.metadata.uid};
  FlowStatus flow_status{.is_invalid = !flow.error.empty()};
  if (!flow_status.is_invalid) {
    for (const JobFlow::Step& step : flow.steps)
      flow_status.steps.push_back(sync_step(flow, step, state, now));
  }
  if (std::string json = encode_flow_status(flow_status);
      std::exchange(state.written_status, json) != json)
    writes_.emplace_back(SetFlowStatus{flow.metadata, std::move(json)});
  // The Jobs go only once the stored status lists them all, or a restart would run them again.
  if (flow_status.has_succeeded() && flow.deletes_jobs &&
      flow.completed.size() >= flow.steps.size())
    delete_jobs(flow, state, now);
}

FlowStatus::Step JobFlowController::sync_step(const JobFlow& flow, const JobFlow::Step& step,
                                              FlowState& state, Time now) {
  const std::string name = flow.metadata.name + '-' + step.name;
  if (const dialects::FrameworkJob* job = job_named(flow, name)) {
    if (!is_owned_by(*job, flow))
      return {.job = name, .error = "a Job of this name is not the flow's"};
    const JobPhase phase = job->volcano_job->status.phase;
    if (is_final(phase)) state.ended[name] = phase;
    return {name, phase == JobPhase::New ? JobPhase::Pending : phase};
  }
  if (state.ended.contains(name)) return {name, state.ended[name]};
  if (flow.completed.contains(name)) return {name, JobPhase::Completed};
  if (flow.failed.contains(name)) return {name, JobPhase::Failed};
  const JobTemplate* job_template = template_of(flow, step);
  if (!job_template) return {.job = name, .error = "its JobTemplate does not exist"};
  try {
    if (try_expect(flow, name, state, now))
      writes_.emplace_back(create_job(job_of(flow, step, *job_template), flow.metadata));
    return {name, JobPhase::Pending};
  } catch (const formats::InputError& error) {
    return {.job = name, .error = std::string("its JobTemplate cannot be read: ") + error.what()};
  }
}

void JobFlowController::delete_jobs(const JobFlow& flow, FlowState& state, Time now) {
  for (const std::string& name : flow.completed) {
    const dialects::FrameworkJob* job = job_named(flow, name);
    if (job && is_owned_by(*job, flow) && try_expect(flow, job->metadata.uid, state, now))
      writes_.emplace_back(DeleteVolcanoJob{job->metadata, flow.metadata.uid});
  }
}

bool JobFlowController::try_expect(const JobFlow& flow, const std::string& key, FlowState& state,
                                   Time now) {
  if (state.expectations.try_expect(key, now)) return true;
  queue_.add(flow.metadata.key(), state.expectations.deadline(key));
  return false;
}

const dialects::FrameworkJob* JobFlowController::job_named(const JobFlow& flow,
                                                           const std::string& name) const {
  return volcano_job_in(cache_.workload(cache::WorkloadKey::of(flow.metadata.ns, name, kJobType)));
}

const JobTemplate* JobFlowController::template_of(const JobFlow& flow,
                                                  const JobFlow::Step& step) const {
  const auto& templates = cache_.controller_objects().job_templates;
  const auto known = templates.find(flow.metadata.ns + '/' + step.name);
  return known == templates.end() ? nullptr : &known->second;
}

}  // namespace muster::controllers::volcano
