#include "scheduler/controllers/autoscaling/provisioning_controller.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "model/backoff.h"
#include "scheduler/controllers/owner_reference.h"
#include "scheduler/controllers/workload_draft.h"

namespace muster::controllers::autoscaling {
namespace {

using dialects::ProvisioningRequest;
using dialects::ProvisioningRequestConfig;
using namespace std::chrono_literals;

// The one expectation for the writes to all admission checks. No stem of a request is empty.
constexpr const char* kAdmissionChecksKey = "";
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

void ProvisioningController::on_changes(const cache::CacheChanges& changes, Time now) {
  const uint64_t revision = context_.cache.scaling_objects().requests_revision();
  if (std::exchange(revision_, revision) != revision ||
      (!states_.empty() && !changes.touched.empty()))
    sync_timer_.request(now);
}

void ProvisioningController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (!decisions.has_scale_up_plan) return;
  has_scale_up_plan_ = true;
  if (!context_.engine.scale_up_plan().unmet_demands.empty() ||
      !context_.cache.scaling_objects().requests().empty())
    sync_timer_.request(now);
}

std::optional<Write> ProvisioningController::next_write(Time now) {
  if (writes_.empty() && sync_timer_.take_due(now)) sync(now);
  return pop_write(writes_);
}

// Whether a write may be sent. One whose effect does not show in time is sent again.
bool ProvisioningController::try_expect(const std::string& key, Time now) {
  const bool may_send = expectations_.try_expect(key, now);
  sync_timer_.request_at(expectations_.deadline(key));
  return may_send;
}

void ProvisioningController::sync(Time now) {
  sync_admission_checks(now);
  std::map<WorkloadId, bool> requests;
  for (const engine::UnmetDemand& demand : context_.engine.scale_up_plan().unmet_demands) {
    const cache::WorkloadEntry* entry = context_.cache.workload(demand.id);
    const std::optional<ProvisioningRequestConfig> config =
        entry ? config_for(*entry, demand) : std::nullopt;
    if (!config) continue;
    const std::string stem = cache::request_base_name(*entry);
    RequestState& state = states_[stem];
    state.id = demand.id;
    state.last_needed = now;
    const bool is_provisioned = sync_request(stem, demand, *config, now);
    if (state.blocker.empty()) requests[demand.id] = is_provisioned;
  }
  const bool has_check = std::ranges::any_of(context_.cache.queues().checks, [](const auto& check) {
    return check.second.provisioning_config.has_value();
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
  if (writes.empty()) expectations_.erase(kAdmissionChecksKey);
  if (!writes.empty() && try_expect(kAdmissionChecksKey, now))
    std::ranges::move(writes, std::back_inserter(writes_));
}

// A single pod without a queue gets no request: the autoscaler adds a node for it anyway.
std::optional<ProvisioningRequestConfig> ProvisioningController::config_for(
    const cache::WorkloadEntry& entry, const engine::UnmetDemand& demand) const {
  const Workload* workload = context_.engine.workload(entry.id);
  if (!workload || !entry.metadata()) return std::nullopt;
  const dialects::KueueQueues& queues = context_.cache.queues();
  const dialects::QueueRoute route = queues.route(entry.key->ns, entry.queue);
  for (const dialects::AdmissionCheckRule& rule : route.checks) {
    const std::string* name = queues.provisioning_config_of(rule.check);
    const ProvisioningRequestConfig* config =
        name ? context_.cache.scaling_objects().config(*name) : nullptr;
    if (config && demand.admission && applies(rule, *demand.admission)) return *config;
  }
  const bool is_gang = workload->root.size() > 1 && !workload->root.minimum;
  if (context_.settings.provisioning_class.empty() || (!is_gang && !workload->queue_binding))
    return std::nullopt;
  return ProvisioningRequestConfig{.provisioning_class = context_.settings.provisioning_class};
}

bool ProvisioningController::sync_request(const std::string& stem,
                                          const engine::UnmetDemand& demand,
                                          const ProvisioningRequestConfig& config, Time now) {
  const cache::WorkloadEntry& entry = *context_.cache.workload(demand.id);
  RequestState& state = states_.at(stem);
  const ProvisioningRequest* request = context_.cache.scaling_objects().request(stem);
  if (!request) {
    if (try_expect(stem, now)) create_request(demand, config, 1, 0);
    return false;
  }
  const RequestFailure failure = failure_of(*request, context_.settings.provision_time);
  if (failure.time > now) {
    state.blocker.clear();
    expectations_.erase(stem);
    sync_timer_.request_at(failure.time);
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
  const ExponentialBackoff backoff{config.first_backoff, config.max_backoff};
  const Time retry = gives_up ? now : failure.time + backoff.for_retry(request->failures);
  if (retry > now) sync_timer_.request_at(retry);
  if (retry > now || !try_expect(stem, now)) return false;
  if (gives_up) {
    writes_.push_back({set_active(*entry.kueue_workload, false)});
  } else {
    create_request(demand, config, request->attempt + 1, failures);
  }
  return false;
}

void ProvisioningController::create_request(const engine::UnmetDemand& demand,
                                            const ProvisioningRequestConfig& config, int attempt,
                                            int failures) {
  const cache::WorkloadEntry& entry = *context_.cache.workload(demand.id);
  VersionedOwner owner = owner_reference_of(entry);
  const std::string stem = cache::request_base_name(entry);
  dialects::CreateProvisioningRequest request{
      {entry.key->ns, fmt::format("{}-{}", stem.substr(stem.find('/') + 1), attempt)},
      std::move(owner.reference),
      std::move(owner.api_version),
      attempt,
      failures,
      config.provisioning_class,
      config.parameters};
  if (const dialects::QueueRequest* queue_request = entry.queue_request()) {
    for (const auto& [name, value] : queue_request->provisioning_parameters)
      request.parameters.set(name, value);
  }
  for (dialects::PodSetSpec& set :
       entry.owner->pod_sets(entry, *context_.engine.workload(demand.id))) {
    const auto is_asked_for = [&](const std::string& resource) {
      return set.pods.shape->requests[resource] > 0;
    };
    // A Job that can run with fewer pods asks only for those that it has quota for.
    const PodSetAssignment* assignment =
        demand.admission ? demand.admission->find(set.name) : nullptr;
    if (assignment && set.min_count) set.count = assignment->pods;
    if (!set.pods.source || set.count == 0 ||
        (!config.resources.empty() && std::ranges::none_of(config.resources, is_asked_for)))
      continue;
    request.pod_sets.push_back(
        {set.count, std::move(set.pods),
         demand.admission ? flavor_edits(*demand.admission, set.name, context_.cache.queues())
                          : dialects::PodEdits{}});
  }
  if (request.pod_sets.size() > kMaxRequestPodSets) merge_equal(request.pod_sets);
  if (request.pod_sets.size() > kMaxRequestPodSets) {
    report_blocker(entry, fmt::format("it has {} different pod sets, and a request takes {}",
                                      request.pod_sets.size(), kMaxRequestPodSets));
  } else if (!request.pod_sets.empty()) {
    writes_.push_back({std::move(request), demand.id});
  }
}

void ProvisioningController::on_outcome(const Write& write, const Outcome& outcome, Time /*now*/) {
  const auto* request = std::get_if<dialects::CreateProvisioningRequest>(&write.action);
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
  const auto state = states_.find(cache::request_base_name(entry));
  if (state == states_.end() || std::exchange(state->second.blocker, cause) == cause) return;
  context_.event_recorder.warn(entry, "ProvisioningFailed",
                               "cannot have a ProvisioningRequest: " + cause);
}

// A provisioned request is kept while its workload runs, since some providers remove the nodes when
// it is deleted.
void ProvisioningController::delete_unused_requests(Time now) {
  const cache::ScalingObjects& scaling_objects = context_.cache.scaling_objects();
  for (const auto& [key, request] : scaling_objects.requests()) {
    const std::string stem = request.base_name();
    const RequestState& state =
        states_.try_emplace(stem, RequestState{.last_needed = now}).first->second;
    const bool has_ended = state.id != WorkloadId::None && !context_.engine.workload(state.id);
    const bool is_of_use = request.conditions.is_true("Provisioned") && !has_ended;
    const bool is_wanted = std::ranges::count(context_.engine.scale_up_plan().unmet_demands,
                                              state.id, &engine::UnmetDemand::id) > 0;
    if (scaling_objects.request(stem) == &request) {
      if (is_of_use || is_wanted) continue;
      if (const Time due = state.last_needed + kUnusedRequestTimeout; due > now) {
        sync_timer_.request_at(due);
        continue;
      }
    }
    if (try_expect(stem, now))
      writes_.push_back({dialects::DeleteProvisioningRequest{request.metadata}});
  }
  for (auto state = states_.begin(); state != states_.end();) {
    const bool is_over = state->second.last_needed < now && !scaling_objects.request(state->first);
    if (is_over) expectations_.erase(state->first);
    state = is_over ? states_.erase(state) : std::next(state);
  }
}

}  // namespace muster::controllers::autoscaling
