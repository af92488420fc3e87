#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/placement.h"
#include "service/views/rows.h"

namespace muster::views {
namespace {

using cache::WorkloadEntry;

std::string_view code_of(const Blocker& blocker) {
  using enum Blocker::Kind;
  if (blocker.kind == Incomplete) return "Incomplete";
  if (blocker.kind == Dependent) return "Dependency";
  return blocker.kind == Held ? "Held" : "Invalid";
}

std::string_view code_of(const engine::Refusal& refusal) {
  using engine::ScaleUpStatus;
  if (refusal.blocker) return code_of(*refusal.blocker);
  if (refusal.pods_to_leave) return "Preempting";
  if (!refusal.behind.empty()) return "Behind";
  if (refusal.scale_up && refusal.scale_up->kind <= ScaleUpStatus::Kind::Requested)
    return "Booting";
  if (!refusal.would_delay.empty()) return "Reservation";
  std::optional<engine::Shortfall> shortfall = refusal.shortfall;
  for (const engine::FlavorRefusal& miss : refusal.flavors) {
    if (!shortfall) shortfall = miss.shortfall;
  }
  if (!shortfall) return refusal.partial_gang ? "Nodes" : "Quota";
  return shortfall->level.empty() && shortfall->slices.empty() ? "Nodes" : "Topology";
}

void say_whose(const WorkloadEntry& entry, WorkloadRow& row) {
  if (const dialects::PodTemplate* sample = entry.sample_pod()) row.labels = sample->labels;
  if (const dialects::OwnerObject* owner = entry.owner_object()) {
    for (const auto& [key, value] : owner->labels) row.labels.set(key, value);
  }
  const std::string* user = entry.user();
  row.user = user ? *user : row.ns;
}

std::vector<const WorkloadEntry*> increments_of(const WorkloadEntry& gang,
                                                const cache::Cache& cache) {
  std::vector<const WorkloadEntry*> increments;
  if (!gang.gang_state) return increments;
  for (const WorkloadId id : gang.gang_state->children) {
    if (const WorkloadEntry* annex = cache.workload(id); annex->is_increment())
      increments.push_back(annex);
  }
  return increments;
}

// Its size is that of its quorum, and of the increments that have started.
void say_where(const std::vector<WorkloadId>& parts, const engine::Engine& engine,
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
  row.placement = status::placement_summary(std::move(nodes), engine.ledger(), engine.topology());
}

void say_why_not_larger(const std::vector<const WorkloadEntry*>& increments, engine::Engine& engine,
                        WorkloadRow& row) {
  int64_t waiting = 0;
  std::optional<engine::Refusal> refusal;
  for (const WorkloadEntry* increment : increments) {
    waiting += increment->waiting_pods;
    if (!refusal && increment->waiting_pods > 0) refusal = engine.explain(increment->id);
  }
  if (!refusal || !row.reason.empty()) return;
  row.code = code_of(*refusal);
  row.mentioned_workload = status::mentioned_workload(*refusal);
  row.reason = fmt::format("has {} more waiting; the next {}", formats::counted(waiting, "pod"),
                           status::describe(*refusal));
}

// The engine forgets work that has ended.
void add_past_size(const WorkloadEntry& entry, WorkloadRow& row) {
  AcceleratorCount gpus;
  const auto add = [&](const PodShape& shape, int count) {
    row.pods += count;
    gpus.add(shape, count);
  };
  if (entry.job) {
    add(entry.pod_shape(), entry.job->parallelism);
  } else if (entry.framework) {
    for (const dialects::Role& role : entry.framework->roles) add(*role.pods.shape, role.count());
  } else {
    for (const auto& [id, record] : entry.pods) add(record->shape(), 1);
  }
  row.gpu_thousandths = gpus.thousandths();
}

// It has what the engine can give.
std::string last_steps_of(const WorkloadEntry& entry, const dialects::KueueQueues& book) {
  const dialects::KueueWorkload* record = entry.kueue_workload;
  if (!record || !record->status.admission) return "is about to start";
  if (record->evicted()) return "was evicted, and waits for its pods to leave";
  const dialects::AdmissionCheckState* check = book.dispatch_check(*record);
  if (check && !check->message.empty()) return check->message;
  const dialects::Condition* admitted = record->status.conditions.find("Admitted");
  return admitted ? admitted->message : "is about to start";
}

void say_why(const WorkloadEntry& entry, loop::Scheduler& scheduler, Time now, WorkloadRow& row) {
  engine::Engine& engine = scheduler.engine();
  const bool waits = row.state == status::WorkloadState::Pending;
  if (const std::optional<engine::Refusal> refusal = engine.explain(row.id)) {
    row.code = code_of(*refusal);
    row.reason = status::describe(*refusal);
    row.mentioned_workload = status::mentioned_workload(*refusal);
    // An eviction's message names its preemptor.
    if (entry.kueue_workload && entry.kueue_workload->evicted() && refusal->blocker)
      row.reason = row.reason.substr(0, row.reason.find(": it was preempted"));
  } else if (waits) {
    row.code = "Starting";
    row.reason = last_steps_of(entry, scheduler.cache().queues());
  }
  if (const std::string trouble = cache::describe_pod_issue(entry, scheduler.cache().node_health());
      !trouble.empty() && row.reason.find(trouble) == std::string::npos) {
    if (row.code.empty()) row.code = "Starting";
    row.reason += (row.reason.empty() ? "" : "; ") + trouble;
  }
  if (const auto estimate = waits ? engine.estimate(row.id, now) : std::nullopt) {
    row.estimated_start = estimate->start;
    row.estimate = status::describe(*estimate, format_time);
  }
}

}  // namespace

std::optional<WorkloadRow> workload_row(const WorkloadEntry& assembly, loop::Scheduler& scheduler,
                                        Time now) {
  using State = status::WorkloadState;
  if (!assembly.is_ours) return std::nullopt;
  const engine::Engine& engine = scheduler.engine();
  const std::vector<const WorkloadEntry*> increments = increments_of(assembly, scheduler.cache());
  std::vector parts = {assembly.id};
  for (const WorkloadEntry* increment : increments) parts.push_back(increment->id);
  std::erase_if(parts, [&](WorkloadId id) { return !engine.workload(id); });
  // Increments run on when the pods of the minimum have succeeded.
  const Workload* workload = parts.empty() ? nullptr : engine.workload(parts[0]);
  const dialects::Phase phase = cache::phase_of(assembly);
  if (!workload && (phase == dialects::Phase::Pending || !assembly.metadata())) return std::nullopt;
  const dialects::KueueWorkload* record = assembly.kueue_workload;
  WorkloadRow row{assembly.key->ns, assembly.key->name, assembly.kind_name(), assembly.id};
  say_whose(assembly, row);
  row.created = assembly.metadata() ? assembly.metadata()->created : workload->created;
  if (record) row.cluster = record->status.cluster;
  if (!workload) {
    row.state = phase == dialects::Phase::Succeeded ? State::Finished : State::Failed;
    if (const Admission* admission = assembly.recorded_admission()) row.queue = admission->queue;
    row.started = assembly.run_state.last_start;
    add_past_size(assembly, row);
    return row;
  }
  if (workload->queue_binding) row.queue = workload->queue_binding->queue;
  row.priority = workload->priority;
  const Time since = engine.start_of(parts[0]).first;
  const bool cannot_start =
      cache::is_gang(assembly) && std::ranges::any_of(assembly.pods, [](const auto& entry) {
        const dialects::Pod& pod = entry.second->pod;
        return pod.live() && pod.cannot_start();
      });
  if (since != kNever && !cannot_start && (!record || (record->admitted() && !record->evicted()))) {
    row.state = State::Running;
    row.started = since;
    if (const Time end = engine.end_of(parts[0]); end > now) row.expected_end = end;
  }
  say_where(parts, engine, row);
  if (parts[0] == assembly.id) say_why(assembly, scheduler, now, row);
  say_why_not_larger(increments, scheduler.engine(), row);
  return row;
}

}  // namespace muster::views
