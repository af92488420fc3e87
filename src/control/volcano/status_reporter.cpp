#include "control/volcano/status_reporter.h"

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::control::volcano {
namespace {

using namespace std::chrono_literals;
using assembly::Assembly;
using assembly::Identity;
using assembly::VolcanoQueues;
using dialects::PodGroup;

constexpr Duration kRest = 3s;
constexpr Duration kTimeForController = 1min;
constexpr Duration kRetryPause = 5s;
constexpr int kReviewsAtOnce = 64;

bool is_volcano_group(const Assembly* assembly) {
  return assembly && assembly->group && assembly->group->terms && !assembly->annex;
}

bool awaits_admission(const PodGroup& group) {
  return group.status.phase.empty() || group.status.phase == "Pending";
}

bool is_ended_job(const Assembly* assembly) {
  return assembly && assembly->volcano_job() && assembly->framework->ended();
}

struct Census {
  explicit Census(const std::vector<const assembly::PodRecord*>& pods) {
    for (const assembly::PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      placed += static_cast<int>(pod.bound() && !pod.metadata.deleting);
      live += static_cast<int>(pod.live());
      status.running += static_cast<int>(pod.live() && pod.phase == dialects::Phase::Running);
      status.succeeded += static_cast<int>(pod.phase == dialects::Phase::Succeeded);
      status.failed += static_cast<int>(pod.phase == dialects::Phase::Failed);
      if (record->waiting() && !record->assembly->annex && !pod.condition->reason.empty())
        wait = &*pod.condition;
    }
  }

  int placed = 0;
  int live = 0;
  dialects::GroupStatus status;
  const dialects::WaitCondition* wait = nullptr;
};

void note_obstacle(const std::string& obstacle, bool lacks_pods, dialects::GroupStatus& status,
                   Time now) {
  if (obstacle.empty() && !status.conditions.find("Unschedulable")) return;
  status.conditions.set({"Unschedulable", !obstacle.empty(),
                         lacks_pods ? "NotEnoughTasks" : "NotEnoughResources", obstacle, now});
}

}  // namespace

Time StatusReporter::wake() const {
  return writes_.empty() ? std::min(agenda_.wake(), queues_due_) : kAtOnce;
}

void StatusReporter::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.groups) {
    const Assembly* assembly = cache_.assembly(id);
    if (is_volcano_group(assembly))
      agenda_.set_by(id, awaits_admission(*assembly->group) ? now : now + kRest);
  }
  for (const WorkloadId id : changes.workloads) {
    const Assembly* assembly = cache_.assembly(id);
    if (standings_.contains(id) && !is_volcano_group(assembly)) set_standing(id, std::nullopt);
    if (const Assembly* group = is_ended_job(assembly) ? cache_.sponsoring(*assembly) : nullptr)
      agenda_.set_by(group->id, now + kRest);
  }
  if (cache_.volcano_queues().all().empty() || !settings_.answers_to(dialects::kVolcano)) return;
  if (changes.shelf || changes.tenant_queues) queues_due_ = std::min(queues_due_, now);
  if (!changes.touched.empty()) queues_due_ = std::min(queues_due_, now + kRest);
}

void StatusReporter::follow(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.admissions) {
    const Assembly* group = cache_.sponsoring(*cache_.assembly(id));
    if (group && awaits_admission(*group->group)) agenda_.set_by(group->id, now);
  }
}

std::optional<Write> StatusReporter::next(Time now) {
  for (int reviews = 0; reviews < kReviewsAtOnce; ++reviews) {
    const std::optional<WorkloadId> id = agenda_.take_due(now);
    if (!id) break;
    const Assembly* assembly = cache_.assembly(*id);
    if (std::optional<Write> write =
            is_volcano_group(assembly) ? review(*assembly, now) : std::nullopt)
      return write;
  }
  if (writes_.empty() && queues_due_ <= now) review_queues();
  return take_first(writes_);
}

void StatusReporter::finished(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  if (write.workload != WorkloadId::None) return agenda_.set_by(write.workload, now + 1s);
  written_.erase(object_of(write.action).uid);
  queues_due_ = std::min(queues_due_, now + kRetryPause);
}

// What is scheduled in its place, or else the group itself.
const Assembly* StatusReporter::host_of(const Assembly& group) const {
  const std::optional<dialects::Owner>& owner = group.group->controller;
  const Assembly* host =
      owner ? cache_.assembly(Identity::of(group.identity->space, owner->name, owner->kind))
            : nullptr;
  return host && host->tenant && host->tenant->needs_no_pods ? host : &group;
}

std::string StatusReporter::obstacle_to(const PodGroup& group, const Assembly& host, Time now) {
  // The owner's watch may be behind, and a group does not go back from Inqueue.
  if (now < group.metadata.created + kTimeForController && cache_.lacks_controller(group))
    return "waits for its owner to appear";
  if (!host.tenant) return {};
  if (host.tenant->blocker) return host.tenant->blocker->message;
  if (host.tenant->needs_no_pods) {
    const bool waits = engine_.workload(host.id) && !engine_.admission(host.id);
    return waits ? "waits for room; the events of " + host.identity->name + " say why" : "";
  }
  const engine::QuotaForest& quotas = engine_.quotas();
  for (const auto& [resource, amount] : group.terms->min_resources) {
    const Amount left =
        quotas.available(quotas.find(host.tenant->queue), std::string(kAnyFlavor), resource) -
        promised_[host.tenant->queue][resource];
    if (amount <= left) continue;
    return fmt::format("needs {} of {}, and the queue {} has {} left",
                       format_amount(resource, amount), resource, host.tenant->queue,
                       format_amount(resource, std::max<Amount>(0, left)));
  }
  return {};
}

void StatusReporter::set_standing(WorkloadId id, std::optional<Standing> standing) {
  const auto count = [&](const Standing& one, int sign) {
    for (const auto& [resource, amount] : one.promised)
      promised_[one.queue][resource] += sign * amount;
  };
  if (const auto former = standings_.extract(id)) count(former.mapped(), -1);
  if (standing) count(standings_[id] = std::move(*standing), 1);
}

std::optional<Write> StatusReporter::review(const Assembly& assembly, Time now) {
  const PodGroup& group = *assembly.group;
  const std::vector<const assembly::PodRecord*> pods = cache_.pods_under(*assembly.identity);
  const Assembly& host = *host_of(assembly);
  set_standing(assembly.id, std::nullopt);
  if (!host.tenant && !settings_.answers_to(dialects::kVolcano) &&
      std::ranges::none_of(pods, &assembly::PodRecord::steered))
    return std::nullopt;
  Census census(pods);
  dialects::GroupStatus& status = census.status;
  status.conditions = group.status.conditions;
  std::string obstacle;
  if (census.placed >= std::max(1, group.minimum)) {
    status.phase = census.live == 0 ? "Completed" : "Running";
    status.conditions.set({"Scheduled", true, "tasks in gang are ready to be scheduled", "", now});
  } else if (is_ended_job(&host)) {
    status.phase = "Completed";
  } else {
    if (awaits_admission(group) && census.placed == 0) obstacle = obstacle_to(group, host, now);
    status.phase = obstacle.empty() ? "Inqueue" : "Pending";
    if (census.wait && status.running > 0) status.phase = "Unknown";
    if (!obstacle.empty() && &host == &assembly) agenda_.set_by(assembly.id, now + kRetryPause);
    if (census.wait) obstacle = census.wait->message;
  }
  note_obstacle(obstacle, census.wait && census.wait->reason == "Incomplete", status, now);
  const bool is_promised = status.phase == "Inqueue" && pods.empty() && &host == &assembly;
  set_standing(assembly.id, Standing{host.tenant ? host.tenant->queue : "", status.phase,
                                     is_promised ? group.terms->min_resources : Resources{}});
  if (status == group.status) return std::nullopt;
  return Write{SetGroupStatus{group.metadata, group.endpoint, std::move(status)}, assembly.id};
}

void StatusReporter::review_queues() {
  queues_due_ = kNever;
  std::map<std::string, std::map<std::string, int>> groups;
  for (const auto& [id, standing] : standings_) ++groups[standing.queue][standing.phase];
  std::map<std::string, Resources> allocated;
  for (const auto& [identity, assembly] : cache_.assemblies()) {
    const Admission* admission = assembly.tenant ? engine_.admission(assembly.id) : nullptr;
    for (size_t set = 0; admission && set < admission->pod_sets.size(); ++set) {
      const engine::QuotaForest& quotas = engine_.quotas();
      for (engine::QueueId at = quotas.find(admission->queue); at != engine::kNone;
           at = quotas.parent(at))
        allocated[quotas.queue(at).name].add(admission->pod_sets[set].usage);
    }
  }
  std::map<std::string, std::string> before = std::exchange(written_, {});
  for (const auto& [name, queue] : cache_.volcano_queues().all()) {
    if (!cache_.volcano_queues().is_in_scope(name, settings_.pilot)) continue;
    const std::string full_name = std::string(VolcanoQueues::kPrefix) + name;
    const bool is_closed = follow_commands(queue);
    const bool is_busy = allocated[full_name] != Resources{};
    boost::json::object status = {{"state", is_busy ? "Closing" : "Closed"}};
    if (!is_closed) status["state"] = "Open";
    for (const char* phase : {"Pending", "Inqueue", "Running", "Completed", "Unknown"})
      status[absl::AsciiStrToLower(phase)] = groups[full_name][phase];
    boost::json::object& amounts = status["allocated"].emplace_object();
    for (const auto& [resource, amount] : allocated[full_name])
      amounts[resource] = format_amount(resource, amount);
    const std::string& text = written_[queue.metadata.uid] = boost::json::serialize(status);
    if (before[queue.metadata.uid] != text)
      writes_.push_back({queue.metadata, Manage::Verb::SetStatus, "scheduling.volcano.sh/v1beta1",
                         "queues", text});
  }
}

// Returns whether it is to be closed. A Command goes once the Queue shows that it was obeyed.
bool StatusReporter::follow_commands(const dialects::volcano::Queue& queue) {
  for (const auto& [key, command] : cache_.shelf().commands) {
    if (!settings_.volcano.controllers || !command.target.kind.starts_with("Queue") ||
        command.target.name != queue.metadata.name || !command.action.ends_with("Queue"))
      continue;
    // Anybody may make a Command in a namespace of their own, and a Queue is everybody's.
    if (command.metadata.space != "default") continue;
    const bool closes = dialects::equals_ignoring_case(command.action, "CloseQueue");
    if (closes != queue.spec.is_closed) return closes;
    writes_.push_back(
        {command.metadata, Manage::Verb::Delete, "bus.volcano.sh/v1alpha1", "commands"});
    break;
  }
  return queue.spec.is_closed;
}

}  // namespace muster::control::volcano
