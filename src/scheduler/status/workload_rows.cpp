#include "scheduler/status/workload_rows.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/placement.h"
#include "scheduler/status/wait_status.h"

namespace muster::status {
namespace {

using cache::WorkloadEntry;

WorkloadRow identify(const WorkloadEntry& entry) {
  WorkloadRow row{{entry.key->ns, entry.key->name, entry.kind_name()}, entry.id};
  if (const dialects::PodTemplate* sample = entry.sample_pod()) row.labels = sample->labels;
  if (const dialects::OwnerObject* owner = entry.owner_object()) {
    for (const auto& [key, value] : owner->labels) row.labels.set(key, value);
  }
  const std::string* user = entry.user();
  row.user = user ? *user : row.ns;
  if (entry.kueue_workload) row.cluster = entry.kueue_workload->status.cluster;
  return row;
}

// The engine forgets a workload that has ended, so this row comes from the cache alone.
std::optional<WorkloadRow> ended_row(const WorkloadEntry& entry) {
  const dialects::Phase phase = cache::phase_of(entry);
  if (phase == dialects::Phase::Pending || !entry.metadata()) return std::nullopt;
  WorkloadRow row = identify(entry);
  row.state = phase == dialects::Phase::Succeeded ? WorkloadState::Finished : WorkloadState::Failed;
  if (const Admission* admission = entry.recorded_admission()) row.queue = admission->queue;
  row.created = entry.metadata()->created;
  row.started = entry.run_state.last_start;
  AcceleratorCount gpus;
  for (const auto& [shape, count] : entry.owner->declared_pods(entry)) {
    row.pods += count;
    gpus.add(*shape, count);
  }
  row.gpu_thousandths = gpus.thousandths();
  return row;
}

std::vector<const WorkloadEntry*> increments_of(const WorkloadEntry& gang,
                                                const cache::CacheView& cache) {
  std::vector<const WorkloadEntry*> increments;
  if (!gang.gang_state) return increments;
  for (const WorkloadId id : gang.gang_state->children) {
    if (const WorkloadEntry* child = cache.workload(id); child->is_increment())
      increments.push_back(child);
  }
  return increments;
}

// Having nodes is not enough: its Workload must be admitted, and a gang's containers must start.
bool may_be_running(const WorkloadEntry& entry) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  if (workload && (!workload->admitted() || workload->evicted())) return false;
  return !cache::is_gang(entry) || std::ranges::none_of(entry.pods, [](const auto& id_and_record) {
    const dialects::Pod& pod = id_and_record.second->pod;
    return pod.live() && pod.cannot_start();
  });
}

// Counts the first part, and the other parts that have started.
void set_size_and_placement(std::span<const WorkloadId> parts, const engine::Engine& engine,
                            WorkloadRow& row) {
  std::vector<std::string> nodes;
  AcceleratorCount gpus;
  for (const WorkloadId id : parts) {
    if (id != parts[0] && engine.start_of(id).first == kNever) continue;
    engine.workload(id)->root.for_each_member([&](const Member& member) {
      ++row.pods;
      gpus.add(*member.profile->shape);
      if (const Node* node = engine.node_of(id, member)) nodes.push_back(node->name);
    });
  }
  row.gpu_thousandths = gpus.thousandths();
  row.placement = placement_summary(std::move(nodes), engine.ledger(), engine.topology());
}

void set_wait_status(std::optional<WaitStatus> wait, WorkloadRow& row) {
  if (!wait) return;
  row.pending_reason = wait->reason;
  row.reason = std::move(wait->message);
  row.mentioned_workloads = std::move(wait->mentioned_workloads);
}

void explain_wait(const WorkloadEntry& entry, engine::Engine& engine, const cache::CacheView& cache,
                  Time now, WorkloadRow& row) {
  if (row.state == WorkloadState::Running) {
    // The pods of a dispatched workload are in its worker cluster, where this one cannot see them.
    if (!entry.is_dispatched) set_wait_status(wait_status(entry, engine, cache), row);
    return;
  }
  set_wait_status(
      wait_status(entry, engine, cache).value_or(WaitStatus{.message = "is about to start"}), row);
  if (const std::optional<engine::StartEstimate> estimate = engine.estimate(entry.id, now)) {
    row.estimated_start = estimate->start;
    row.estimate = status::describe(*estimate, format_time);
  }
}

// Why an elastic gang does not grow: the refusal of its first waiting increment.
std::optional<WaitStatus> growth_status(std::span<const WorkloadEntry* const> increments,
                                        engine::Engine& engine) {
  int64_t waiting_pods = 0;
  std::optional<engine::Refusal> refusal;
  for (const WorkloadEntry* increment : increments) {
    waiting_pods += increment->waiting_pods;
    if (!refusal && increment->waiting_pods > 0) refusal = engine.explain(increment->id);
  }
  if (!refusal) return std::nullopt;
  WaitStatus wait = wait_status(*refusal);
  wait.message = fmt::format("has {} more waiting; the next {}",
                             formats::counted(waiting_pods, "pod"), wait.message);
  return wait;
}

bool is_listed_before(const WorkloadRow& left, const WorkloadRow& right) {
  // Finished and failed workloads are listed together.
  const auto section = [](const WorkloadRow& row) {
    return std::min(row.state, WorkloadState::Finished);
  };
  if (section(left) != section(right)) return section(left) < section(right);
  if (left.state != WorkloadState::Pending)
    return std::tie(right.created, left.ns, left.name) <
           std::tie(left.created, right.ns, right.name);
  return std::tie(left.queue, right.priority, left.created, left.ns, left.name) <
         std::tie(right.queue, left.priority, right.created, right.ns, right.name);
}

}  // namespace

std::optional<WorkloadRow> workload_row(const WorkloadEntry& entry, engine::Engine& engine,
                                        const cache::CacheView& cache, Time now) {
  if (!entry.is_ours) return std::nullopt;
  const std::vector<const WorkloadEntry*> increments = increments_of(entry, cache);
  // Increments run on after the gang's minimum has succeeded, so the first part may be one of them.
  std::vector parts = {entry.id};
  for (const WorkloadEntry* increment : increments) parts.push_back(increment->id);
  std::erase_if(parts, [&](WorkloadId id) { return !engine.workload(id); });
  if (parts.empty()) return ended_row(entry);

  const Workload& workload = *engine.workload(parts[0]);
  WorkloadRow row = identify(entry);
  row.created = entry.metadata() ? entry.metadata()->created : workload.created;
  if (workload.queue_binding) row.queue = workload.queue_binding->queue;
  row.priority = workload.priority;
  if (const Time start = engine.start_of(parts[0]).first;
      start != kNever && may_be_running(entry)) {
    row.state = WorkloadState::Running;
    row.started = start;
    if (const Time end = engine.end_of(parts[0]); end > now) row.expected_end = end;
  }
  set_size_and_placement(parts, engine, row);
  if (parts[0] == entry.id) explain_wait(entry, engine, cache, now, row);
  if (!row.pending_reason) set_wait_status(growth_status(increments, engine), row);
  return row;
}

void sort_workload_rows(std::vector<WorkloadRow>& rows) {
  std::ranges::sort(rows, is_listed_before);
  std::map<std::string_view, int> queue_lengths;
  for (WorkloadRow& row : rows) {
    if (row.state != WorkloadState::Pending) continue;
    if (!row.pending_reason || names_of(*row.pending_reason).has_position)
      row.position = ++queue_lengths[row.queue];
  }
}

}  // namespace muster::status
