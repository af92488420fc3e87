#include "sim/report/report_recorder.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "dialects/multikueue/dispatch_source.h"
#include "scheduler/cache/timing.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/placement.h"
#include "sim/report/row_rules.h"

namespace muster::sim {
namespace {

using status::WorkloadState;

bool has_start_delay(const cache::PodRecord* record) {
  return static_cast<bool>(record->pod.start_delay);
}

// A gang stands still while one of its own pods is not ready. It does not wait for extra pods.
bool halts_gang(const cache::PodRecord* record) {
  return !record->pod.ready && !shares_parent_row(*record->entry);
}

Report::Event event_about(const Report::Workload& row, std::string_view type) {
  return {.type = type, .workload = row.ns + '/' + row.name};
}

}  // namespace

ReportRecorder::ReportRecorder(loop::Scheduler& scheduler, const FakeApiServer& server,
                               FakeKubelets& kubelets, Network network)
    : engine_(scheduler.engine()),
      cache_(scheduler.cache()),
      server_(server),
      kubelets_(kubelets),
      network_(std::move(network)),
      start_(server.now()) {}

void ReportRecorder::on_changes(const cache::CacheChanges& changes) {
  for (const WorkloadId id : changes.touched) on_workload_changed(id);
}

void ReportRecorder::on_write(const controllers::Write& write) {
  if (const auto* failure = std::get_if<dialects::FailPod>(&write.action))
    histories_[by_id_.at(write.workload)].failure = failure->message;
  const auto* evict = std::get_if<dialects::Evict>(&write.action);
  if (!evict || evict->uses_eviction_api) return;
  const cache::WorkloadEntry& victim = *cache_.workload(write.workload);
  if (shares_parent_row(victim)) {
    histories_[by_id_.at(victim.as_child->parent)].has_evicted_child = true;
  } else if (evict->deletes) {
    histories_[by_id_.at(victim.id)].failure = evict->message;
  }
}

void ReportRecorder::record_event(Report::Event event) {
  event.time = elapsed();
  events_.push_back(std::move(event));
}

Report ReportRecorder::finish(Time end) {
  const std::span levels = status::levels_above_nodes(topology());
  Report report{.time = end - start_,
                .events = std::move(events_),
                .levels = {levels.begin(), levels.end()},
                .nodes = status::node_summaries(engine_.ledger(), topology()),
                .is_modelled = network_.model.has_value()};
  for (RowHistory& history : histories_) {
    if (history.id != WorkloadId::None) report.workloads.push_back(finish_row(history, end));
  }
  return report;
}

void ReportRecorder::on_workload_changed(WorkloadId id) {
  const cache::WorkloadEntry* entry = cache_.workload(id);
  if (entry && entry->is_increment()) on_increment_changed(*entry);
  const auto known = by_id_.find(id);
  RowHistory* history = known == by_id_.end() ? nullptr : &histories_[known->second];
  if (entry && !has_own_row(*entry, cache_)) {
    if (history) by_id_.erase(std::exchange(history->id, WorkloadId::None));
    return;
  }
  const bool has_owner = entry && !entry->is_group() && entry->owner_object();
  const bool has_pods = entry && entry->pods.size() + entry->child_pods.size() > 0;
  // The pods of a deleted owner linger, while the pods of a cluster dump may never have had one.
  const bool has_lost_owner = history && history->has_owner && !has_owner;
  if ((has_owner || has_pods) && !has_lost_owner) {
    if (entry->is_ours) update(*entry);
  } else if (history && !history->row.finished) {
    if (!history->has_owner && history->row.kind != "Job" && history->pods.has_lost_own_pod(cache_))
      record_loss(*history, /*of_gang=*/true);
    record_end(*history, WorkloadState::Failed,
               history->failure.empty() ? "was deleted" : history->failure);
  }
}

// Pods that join a running gang are added one by one, so that growth does not cost a pass over the
// whole gang.
void ReportRecorder::on_increment_changed(const cache::WorkloadEntry& increment) {
  const auto known = by_id_.find(increment.as_child->parent);
  if (known != by_id_.end() && increment.waiting_pods == std::ssize(increment.pods)) return;
  if (known == by_id_.end() || histories_[known->second].row.state != WorkloadState::Running)
    return on_workload_changed(increment.as_child->parent);
  RowHistory& history = histories_[known->second];
  for (const auto& [id, record] : increment.pods) {
    if (!record->running() || history.pods.has_child_pod(id)) continue;
    history.pods.add_child_pod(*record, cache_);
    history.clock.join_gang(*record);
    add_usage(history, *record);
    record_usage(history);
  }
}

// A workload that is created again under the same name takes over its predecessor's row.
ReportRecorder::RowHistory& ReportRecorder::history_of(const cache::WorkloadEntry& entry,
                                                       bool has_ended) {
  const auto [known, added] = by_key_.try_emplace(*entry.key, histories_.size());
  if (added) histories_.push_back({RunClock(server_, kubelets_, cache_)});
  RowHistory& history = histories_[known->second];
  std::string uid = entry.is_group() ? "" : entry.metadata()->uid;
  if (history.id != entry.id || history.uid != uid || (history.row.finished && !has_ended)) {
    by_id_.erase(history.id);
    by_id_[entry.id] = known->second;
    begin_history(history, entry, std::move(uid));
  }
  return history;
}

void ReportRecorder::begin_history(RowHistory& history, const cache::WorkloadEntry& entry,
                                   std::string uid) {
  // A failed group that gets pods again is the same work, and keeps its past.
  const bool resumes = uid.empty() && history.row.state == WorkloadState::Failed;
  Report::Workload row{row_identity(entry, cache_)};
  row.submitted = resumes ? history.row.submitted : elapsed();
  if (resumes) {
    row.evictions = history.row.evictions;
    row.usage = std::move(history.row.usage);
  }
  const dialects::OwnerObject* owner = entry.owner_object();
  if (owner && owner->dispatch_source) {
    row.uid = uid;
    row.original_uid = owner->dispatch_source->original;
  }
  history.clock.reset(resumes);
  history = {
      .clock = std::move(history.clock),
      .row = std::move(row),
      .id = entry.id,
      .uid = std::move(uid),
      .has_owner = owner && !entry.is_group() && entry.key->kind != cache::WorkloadKey::Kind::Pod};
}

void ReportRecorder::update(const cache::WorkloadEntry& entry) {
  const std::optional<WorkloadState> ending = final_state(entry);
  RowHistory& history = history_of(entry, ending.has_value());
  if (history.row.finished) return;

  const bool has_lost_pods = update_losses(history, entry, ending.has_value());
  history.clock.set_checkpoints(cache::checkpoints_of(entry));
  const std::vector<const cache::PodRecord*> child_pods = running_child_pods(entry, cache_);
  history.pods.update(entry, engine_.workload(entry.id), child_pods, cache_);
  // A pod that moves from an increment into the gang's minimum is covered by the gang's run.
  if (entry.gang_state && runs_as_gang(entry)) {
    for (const PodId pod : history.pods.running()) history.clock.forget_pod(pod);
  }
  if (entry.is_dispatched) update_dispatched(history, entry);

  if (const dialects::Condition* deactivation = cache::deactivation_of(entry))
    return record_end(history, WorkloadState::Failed, deactivation->message);
  if (const std::string* message = entry.owner->status_message()) history.failure = *message;
  if (!ending) {
    if (!entry.is_dispatched) update_run(history, entry, child_pods, has_lost_pods);
    return;
  }
  // A PodGroup has no status of its own to say why it failed, but the Job behind its pods has.
  const bool is_pod_group = entry.owner->as<dialects::PodGroup>() != nullptr;
  if (const dialects::Job* job = is_pod_group ? cache_.job_of(entry.first_pod()) : nullptr)
    history.failure = job->failure;
  record_end(history, *ending, ending == WorkloadState::Failed ? history.failure : "");
}

// Returns whether the workload has lost pods of its own since the last update.
bool ReportRecorder::update_losses(RowHistory& history, const cache::WorkloadEntry& entry,
                                   bool has_ended) {
  const bool has_lost_all = (entry.is_group() || entry.gang_state) && !entry.has_live_pods();
  // An owner that has ended deletes its remaining pods, which is no loss.
  const bool has_lost_pods =
      history.pods.has_lost_own_pod(cache_) && !(has_ended && history.has_owner) &&
      (has_ended || has_lost_all || counts_every_loss(entry) || !is_whole(entry, engine_));
  if (std::exchange(history.has_evicted_child, false) || has_lost_pods)
    record_loss(history, has_lost_pods);
  for (const PodId pod : history.pods.running()) {
    const cache::PodRecord* record = cache_.pod(pod);
    if (!record || !record->running()) history.clock.forget_pod(pod);
  }
  return has_lost_pods;
}

// The pods of a dispatched workload, and their start, are in the report of its worker cluster.
void ReportRecorder::update_dispatched(RowHistory& history, const cache::WorkloadEntry& entry) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  Report::Workload& row = history.row;
  row.queue = entry.queue;
  const bool runs = workload && workload->admitted() && !workload->evicted();
  if (row.state == WorkloadState::Running && !runs) record_eviction(history);
  row.state = runs ? WorkloadState::Running : WorkloadState::Pending;
  const std::string cluster = workload ? workload->status.cluster : "";
  if (std::exchange(row.cluster, cluster) != cluster && !cluster.empty()) {
    record_event(
        {.type = "Dispatched", .workload = entry.key->namespaced_name(), .cluster = cluster});
  }
}

void ReportRecorder::update_run(RowHistory& history, const cache::WorkloadEntry& entry,
                                RunClock::Pods child_pods, bool has_lost_pods) {
  std::vector<const cache::PodRecord*> running;
  for (const auto& [id, record] : entry.pods) {
    if (record->running()) running.push_back(record);
  }
  std::ranges::copy(child_pods, std::back_inserter(running));
  const bool is_gang = runs_as_gang(entry);
  // A gang runs when all its pods have started, and other work when one has.
  const bool runs =
      !std::ranges::all_of(running, has_start_delay) &&
      (!is_gang || (is_whole(entry, engine_) && std::ranges::none_of(running, has_start_delay)));

  history.row.queue = entry.queue;
  history.in_use = {};
  for (const cache::PodRecord* record : running) add_usage(history, *record);
  if (runs || !history.row.usage.empty()) record_usage(history);

  // A gang's extra pods end with the gang, whatever they had saved.
  history.clock.start_pods(is_gang ? child_pods : running, /*resume=*/!is_gang);
  if (!runs) {
    history.row.state = WorkloadState::Pending;
    history.clock.hold(running);
    return;
  }
  if (history.row.state != WorkloadState::Running || (has_lost_pods && is_gang)) {
    record_start(history, entry, running);
  } else if (entry.gang_state) {
    history.clock.end_with_gang(running);
  }
  if (is_gang) history.clock.set_halted(running, std::ranges::any_of(running, halts_gang));
}

void ReportRecorder::record_start(RowHistory& history, const cache::WorkloadEntry& entry,
                                  RunClock::Pods running) {
  Report::Workload& row = history.row;
  row.state = WorkloadState::Running;
  // The next of a sequence of steps continues the run, and is not a start.
  const bool is_next_step = entry.gang_state && entry.gang_state->gang.is_under_way;
  if (std::exchange(history.is_interrupted, false) || !is_next_step) {
    row.started = elapsed();
    row.start = engine_.start_of(entry.id).second;
    record_event(event_about(row, "Started"));
  }
  const Ring ring(history.pods.nodes(), engine_.ledger(), topology());
  row.ring_links = ring.links();
  if (runs_as_gang(entry)) {
    history.clock.start_gang(entry.metadata()->uid, running,
                             network_.model ? ring.stretch(*network_.model) : 1);
  }
}

// Unless the loss is `of_gang`, only some children were evicted, and the rest runs on.
void ReportRecorder::record_loss(RowHistory& history, bool of_gang) {
  record_eviction(history);
  if (of_gang) history.clock.lose_gang();
  history.is_interrupted |= of_gang;
  for (const PodId pod : history.pods.lost(cache_)) history.clock.lose_pod(pod);
}

void ReportRecorder::record_eviction(RowHistory& history) {
  ++history.row.evictions;
  record_event(event_about(history.row, "Evicted"));
}

void ReportRecorder::record_end(RowHistory& history, WorkloadState state, std::string reason) {
  Report::Workload& row = history.row;
  row.state = state;
  row.finished = elapsed();
  row.reason = std::move(reason);
  row.useful_fraction = history.clock.useful_fraction(server_.now());
  record_event(event_about(row, status::name_of(state)));
  history.in_use = {};
  if (!row.usage.empty()) record_usage(history);
  ++ended_;
}

void ReportRecorder::record_usage(RowHistory& history) const {
  std::vector<Report::Usage>& usage = history.row.usage;
  const Report::Usage& in_use = history.in_use;
  if (usage.empty() || usage.back().gpus != in_use.gpus || usage.back().cpu != in_use.cpu)
    usage.push_back({elapsed(), in_use.gpus, in_use.cpu});
}

void ReportRecorder::add_usage(RowHistory& history, const cache::PodRecord& pod) const {
  history.in_use.gpus += cache_.accelerators_of(pod);
  history.in_use.cpu += pod.shape().requests[kCpu];
}

Report::Workload ReportRecorder::finish_row(RowHistory& history, Time end) {
  Report::Workload row = std::move(history.row);
  row.lost_gpu_hours = history.clock.lost_gpu_hours();
  row.pods = history.pods.take_rows();
  if (!row.finished) {
    std::erase_if(row.pods, [&](const Report::Pod& pod) {
      const cache::PodRecord* record = cache_.pod(row.ns + '/' + pod.name);
      return !record || !record->running();
    });
    row.useful_fraction = history.clock.useful_fraction(end);
    row.reason = row_reason(*cache_.workload(history.id), engine_, cache_);
  }
  std::vector<std::string> nodes;
  nodes.reserve(row.pods.size());
  for (const Report::Pod& pod : row.pods) nodes.push_back(pod.node);
  row.placement = status::placement_summary(std::move(nodes), engine_.ledger(), topology());
  if (row.state != WorkloadState::Pending) return row;

  if (row.reason.empty()) row.reason = "is not whole, and has no pod to place";
  if (const auto estimate = row_estimate(*cache_.workload(history.id), engine_, server_.now())) {
    if (estimate->start != kNever) row.estimated_start = estimate->start - start_;
    row.estimate =
        status::describe(*estimate, [&](Time time) { return format_duration(time - start_); });
  }
  return row;
}

const Topology& ReportRecorder::topology() const {
  return network_.topology ? *network_.topology : engine_.topology();
}

}  // namespace muster::sim
