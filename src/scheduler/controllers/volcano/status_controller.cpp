#include "scheduler/controllers/volcano/status_controller.h"

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::controllers::volcano {
namespace {

using namespace std::chrono_literals;
using cache::WorkloadEntry;
using cache::WorkloadKey;
using dialects::PodGroup;
using dialects::volcano::VolcanoQueues;

constexpr Duration kStatusDebounce = 3s;
constexpr Duration kTimeForController = 1min;
constexpr Duration kRetryPause = 5s;
constexpr int kGroupSyncsAtOnce = 64;

bool is_volcano_group(const WorkloadEntry* entry) {
  return entry && entry->group && entry->group->options && !entry->as_child;
}

bool awaits_admission(const PodGroup& group) {
  return group.status.phase.empty() || group.status.phase == "Pending";
}

bool is_ended_job(const WorkloadEntry* entry) {
  return entry && entry->volcano_job() && entry->framework->ended();
}

struct GroupPodCounts {
  explicit GroupPodCounts(const std::vector<const cache::PodRecord*>& pods) {
    for (const cache::PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      placed += static_cast<int>(pod.bound() && !pod.metadata.deleting);
      live += static_cast<int>(pod.live());
      status.running += static_cast<int>(pod.live() && pod.phase == dialects::Phase::Running);
      status.succeeded += static_cast<int>(pod.phase == dialects::Phase::Succeeded);
      status.failed += static_cast<int>(pod.phase == dialects::Phase::Failed);
      if (record->waiting() && !record->entry->as_child && !pod.condition->reason.empty())
        wait = &*pod.condition;
    }
  }

  int placed = 0;
  int live = 0;
  dialects::GroupStatus status;
  const dialects::WaitCondition* wait = nullptr;
};

void set_unschedulable(const std::string& obstacle, bool lacks_pods, dialects::GroupStatus& status,
                       Time now) {
  if (obstacle.empty() && !status.conditions.find("Unschedulable")) return;
  status.conditions.set({"Unschedulable", !obstacle.empty(),
                         lacks_pods ? "NotEnoughTasks" : "NotEnoughResources", obstacle, now});
}

}  // namespace

Time VolcanoStatusController::next_deadline() const {
  return writes_.empty() ? std::min(timer_queue_.next_deadline(), queues_due_) : kAtOnce;
}

void VolcanoStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.pod_groups) {
    const WorkloadEntry* entry = cache_.workload(id);
    if (is_volcano_group(entry))
      timer_queue_.set_no_later_than(id,
                                     awaits_admission(*entry->group) ? now : now + kStatusDebounce);
  }
  for (const WorkloadId id : changes.workloads) {
    const WorkloadEntry* entry = cache_.workload(id);
    if (groups_.contains(id) && !is_volcano_group(entry)) set_group_state(id, std::nullopt);
    if (const WorkloadEntry* group = is_ended_job(entry) ? cache_.owned_pod_group(*entry) : nullptr)
      timer_queue_.set_no_later_than(group->id, now + kStatusDebounce);
  }
  if (cache_.queue_sources().volcano().all().empty() ||
      !settings_.is_own_scheduler_name(dialects::kVolcano))
    return;
  if (changes.controller_objects || changes.queue_sources) queues_due_ = std::min(queues_due_, now);
  if (!changes.touched.empty()) queues_due_ = std::min(queues_due_, now + kStatusDebounce);
}

void VolcanoStatusController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.admissions) {
    const WorkloadEntry* group = cache_.owned_pod_group(*cache_.workload(id));
    if (group && awaits_admission(*group->group)) timer_queue_.set_no_later_than(group->id, now);
  }
}

std::optional<Write> VolcanoStatusController::next_write(Time now) {
  for (int reviews = 0; reviews < kGroupSyncsAtOnce; ++reviews) {
    const std::optional<WorkloadId> id = timer_queue_.take_due(now);
    if (!id) break;
    const WorkloadEntry* entry = cache_.workload(*id);
    if (std::optional<Write> write =
            is_volcano_group(entry) ? sync_group(*entry, now) : std::nullopt)
      return write;
  }
  if (writes_.empty() && queues_due_ <= now) sync_queues();
  return pop_write(writes_);
}

void VolcanoStatusController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  if (write.workload != WorkloadId::None)
    return timer_queue_.set_no_later_than(write.workload, now + 1s);
  written_.erase(dialects::object_of(write.any_write).uid);
  queues_due_ = std::min(queues_due_, now + kRetryPause);
}

// What is scheduled in its place, or else the group itself.
const WorkloadEntry* VolcanoStatusController::scheduled_entry_of(const WorkloadEntry& group) const {
  const std::optional<dialects::OwnerReference>& owner = group.group->controller;
  const WorkloadEntry* host =
      owner ? cache_.workload(WorkloadKey::of(group.key->ns, owner->name, owner->kind)) : nullptr;
  return host && host->queue_placement && host->queue_placement->admits_before_pods ? host : &group;
}

std::string VolcanoStatusController::obstacle_to(const PodGroup& group, const WorkloadEntry& host,
                                                 Time now) {
  // The owner's watch may be behind, and a group does not go back from Inqueue.
  if (now < group.metadata.created + kTimeForController && cache_.lacks_controller(group))
    return "waits for its owner to appear";
  if (!host.queue_placement) return {};
  if (host.queue_placement->blocker) return host.queue_placement->blocker->message;
  if (host.queue_placement->admits_before_pods) {
    const bool waits = engine_.workload(host.id) && !engine_.admission(host.id);
    return waits ? "waits for room; the events of " + host.key->name + " say why" : "";
  }
  const engine::QuotaForest& quotas = engine_.quotas();
  for (const auto& [resource, amount] : group.options->min_resources) {
    const Amount left = quotas.available(quotas.find(host.queue_placement->queue),
                                         std::string(kAnyFlavor), resource) -
                        promised_[host.queue_placement->queue][resource];
    if (amount <= left) continue;
    return fmt::format("needs {} of {}, and the queue {} has {} left",
                       format_amount(resource, amount), resource, host.queue_placement->queue,
                       format_amount(resource, std::max<Amount>(0, left)));
  }
  return {};
}

void VolcanoStatusController::set_group_state(WorkloadId id, std::optional<GroupState> state) {
  const auto count = [&](const GroupState& one, int sign) {
    for (const auto& [resource, amount] : one.promised)
      promised_[one.queue][resource] += sign * amount;
  };
  if (const auto former = groups_.extract(id)) count(former.mapped(), -1);
  if (state) count(groups_[id] = std::move(*state), 1);
}

std::optional<Write> VolcanoStatusController::sync_group(const WorkloadEntry& entry, Time now) {
  const PodGroup& group = *entry.group;
  const std::vector<const cache::PodRecord*> pods = cache_.pods_under(*entry.key);
  const WorkloadEntry& host = *scheduled_entry_of(entry);
  set_group_state(entry.id, std::nullopt);
  if (!host.queue_placement && !settings_.is_own_scheduler_name(dialects::kVolcano) &&
      std::ranges::none_of(pods, &cache::PodRecord::is_managed))
    return std::nullopt;
  GroupPodCounts counts(pods);
  dialects::GroupStatus& status = counts.status;
  status.conditions = group.status.conditions;
  std::string obstacle;
  if (counts.placed >= std::max(1, group.minimum)) {
    status.phase = counts.live == 0 ? "Completed" : "Running";
    status.conditions.set({"Scheduled", true, "tasks in gang are ready to be scheduled", "", now});
  } else if (is_ended_job(&host)) {
    status.phase = "Completed";
  } else {
    if (awaits_admission(group) && counts.placed == 0) obstacle = obstacle_to(group, host, now);
    status.phase = obstacle.empty() ? "Inqueue" : "Pending";
    if (counts.wait && status.running > 0) status.phase = "Unknown";
    if (!obstacle.empty() && &host == &entry)
      timer_queue_.set_no_later_than(entry.id, now + kRetryPause);
    if (counts.wait) obstacle = counts.wait->message;
  }
  set_unschedulable(obstacle, counts.wait && counts.wait->reason == "Incomplete", status, now);
  const bool is_promised = status.phase == "Inqueue" && pods.empty() && &host == &entry;
  set_group_state(entry.id,
                  GroupState{host.queue_placement ? host.queue_placement->queue : "", status.phase,
                             is_promised ? group.options->min_resources : Resources{}});
  if (status == group.status) return std::nullopt;
  return Write{dialects::SetGroupStatus{group.metadata, group.endpoint, std::move(status)},
               entry.id};
}

void VolcanoStatusController::sync_queues() {
  queues_due_ = kNever;
  std::map<std::string, std::map<std::string, int>> groups;
  for (const auto& [id, state] : groups_) ++groups[state.queue][state.phase];
  std::map<std::string, Resources> allocated;
  for (const auto& [key, entry] : cache_.workloads()) {
    const Admission* admission = entry.queue_placement ? engine_.admission(entry.id) : nullptr;
    for (size_t set = 0; admission && set < admission->pod_sets.size(); ++set) {
      const engine::QuotaForest& quotas = engine_.quotas();
      for (engine::QueueId at = quotas.find(admission->queue); at != engine::kNone;
           at = quotas.parent(at))
        allocated[quotas.queue(at).name].add(admission->pod_sets[set].usage);
    }
  }
  std::map<std::string, std::string> before = std::exchange(written_, {});
  for (const auto& [name, queue] : cache_.queue_sources().volcano().all()) {
    if (!cache_.queue_sources().volcano().is_in_scope(name)) continue;
    const std::string full_name = VolcanoQueues::forest_name(name);
    const bool is_closed = apply_commands(queue);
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
      writes_.emplace_back(dialects::volcano::SetVolcanoQueueStatus{queue.metadata, text});
  }
}

// Returns whether it is to be closed. A Command goes once the Queue shows that it was obeyed.
bool VolcanoStatusController::apply_commands(const dialects::volcano::VolcanoQueue& queue) {
  for (const auto& [key, command] : cache_.controller_objects().commands) {
    if (!settings_.volcano.controllers || !command.target.kind.starts_with("Queue") ||
        command.target.name != queue.metadata.name || !command.action.ends_with("Queue"))
      continue;
    // Anybody may make a Command in a namespace of their own, and a Queue is everybody's.
    if (command.metadata.ns != "default") continue;
    const bool closes = dialects::equals_ignoring_case(command.action, "CloseQueue");
    if (closes != queue.spec.is_closed) return closes;
    writes_.emplace_back(dialects::volcano::DeleteCommand{command.metadata});
    break;
  }
  return queue.spec.is_closed;
}

}  // namespace muster::controllers::volcano
