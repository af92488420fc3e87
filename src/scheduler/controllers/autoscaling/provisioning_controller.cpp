#include "scheduler/controllers/autoscaling/provisioning_controller.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/controllers/workload_draft.h"

namespace muster::controllers::autoscaling {
namespace {

using dialects::ProvisioningRequest;
using dialects::ProvisioningRequestConfig;
using namespace std::chrono_literals;

constexpr Duration kBetweenRequestLooks = 1s;
constexpr Duration kTimeForRequestToShow = 10s;
// A workload may leave the scale-up plan for a moment, and a deleted request loses its place in the
// autoscaler's queue.
constexpr Duration kUnusedRequestTimeout = 10s;
constexpr size_t kMaxRequestPodSets = 32;

struct RequestFailure {
  Time time = kNever;
  std::string cause = {};
};

// The autoscaler sets no deadline for the nodes of a provisioned request, so Muster applies one.
RequestFailure failure_of(const ProvisioningRequest& request, Duration provision_time) {
  for (const char* type : {"Failed", "CapacityRevoked"}) {
    if (const auto* condition = request.conditions.find(type); condition && condition->is_true)
      return {condition->since, fmt::format("{}: {}", condition->reason, condition->message)};
  }
  if (!request.conditions.is_true("Provisioned")) return {};
  return {request.conditions.find("Provisioned")->since + provision_time, "its nodes did not come"};
}

dialects::Condition active_condition(const ProvisioningRequestConfig* config,
                                     const std::string& name, Time now) {
  if (!config || !config->error.empty()) {
    return {"Active", false, "BadParametersRef",
            fmt::format("the ProvisioningRequestConfig {} {}", name,
                        config ? "is of no use: " + config->error : "does not exist"),
            now};
  }
  const std::vector<std::string>& ignored = config->ignored_fields;
  return {"Active", true, "Active",
          ignored.empty()
              ? "is active"
              : fmt::format("is active, but Muster ignores {}", fmt::join(ignored, ", ")),
          now};
}

// Merges the pod sets that need the same of a node.
void merge_equal(std::vector<dialects::CreateProvisioningRequest::PodSet>& pod_sets) {
  const auto needs = [](const dialects::CreateProvisioningRequest::PodSet& set) {
    const dialects::PodCommon& common = *set.pods.common;
    return std::tie(*set.pods.shape, set.edits, common.claims, common.device_claims,
                    common.runtime_class);
  };
  std::vector<dialects::CreateProvisioningRequest::PodSet> merged;
  for (dialects::CreateProvisioningRequest::PodSet& set : pod_sets) {
    const auto equal = std::ranges::find(merged, needs(set), needs);
    if (equal == merged.end()) {
      merged.push_back(std::move(set));
    } else {
      equal->count += set.count;
    }
  }
  pod_sets = std::move(merged);
}

}  // namespace

void ProvisioningController::look_soon(Time now) {
  look_at_ = std::min(look_at_, std::max(now, looked_ + kBetweenRequestLooks));
}

void ProvisioningController::on_changes(const cache::CacheChanges& changes, Time now) {
  const uint64_t revision = context_.cache.scaling_objects().requests_revision();
  if (std::exchange(revision_, revision) != revision ||
      (!states_.empty() && !changes.touched.empty()))
    look_soon(now);
}

void ProvisioningController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (!decisions.has_scale_up_plan) return;
  has_scale_up_plan_ = true;
  if (!context_.engine.scale_up_plan().unmet_demands.empty() ||
      !context_.cache.scaling_objects().requests().empty())
    look_soon(now);
}

std::optional<Write> ProvisioningController::next_write(Time now) {
  if (writes_.empty() && look_at_ <= now) sync(now);
  return pop_write(writes_);
}

// Whether a write may be sent. One whose effect does not show in time is sent again.
bool ProvisioningController::may_write(Time& write_at, Time now) {
  const bool may = write_at <= now;
  if (may) write_at = now + kTimeForRequestToShow;
  look_at_ = std::min(look_at_, write_at);
  return may;
}

void ProvisioningController::sync(Time now) {
  looked_ = now;
  look_at_ = kNever;
  sync_admission_checks(now);
  std::map<WorkloadId, bool> requests;
  for (const engine::UnmetDemand& unmet_demand : context_.engine.scale_up_plan().unmet_demands) {
    const cache::WorkloadEntry* assembly = context_.cache.workload(unmet_demand.id);
    const std::optional<ProvisioningRequestConfig> config =
        assembly ? config_for(*assembly, unmet_demand) : std::nullopt;
    if (!config) continue;
    RequestState& state = states_[cache::request_stem(*assembly)];
    state.id = unmet_demand.id;
    state.last_needed = now;
    const bool is_granted = sync_request(state, unmet_demand, *config, now);
    if (state.blocker.empty()) requests[unmet_demand.id] = is_granted;
  }
  const bool has_check = std::ranges::any_of(context_.cache.queues().checks, [](const auto& entry) {
    return entry.second.provisioning_config.has_value();
  });
  context_.engine.set_provisioning_requests(
      std::move(requests), has_check || !context_.settings.provisioning_class.empty());
  if (has_scale_up_plan_) delete_unused_requests(now);
}

void ProvisioningController::sync_admission_checks(Time now) {
  std::vector<Write> writes;
  for (const auto& [name, check] : context_.cache.queues().checks) {
    if (!check.provisioning_config) continue;
    dialects::Conditions conditions = check.conditions;
    conditions.set(
        active_condition(context_.cache.scaling_objects().config(*check.provisioning_config),
                         *check.provisioning_config, now));
    if (conditions != check.conditions)
      writes.push_back({dialects::SetConditions{check.metadata, conditions}});
  }
  if (writes.empty()) checks_write_at_ = {};
  if (!writes.empty() && may_write(checks_write_at_, now))
    std::ranges::move(writes, std::back_inserter(writes_));
}

// A single pod without a queue gets no request: the autoscaler adds a node for it anyway.
std::optional<ProvisioningRequestConfig> ProvisioningController::config_for(
    const cache::WorkloadEntry& entry, const engine::UnmetDemand& unmet_demand) const {
  const Workload* workload = context_.engine.workload(entry.id);
  if (!workload || !entry.metadata()) return std::nullopt;
  const dialects::KueueQueues& book = context_.cache.queues();
  const dialects::QueueRoute route = book.route(entry.key->ns, entry.queue);
  for (const dialects::AdmissionCheckRule& rule : route.checks) {
    const std::string* name = book.provisioning_config_of(rule.check);
    const ProvisioningRequestConfig* config =
        name ? context_.cache.scaling_objects().config(*name) : nullptr;
    if (config && unmet_demand.admission && applies(rule, *unmet_demand.admission)) return *config;
  }
  const bool is_gang = workload->root.size() > 1 && !workload->root.minimum;
  if (context_.settings.provisioning_class.empty() || (!is_gang && !workload->queue_binding))
    return std::nullopt;
  return ProvisioningRequestConfig{.provisioning_class = context_.settings.provisioning_class};
}

bool ProvisioningController::sync_request(RequestState& state,
                                          const engine::UnmetDemand& unmet_demand,
                                          const ProvisioningRequestConfig& config, Time now) {
  const cache::WorkloadEntry& entry = *context_.cache.workload(unmet_demand.id);
  const ProvisioningRequest* request =
      context_.cache.scaling_objects().request(cache::request_stem(entry));
  if (!request) {
    if (may_write(state.write_at, now)) create_request(unmet_demand, config, 1, 0);
    return false;
  }
  const RequestFailure failure = failure_of(*request, context_.settings.provision_time);
  if (failure.time > now) {
    state.blocker.clear();
    state.write_at = {};
    look_at_ = std::min(look_at_, failure.time);
    return request->conditions.is_true("Provisioned");
  }
  const int failures = request->failures + static_cast<int>(request->conditions.is_true("Failed"));
  const bool gives_up =
      entry.kueue_workload && config.max_retries && failures > *config.max_retries;
  if (std::exchange(state.reported_attempt, request->attempt) != request->attempt) {
    context_.event_recorder.warn(
        entry, "ProvisioningFailed",
        fmt::format("got no nodes from the ProvisioningRequest {}{}: {}", request->metadata.name,
                    gives_up ? ", and is deactivated" : "", failure.cause));
  }
  const Time retry =
      gives_up ? now
               : failure.time + std::min(config.first_backoff *
                                             (int64_t{1} << std::min(request->failures, 20)),
                                         config.max_backoff);
  if (retry > now) look_at_ = std::min(look_at_, retry);
  if (retry > now || !may_write(state.write_at, now)) return false;
  if (gives_up) {
    writes_.push_back({set_active(*entry.kueue_workload, false)});
  } else {
    create_request(unmet_demand, config, request->attempt + 1, failures);
  }
  return false;
}

void ProvisioningController::create_request(const engine::UnmetDemand& unmet_demand,
                                            const ProvisioningRequestConfig& config, int attempt,
                                            int failures) {
  const cache::WorkloadEntry& entry = *context_.cache.workload(unmet_demand.id);
  const dialects::OwnerObject* owner = entry.owner_object();
  const std::string stem = cache::request_stem(entry);
  dialects::CreateProvisioningRequest request{
      {entry.key->ns, fmt::format("{}-{}", stem.substr(stem.find('/') + 1), attempt)},
      {owner ? std::string(owner->endpoint.api->kind) : "Pod", entry.metadata()->name,
       entry.metadata()->uid},
      owner ? owner->endpoint.api_version() : "v1",
      attempt,
      failures,
      config.provisioning_class,
      config.parameters};
  if (const dialects::QueueRequest* queue_request = entry.queue_request()) {
    for (const auto& [name, value] : queue_request->provisioning_parameters)
      request.parameters.set(name, value);
  }
  for (dialects::PodSetSpec& set :
       draft_pod_sets(entry, *context_.engine.workload(unmet_demand.id))) {
    const auto is_asked_for = [&](const std::string& resource) {
      return set.pods.shape->requests[resource] > 0;
    };
    // A Job that can run with fewer pods asks only for those that it has quota for.
    const PodSetAssignment* pod_set_assignment =
        unmet_demand.admission ? unmet_demand.admission->find(set.name) : nullptr;
    if (pod_set_assignment && set.min_count) set.count = pod_set_assignment->pods;
    if (!set.pods.source || set.count == 0 ||
        (!config.resources.empty() && std::ranges::none_of(config.resources, is_asked_for)))
      continue;
    request.pod_sets.push_back(
        {set.count, std::move(set.pods),
         unmet_demand.admission
             ? flavor_edits(*unmet_demand.admission, set.name, context_.cache.queues())
             : dialects::PodEdits{}});
  }
  if (request.pod_sets.size() > kMaxRequestPodSets) merge_equal(request.pod_sets);
  if (request.pod_sets.size() > kMaxRequestPodSets) {
    report_blocker(entry, fmt::format("it has {} different pod sets, and a request takes {}",
                                      request.pod_sets.size(), kMaxRequestPodSets));
  } else if (!request.pod_sets.empty()) {
    writes_.push_back({std::move(request), unmet_demand.id});
  }
}

void ProvisioningController::on_outcome(const Write& write, const Outcome& outcome, Time /*now*/) {
  const auto* request = std::get_if<dialects::CreateProvisioningRequest>(&write.any_write);
  const cache::WorkloadEntry* entry = request ? context_.cache.workload(write.workload) : nullptr;
  if (!entry) return;
  if (outcome.kind == Outcome::Kind::Refused) report_blocker(*entry, outcome.message);
  if (outcome.kind == Outcome::Kind::Done) {
    context_.event_recorder.inform(
        *entry, "ProvisioningRequested",
        "asks for nodes in the ProvisioningRequest " + request->object.name);
  }
}

// The request is retried without end, so each cause gets only one event.
void ProvisioningController::report_blocker(const cache::WorkloadEntry& entry,
                                            const std::string& cause) {
  const auto state = states_.find(cache::request_stem(entry));
  if (state == states_.end() || std::exchange(state->second.blocker, cause) == cause) return;
  context_.event_recorder.warn(entry, "ProvisioningFailed",
                               "cannot have a ProvisioningRequest: " + cause);
}

// A provisioned request is kept while its workload runs, since some providers remove the nodes when
// it is deleted.
void ProvisioningController::delete_unused_requests(Time now) {
  const cache::ScalingObjects& scaling_objects = context_.cache.scaling_objects();
  for (const auto& [key, request] : scaling_objects.requests()) {
    RequestState& state =
        states_.try_emplace(request.base_name(), RequestState{.last_needed = now}).first->second;
    const bool has_ended = state.id != WorkloadId::None && !context_.engine.workload(state.id);
    const bool is_of_use = request.conditions.is_true("Provisioned") && !has_ended;
    const bool is_wanted = std::ranges::count(context_.engine.scale_up_plan().unmet_demands,
                                              state.id, &engine::UnmetDemand::id) > 0;
    if (scaling_objects.request(request.base_name()) == &request) {
      if (is_of_use || is_wanted) continue;
      if (const Time due = state.last_needed + kUnusedRequestTimeout; due > now) {
        look_at_ = std::min(look_at_, due);
        continue;
      }
    }
    if (may_write(state.write_at, now))
      writes_.push_back({dialects::DeleteProvisioningRequest{request.metadata}});
  }
  std::erase_if(states_, [&](const auto& entry) {
    return entry.second.last_needed < now && !scaling_objects.request(entry.first);
  });
}

}  // namespace muster::controllers::autoscaling
