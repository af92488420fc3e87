#include "control/scaling/requester.h"

#include <algorithm>

#include <fmt/format.h>

#include "control/records.h"

namespace muster::control::scaling {
namespace {

using dialects::ProvisioningConfig;
using dialects::ProvisioningRequest;
using namespace std::chrono_literals;

constexpr Duration kBetweenRequestLooks = 1s;
constexpr Duration kTimeForRequestToShow = 10s;
// Work may be out of line for a moment, and a request that is withdrawn loses its place.
constexpr Duration kRequestLingers = 10s;
constexpr size_t kMostPodSets = 32;

struct Ending {
  Time time = kNever;
  std::string cause = {};
};

// The autoscaler has no deadline of its own for nodes that it has granted.
Ending ending_of(const ProvisioningRequest& request, Duration provision_time) {
  for (const char* type : {"Failed", "CapacityRevoked"}) {
    if (const auto* condition = request.conditions.find(type); condition && condition->holds)
      return {condition->since, fmt::format("{}: {}", condition->reason, condition->message)};
  }
  if (!request.conditions.holds("Provisioned")) return {};
  return {request.conditions.find("Provisioned")->since + provision_time, "its nodes did not come"};
}

dialects::Condition activity_of(const ProvisioningConfig* config, const std::string& name,
                                Time now) {
  if (!config || !config->problem.empty()) {
    return {"Active", false, "BadParametersRef",
            fmt::format("the ProvisioningRequestConfig {} {}", name,
                        config ? "is of no use: " + config->problem : "does not exist"),
            now};
  }
  const std::vector<std::string>& ignored = config->ignored_fields;
  return {"Active", true, "Active",
          ignored.empty()
              ? "is active"
              : fmt::format("is active, but Muster ignores {}", fmt::join(ignored, ", ")),
          now};
}

// Those that a node cannot tell apart become one.
void merge_equal(std::vector<RequestNodes::PodSet>& pod_sets) {
  const auto needs = [](const RequestNodes::PodSet& set) {
    const dialects::PodCommon& common = *set.pods.common;
    return std::tie(*set.pods.shape, set.edits, common.claims, common.device_claims,
                    common.runtime_class);
  };
  std::vector<RequestNodes::PodSet> merged;
  for (RequestNodes::PodSet& set : pod_sets) {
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

void Requester::look_soon(Time now) {
  look_at_ = std::min(look_at_, std::max(now, looked_ + kBetweenRequestLooks));
}

void Requester::observe(const assembly::Changes& changes, Time now) {
  const uint64_t revision = context_.cache.fleet().requests_revision();
  if (std::exchange(revision_, revision) != revision ||
      (!cases_.empty() && !changes.touched.empty()))
    look_soon(now);
}

void Requester::follow(const engine::Decisions& decisions, Time now) {
  if (!decisions.has_shopped) return;
  has_shopped_ = true;
  if (!context_.engine.shopping().wants.empty() || !context_.cache.fleet().requests().empty())
    look_soon(now);
}

std::optional<Write> Requester::next(Time now) {
  if (writes_.empty() && look_at_ <= now) look(now);
  return take_first(writes_);
}

// A write whose effect does not show is sent again.
bool Requester::may_write(Time& write_at, Time now) {
  const bool may = write_at <= now;
  if (may) write_at = now + kTimeForRequestToShow;
  look_at_ = std::min(look_at_, write_at);
  return may;
}

void Requester::look(Time now) {
  looked_ = now;
  look_at_ = kNever;
  report_checks(now);
  std::map<WorkloadId, bool> requests;
  for (const engine::Want& want : context_.engine.shopping().wants) {
    const assembly::Assembly* assembly = context_.cache.assembly(want.id);
    const std::optional<ProvisioningConfig> config =
        assembly ? config_for(*assembly, want) : std::nullopt;
    if (!config) continue;
    Case& known = cases_[assembly::request_stem(*assembly)];
    known.id = want.id;
    known.wanted = now;
    const bool is_granted = pursue(known, want, *config, now);
    if (known.complaint.empty()) requests[want.id] = is_granted;
  }
  const bool has_check = std::ranges::any_of(context_.cache.queues().checks, [](const auto& entry) {
    return entry.second.provisioning.has_value();
  });
  context_.engine.set_requests(std::move(requests),
                               has_check || !context_.settings.provisioning_class.empty());
  if (has_shopped_) tidy(now);
}

void Requester::report_checks(Time now) {
  std::vector<Write> writes;
  for (const auto& [name, check] : context_.cache.queues().checks) {
    if (!check.provisioning) continue;
    dialects::Conditions conditions = check.conditions;
    conditions.set(
        activity_of(context_.cache.fleet().config(*check.provisioning), *check.provisioning, now));
    if (conditions != check.conditions)
      writes.push_back({SetConditions{check.metadata, conditions}});
  }
  if (writes.empty()) checks_write_at_ = {};
  if (!writes.empty() && may_write(checks_write_at_, now))
    std::ranges::move(writes, std::back_inserter(writes_));
}

// A lone pod with no queue is left to the other autoscaler's own loop.
std::optional<ProvisioningConfig> Requester::config_for(const assembly::Assembly& assembly,
                                                        const engine::Want& want) const {
  const Workload* workload = context_.engine.workload(assembly.id);
  if (!workload || !assembly.object()) return std::nullopt;
  const assembly::QueueBook& book = context_.cache.queues();
  const assembly::Route route = book.route(assembly.identity->space, assembly.queue);
  for (const dialects::CheckRule& rule : route.checks) {
    const std::string* name = book.provisioning_of(rule.check);
    const ProvisioningConfig* config = name ? context_.cache.fleet().config(*name) : nullptr;
    if (config && want.admission && applies(rule, *want.admission)) return *config;
  }
  const bool is_gang = workload->root.size() > 1 && !workload->root.minimum;
  if (context_.settings.provisioning_class.empty() || (!is_gang && !workload->enrolment))
    return std::nullopt;
  return ProvisioningConfig{.provisioning_class = context_.settings.provisioning_class};
}

bool Requester::pursue(Case& known, const engine::Want& want, const ProvisioningConfig& config,
                       Time now) {
  const assembly::Assembly& assembly = *context_.cache.assembly(want.id);
  const ProvisioningRequest* request =
      context_.cache.fleet().request(assembly::request_stem(assembly));
  if (!request) {
    if (may_write(known.write_at, now)) ask(want, config, 1, 0);
    return false;
  }
  const Ending ending = ending_of(*request, context_.settings.provision_time);
  if (ending.time > now) {
    known.complaint.clear();
    known.write_at = {};
    look_at_ = std::min(look_at_, ending.time);
    return request->conditions.holds("Provisioned");
  }
  const int failures = request->failures + static_cast<int>(request->conditions.holds("Failed"));
  const bool gives_up = assembly.record && config.most_retries && failures > *config.most_retries;
  if (std::exchange(known.announced, request->attempt) != request->attempt) {
    context_.announcer.warn(
        assembly, "ProvisioningFailed",
        fmt::format("got no nodes from the ProvisioningRequest {}{}: {}", request->metadata.name,
                    gives_up ? ", and is deactivated" : "", ending.cause));
  }
  const Time retry =
      gives_up ? now
               : ending.time + std::min(config.first_backoff *
                                            (int64_t{1} << std::min(request->failures, 20)),
                                        config.longest_backoff);
  if (retry > now) look_at_ = std::min(look_at_, retry);
  if (retry > now || !may_write(known.write_at, now)) return false;
  if (gives_up) {
    writes_.push_back({set_active(*assembly.record, false)});
  } else {
    ask(want, config, request->attempt + 1, failures);
  }
  return false;
}

void Requester::ask(const engine::Want& want, const ProvisioningConfig& config, int attempt,
                    int failures) {
  const assembly::Assembly& assembly = *context_.cache.assembly(want.id);
  const dialects::Submission* owner = assembly.submission();
  const std::string stem = assembly::request_stem(assembly);
  RequestNodes request{
      {assembly.identity->space, fmt::format("{}-{}", stem.substr(stem.find('/') + 1), attempt)},
      {owner ? std::string(owner->endpoint.api->kind) : "Pod", assembly.object()->name,
       assembly.object()->uid},
      owner ? owner->endpoint.api_version() : "v1",
      attempt,
      failures,
      config.provisioning_class,
      config.parameters};
  if (const dialects::Queueing* queueing = assembly.queueing()) {
    for (const auto& [name, value] : queueing->provisioning_parameters)
      request.parameters.set(name, value);
  }
  for (dialects::PodSetSpec& set : draft_pod_sets(assembly, *context_.engine.workload(want.id))) {
    const auto is_asked_for = [&](const std::string& resource) {
      return set.pods.shape->requests[resource] > 0;
    };
    // A Job that can do with fewer pods asks for those that it has quota for.
    const Allotment* allotment = want.admission ? want.admission->find(set.name) : nullptr;
    if (allotment && set.min_count) set.count = allotment->pods;
    if (!set.pods.source || set.count == 0 ||
        (!config.resources.empty() && std::ranges::none_of(config.resources, is_asked_for)))
      continue;
    request.pod_sets.push_back(
        {set.count, std::move(set.pods),
         want.admission ? flavor_edits(*want.admission, set.name, context_.cache.queues())
                        : dialects::PodEdits{}});
  }
  if (request.pod_sets.size() > kMostPodSets) merge_equal(request.pod_sets);
  if (request.pod_sets.size() > kMostPodSets) {
    complain(assembly, fmt::format("it has {} different pod sets, and a request takes {}",
                                   request.pod_sets.size(), kMostPodSets));
  } else if (!request.pod_sets.empty()) {
    writes_.push_back({std::move(request), want.id});
  }
}

void Requester::finished(const Write& write, const Outcome& outcome, Time /*now*/) {
  const auto* request = std::get_if<RequestNodes>(&write.action);
  const assembly::Assembly* assembly = request ? context_.cache.assembly(write.workload) : nullptr;
  if (!assembly) return;
  if (outcome.kind == Outcome::Kind::Refused) complain(*assembly, outcome.message);
  if (outcome.kind == Outcome::Kind::Done) {
    context_.announcer.inform(*assembly, "ProvisioningRequested",
                              "asks for nodes in the ProvisioningRequest " + request->object.name);
  }
}

// The request is tried again and again, and each cause is told once.
void Requester::complain(const assembly::Assembly& assembly, const std::string& cause) {
  const auto known = cases_.find(assembly::request_stem(assembly));
  if (known == cases_.end() || std::exchange(known->second.complaint, cause) == cause) return;
  context_.announcer.warn(assembly, "ProvisioningFailed",
                          "cannot have a ProvisioningRequest: " + cause);
}

// One that was granted stays while its workload runs, since some providers take the nodes back.
void Requester::tidy(Time now) {
  const assembly::Fleet& fleet = context_.cache.fleet();
  for (const auto& [key, request] : fleet.requests()) {
    Case& known = cases_.try_emplace(request.stem(), Case{.wanted = now}).first->second;
    const bool has_ended = known.id != WorkloadId::None && !context_.engine.workload(known.id);
    const bool is_of_use = request.conditions.holds("Provisioned") && !has_ended;
    const bool is_wanted =
        std::ranges::count(context_.engine.shopping().wants, known.id, &engine::Want::id) > 0;
    if (fleet.request(request.stem()) == &request) {
      if (is_of_use || is_wanted) continue;
      if (const Time due = known.wanted + kRequestLingers; due > now) {
        look_at_ = std::min(look_at_, due);
        continue;
      }
    }
    if (may_write(known.write_at, now))
      writes_.push_back({Manage{request.metadata, Manage::Verb::Delete,
                                std::string(dialects::kProvisioningApi), "provisioningrequests"}});
  }
  std::erase_if(cases_, [&](const auto& entry) {
    return entry.second.wanted < now && !fleet.request(entry.first);
  });
}

}  // namespace muster::control::scaling
