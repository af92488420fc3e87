#include "sim/report/report_recorder.h"

#include <algorithm>

#include "dialects/multikueue/dispatch_source.h"
#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/timing.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/nodes.h"
#include "scheduler/status/placement.h"

namespace muster::sim {
namespace {

using cache::PodRecord;
using cache::WorkloadEntry;
using cache::WorkloadKey;
using dialects::Phase;
using State = status::WorkloadState;

bool runs_together(const WorkloadEntry& entry) {
  return is_gang(entry) && !(entry.job && entry.job->has_independent_pods());
}

// The pods of other owners may come and go by that owner's will, and then leave no gap in a gang.
bool counts_every_loss(const WorkloadEntry& entry) {
  if (!entry.gang_state) return true;
  if (!entry.is_application() || entry.pods.empty()) return false;
  const CopyOnWrite<dialects::OwnerReference>& owner = entry.first_pod().owner;
  return owner && owner->kind == dialects::kJobOwner;
}

bool is_delayed(const PodRecord* member) { return static_cast<bool>(member->pod.start_delay); }

// Empty for a group, which lasts as long as its pods.
std::string uid_of(const WorkloadEntry& entry) {
  return entry.is_group() ? "" : entry.metadata()->uid;
}

std::string kind_of(const WorkloadEntry& entry) {
  return entry.job && entry.job->owner && !entry.job->has_parent() ? "CronJob" : entry.kind_name();
}

// Whether it is shown in the row of its parent.
bool shares_row(const WorkloadEntry& entry) {
  return entry.is_single_pod_child() || entry.is_increment();
}

std::string pod_set_of(const PodRecord& extra) {
  const cache::ChildWorkload& child_workload = *extra.entry->as_child;
  std::string name =
      child_workload.pod_set.empty() ? std::string(cache::kOnlyPodSet) : child_workload.pod_set;
  child_workload.increment->root.for_each_pod_set([&](const Group& pod_set) {
    if (std::ranges::count(pod_set.members, extra.id, &Member::pod) > 0) name = pod_set.name;
  });
  return name;
}

// Whether all that it has is gangs, each of which has a row of its own.
bool is_divided(const WorkloadEntry& entry, const cache::Cache& cache) {
  if (!entry.gang_state || entry.gang_state->has_gang) return false;
  if (entry.framework && entry.framework->gang == dialects::GangMode::PerReplica) return true;
  if (entry.gang_state->children.empty()) return false;
  return !shares_row(*cache.workload(*entry.gang_state->children.begin()));
}

// A group whose pods all have one owner goes by that.
void name_after_owner(const WorkloadEntry& group, const cache::Cache& cache,
                      Report::Workload& row) {
  const std::vector<const PodRecord*> pods = cache.pods_under(*group.key);
  const std::optional<dialects::OwnerReference> first =
      pods.empty() ? std::nullopt : pods[0]->pod.controller();
  const auto has_it = [&](const PodRecord* record) { return record->pod.controller() == first; };
  if (!first || !pods[0]->pod.spec.common->queue_annotations || !std::ranges::all_of(pods, has_it))
    return;
  const WorkloadEntry* owner = cache.workload(WorkloadKey::of(row.ns, first->name, first->kind));
  if (!owner || !owner->is_part) return;
  row.name = first->name;
  row.kind = kind_of(*owner);
}

std::optional<State> ending_of(const WorkloadEntry& entry) {
  const Phase phase = cache::phase_of(entry);
  if (phase == Phase::Succeeded) return State::Finished;
  return phase == Phase::Failed || deactivation_of(entry) ? std::optional(State::Failed)
                                                          : std::nullopt;
}

void name_pod_sets(const Group& group, std::map<int, Report::Pod>& pods) {
  for (const Member& member : group.members) {
    if (const auto pod = pods.find(member.rank); pod != pods.end())
      pod->second.pod_set = group.name;
  }
  for (const Group& child : group.children) name_pod_sets(child, pods);
}

}  // namespace

void ReportRecorder::on_changes(const cache::CacheChanges& changes) {
  for (const WorkloadId id : changes.touched) on_changes(id);
}

void ReportRecorder::on_changes(WorkloadId id) {
  const WorkloadEntry* entry = scheduler_.cache().workload(id);
  const auto known = by_id_.find(id);
  Record* record = known == by_id_.end() ? nullptr : &records_[known->second];
  // What turns out to be a part of something is shown in that row.
  if (entry && entry->is_increment()) add_increment(*entry);
  if (entry && (shares_row(*entry) || entry->is_part || is_divided(*entry, scheduler_.cache()))) {
    if (record) by_id_.erase(std::exchange(record->id, WorkloadId::None));
    return;
  }
  const bool has_owner = entry && !entry->is_group() && entry->owner_object();
  const bool has_pods = entry && entry->pods.size() + entry->child_pods.size() > 0;
  // The pods of a deleted owner linger, and those of a dump may never have had one.
  const bool lost_its_owner = record && record->has_owner && !has_owner;
  if ((has_owner || has_pods) && !lost_its_owner) {
    if (entry->is_ours) update(*entry);
  } else if (record && !record->row.finished) {
    if (!record->has_owner && record->row.kind != "Job" && has_lost_pods(*record))
      note_loss(*record, true);
    end(*record, State::Failed, record->last_words.empty() ? "was deleted" : record->last_words);
  }
}

// A gang that runs on is not gone through again for the pods that join it.
void ReportRecorder::add_increment(const WorkloadEntry& increment) {
  const auto known = by_id_.find(increment.as_child->parent);
  if (known != by_id_.end() && increment.waiting_pods == std::ssize(increment.pods)) return;
  if (known == by_id_.end() || records_[known->second].row.state != State::Running)
    return on_changes(increment.as_child->parent);
  Record& record = records_[known->second];
  for (const auto& [id, pod] : increment.pods) {
    if (!pod->running() || record.extras.contains(id)) continue;
    add_extra(record, *pod);
    begin_runs(record, {pod}, false);
    add_holdings(record, *pod);
    note_use(record, record.held);
    if (record.ends != kNever && record.ends > cluster_.now())
      kubelets_.set_end(pod->pod.metadata.key(),
                        record.run_progress.is_halted() ? kNever : record.ends);
  }
}

void ReportRecorder::on_write(const controllers::Write& write) {
  if (const auto* failure = std::get_if<dialects::FailPod>(&write.any_write))
    records_[by_id_.at(write.workload)].last_words = failure->message;
  const auto* evict = std::get_if<dialects::Evict>(&write.any_write);
  if (!evict || evict->uses_eviction_api) return;
  const WorkloadEntry& victim = *scheduler_.cache().workload(write.workload);
  Record& record = records_[by_id_.at(shares_row(victim) ? victim.as_child->parent : victim.id)];
  record.was_evicted |= shares_row(victim);
  if (evict->deletes && !shares_row(victim)) record.last_words = evict->message;
}

void ReportRecorder::update(const WorkloadEntry& entry) {
  const std::optional<State> ending = ending_of(entry);
  Record& record = record_of(entry, ending.has_value());
  if (record.row.finished) return;

  const bool has_lost_all = (entry.is_group() || entry.gang_state) && !entry.has_live_pods();
  const bool lost = has_lost_pods(record) && !(ending && record.has_owner) &&
                    (ending || has_lost_all || counts_every_loss(entry) || !is_whole(entry));
  if (std::exchange(record.was_evicted, false) || lost) note_loss(record, lost);
  for (const PodId pod : record.running) {
    const PodRecord* member = scheduler_.cache().pod(pod);
    if (!member || !member->running()) record.run_progress.forget(pod);
  }
  record.checkpoints = cache::checkpoints_of(entry);
  const Pods extras = extras_of(entry);
  remember(record, entry, extras);
  if (entry.is_dispatched) follow_dispatch(record, entry);
  if (const dialects::Condition* cause = deactivation_of(entry))
    return end(record, State::Failed, cause->message);
  if (const auto* job = entry.volcano_job()) record.last_words = job->status.message;
  if (entry.job && entry.job->ended()) record.last_words = entry.job->failure;
  if (const dialects::Job* job =
          ending && entry.group ? scheduler_.cache().job_of(entry.first_pod()) : nullptr)
    record.last_words = job->failure;
  if (ending) return end(record, *ending, ending == State::Failed ? record.last_words : "");
  if (!entry.is_dispatched) follow(record, entry, extras, lost);
}

// Its pods, and when they start, are in the history of its worker.
void ReportRecorder::follow_dispatch(Record& record, const WorkloadEntry& entry) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  Report::Workload& row = record.row;
  row.queue = entry.queue;
  const bool runs = workload && workload->admitted() && !workload->evicted();
  if (std::exchange(row.state, runs ? State::Running : State::Pending) == State::Running && !runs)
    record_event("Evicted", record);
  const std::string cluster = workload ? workload->status.cluster : "";
  if (std::exchange(row.cluster, cluster) != cluster && !cluster.empty())
    record_event(
        {.type = "Dispatched", .workload = entry.key->namespaced_name(), .cluster = cluster});
}

// Of one that has not ended.
void ReportRecorder::follow(Record& record, const WorkloadEntry& entry, const Pods& extras,
                            bool lost) {
  Pods running;
  for (const auto& [pod, member] : entry.pods) {
    if (member->running()) running.push_back(member);
  }
  std::ranges::copy(extras, std::back_inserter(running));
  const bool is_one = runs_together(entry);
  const bool runs = !std::ranges::all_of(running, is_delayed) &&
                    (!is_one || (is_whole(entry) && std::ranges::none_of(running, is_delayed)));
  record.held = {};
  for (const PodRecord* member : running) add_holdings(record, *member);
  if (runs || !record.row.usage.empty()) note_use(record, record.held);
  record.row.queue = entry.queue;
  begin_runs(record, is_one ? extras : running, !is_one);
  if (runs && (record.row.state != State::Running || (lost && is_one))) {
    start(record, entry, running);
  } else if (!runs) {
    record.row.state = State::Pending;
    for (const PodRecord* member : running) kubelets_.set_end(member->pod.metadata.key(), kNever);
  } else if (entry.gang_state && record.ends != kNever && record.ends > cluster_.now()) {
    // Those that joined it later end with it.
    for (const PodRecord* member : running)
      kubelets_.set_end(member->pod.metadata.key(), record.ends);
  }
  if (runs && is_one) follow_halts(record, running);
}

void ReportRecorder::follow_halts(Record& record, const Pods& running) {
  const bool is_halted = std::ranges::any_of(running, [](const PodRecord* member) {
    return !member->pod.ready && !shares_row(*member->entry);
  });
  if (is_halted) {
    if (!record.run_progress.is_halted()) record.run_progress.halt(cluster_.now());
  } else if (record.run_progress.is_halted()) {
    const Duration pause = record.run_progress.resume(cluster_.now());
    if (record.ends != kNever) record.ends += pause;
  } else {
    return;
  }
  for (const PodRecord* member : running)
    kubelets_.set_end(member->pod.metadata.key(), is_halted ? kNever : record.ends);
}

void ReportRecorder::add_useful_time(Record& record, Time now) {
  if (now <= record.first_start) return;
  record.row.useful_fraction = std::chrono::duration<double>(record.run_progress.useful_time(now)) /
                               (now - record.first_start);
}

// A workload that is made again under its name starts afresh, in the row of the one before.
ReportRecorder::Record& ReportRecorder::record_of(const WorkloadEntry& assembly, bool ended) {
  const WorkloadKey& workload_key = *assembly.key;
  const auto [entry, added] = by_identity_.try_emplace(workload_key, records_.size());
  if (added) records_.emplace_back();
  Record& record = records_[entry->second];
  const std::string uid = uid_of(assembly);
  if (record.id != assembly.id || record.uid != uid || (record.row.finished && !ended)) {
    const bool resumes = uid.empty() && record.row.state == State::Failed;
    RunProgress run_progress = resumes ? std::move(record.run_progress) : RunProgress();
    by_id_.erase(record.id);
    by_id_[assembly.id] = entry->second;
    record = {{.ns = workload_key.ns,
               .name = workload_key.name,
               .kind = kind_of(assembly),
               .submitted = resumes ? record.row.submitted : cluster_.now() - start_,
               .evictions = resumes ? record.row.evictions : 0,
               .usage = resumes ? record.row.usage : std::vector<Report::Usage>()},
              assembly.id,
              uid};
    record.run_progress = std::move(run_progress);
    record.row.lost_gpu_hours = record.run_progress.lost_gpu_hours();
    if (const dialects::OwnerObject* work = assembly.owner_object();
        work && work->dispatch_source) {
      record.row.uid = uid;
      record.row.original_uid = work->dispatch_source->original;
    }
    if (assembly.is_group() && !assembly.as_child)
      name_after_owner(assembly, scheduler_.cache(), record.row);
    record.has_owner = !assembly.is_group() && assembly.owner_object() &&
                       assembly.key->kind != WorkloadKey::Kind::Pod;
  }
  return record;
}

bool ReportRecorder::is_lost(PodId pod) const {
  const PodRecord* member = scheduler_.cache().pod(pod);
  return !member || (!member->pod.live() && member->pod.phase != Phase::Succeeded);
}

bool ReportRecorder::has_lost_pods(const Record& record) const {
  return std::ranges::any_of(record.running, [&](PodId pod) { return is_lost(pod); });
}

void ReportRecorder::note_loss(Record& record, bool of_gang) {
  record_event("Evicted", record);
  if (of_gang) record.run_progress.lose(PodId::None, record.checkpoints, cluster_.now());
  record.is_interrupted |= of_gang;
  const auto lose = [&](PodId pod) {
    if (is_lost(pod)) record.run_progress.lose(pod, record.checkpoints, cluster_.now());
  };
  std::ranges::for_each(record.running, lose);
  std::ranges::for_each(record.extras, lose);
  record.row.lost_gpu_hours = record.run_progress.lost_gpu_hours();
}

// Of pods that each run by themselves. Those that add to a gang end with it, whatever they saved.
void ReportRecorder::begin_runs(Record& record, const Pods& pods, bool resumes) {
  for (const PodRecord* member : pods) {
    if (record.run_progress.has(member->id)) continue;
    const Duration saved = record.run_progress.begin(
        member->id, scheduler_.cache().accelerators_of(*member), cluster_.now());
    const std::optional<Duration> runs_for = cluster_.runs_for(member->pod.metadata.uid);
    if (resumes && runs_for && saved > Duration::zero())
      kubelets_.set_end(member->pod.metadata.key(),
                        cluster_.now() + std::max(Duration{}, *runs_for - saved));
  }
}

// Those that run.
ReportRecorder::Pods ReportRecorder::extras_of(const WorkloadEntry& entry) const {
  Pods extras;
  if (!entry.gang_state) return extras;
  for (const WorkloadId id : entry.gang_state->children) {
    const WorkloadEntry& annex = *scheduler_.cache().workload(id);
    for (const auto& [pod, member] : annex.pods) {
      if (shares_row(annex) && member->running()) extras.push_back(member);
    }
  }
  return extras;
}

void ReportRecorder::remember(Record& record, const WorkloadEntry& assembly, const Pods& extras) {
  record.running.clear();
  record.extras.clear();
  if (assembly.gang_state && (assembly.has_live_pods() || !extras.empty())) {
    std::erase_if(record.last, [&](const auto& entry) {
      const PodRecord* member = scheduler_.cache().pod(record.row.ns + '/' + entry.second.name);
      return !member || member->pod.phase != Phase::Succeeded;
    });
  }
  for (const auto& [id, member] : assembly.pods) {
    const dialects::Pod& pod = member->pod;
    // The pods of a group that makes no sense have no ranks.
    const int rank =
        member->first_rank + member->rank.value_or(static_cast<int>(record.running.size()));
    const Report::Pod row{pod.metadata.name, std::string(cache::kOnlyPodSet), rank, pod.spec.node,
                          scheduler_.cache().devices_of(*member)};
    if (member->running()) {
      record.running.push_back(id);
      // The gang's own run covers a pod that has joined its quorum.
      if (assembly.gang_state && runs_together(assembly)) record.run_progress.forget(id);
      record.last.insert_or_assign(rank, row);
    } else if (pod.bound() && pod.phase == Phase::Succeeded && !member->is_of_past_run &&
               (member->rank || !assembly.gang_state)) {
      record.last.try_emplace(rank, row);
    }
  }
  if (const Workload* workload = scheduler_.engine().workload(assembly.id)) {
    name_pod_sets(workload->root, record.last);
  }
  for (const bool has_rank : {true, false}) {
    for (const PodRecord* extra : extras) {
      if (extra->rank.has_value() == has_rank) add_extra(record, *extra);
    }
  }
}

void ReportRecorder::add_extra(Record& record, const PodRecord& extra) {
  record.extras.insert(extra.id);
  int rank = extra.first_rank + extra.rank.value_or(0);
  if (!extra.entry->is_increment() || !extra.rank || record.last.contains(rank))
    rank = record.last.empty() ? 0 : record.last.rbegin()->first + 1;
  record.last[rank] = {extra.pod.metadata.name, pod_set_of(extra), rank, extra.pod.spec.node,
                       scheduler_.cache().devices_of(extra)};
}

bool ReportRecorder::is_whole(const WorkloadEntry& entry) const {
  const Workload* workload = scheduler_.engine().workload(entry.id);
  if (!workload) return entry.waiting_pods == 0;
  bool has_vacancy = false;
  int late_pods = 0;
  workload->root.for_each_member([&](const Member& one) {
    has_vacancy |= one.pod == PodId::None && (!one.late || entry.job);
    late_pods +=
        static_cast<int>(one.late && one.pod != PodId::None && entry.pods.at(one.pod)->waiting());
  });
  return entry.waiting_pods == late_pods && !has_vacancy &&
         !(workload->blocker && !workload->blocker->is_final());
}

// One run time, from whichever pod states it, holds for a whole gang.
void ReportRecorder::start(Record& record, const WorkloadEntry& entry, const Pods& running) {
  record.row.state = State::Running;
  // The next of a row of steps is no new start.
  const bool goes_on = entry.gang_state && entry.gang_state->gang.is_under_way;
  if (std::exchange(record.is_interrupted, false) || !goes_on) {
    record.row.started = cluster_.now() - start_;
    record.row.start = scheduler_.engine().start_of(entry.id).second;
    record_event("Started", record);
  }
  std::vector<std::string> nodes;
  nodes.reserve(record.last.size());
  for (const auto& [rank, pod] : record.last) nodes.push_back(pod.node);
  const Ring ring(nodes, scheduler_.engine().ledger(), topology());
  record.row.ring_links = ring.links();
  if (!runs_together(entry)) return;
  if (running.size() > 1) record.first_start = std::min(record.first_start, cluster_.now());
  std::optional<Duration> runs_for = cluster_.runs_for(entry.metadata()->uid);
  double gpus = 0;
  for (const PodRecord* member : running) {
    runs_for = std::max(runs_for, cluster_.runs_for(member->pod.metadata.uid));
    if (!record.run_progress.has(member->id)) gpus += scheduler_.cache().accelerators_of(*member);
  }
  const double stretch = network_.model ? ring.stretch(*network_.model) : 1;
  const Duration saved = record.run_progress.begin(PodId::None, gpus, cluster_.now(), stretch);
  if (runs_for)
    runs_for = std::chrono::round<Duration>(std::max(Duration{}, *runs_for - saved) * stretch);
  record.ends = runs_for ? cluster_.now() + *runs_for : kNever;
  for (const PodRecord* member : running)
    kubelets_.set_end(member->pod.metadata.key(), record.ends);
}

void ReportRecorder::end(Record& record, State state, std::string reason) {
  record.row.state = state;
  record.row.finished = cluster_.now() - start_;
  record.row.reason = std::move(reason);
  record_event(status::name_of(state), record);
  add_useful_time(record, cluster_.now());
  if (!record.row.usage.empty()) note_use(record, {});
  ++ended_;
}

void ReportRecorder::add_holdings(Record& record, const PodRecord& pod) const {
  record.held.gpus += scheduler_.cache().accelerators_of(pod);
  record.held.cpu += pod.shape().requests[kCpu];
}

void ReportRecorder::note_use(Record& record, const Holdings& held) {
  std::vector<Report::Usage>& usages = record.row.usage;
  const Report::Usage usage{cluster_.now() - start_, held.gpus, held.cpu};
  if (usages.empty() || usages.back().gpus != usage.gpus || usages.back().cpu != usage.cpu)
    usages.push_back(usage);
}

const Topology& ReportRecorder::topology() const {
  return network_.topology ? *network_.topology : scheduler_.engine().topology();
}

void ReportRecorder::record_event(std::string_view event, Record& record) {
  record.row.evictions += event == "Evicted" ? 1 : 0;
  record_event({.type = event, .workload = record.row.ns + '/' + record.row.name});
}

void ReportRecorder::record_event(Report::Event event) {
  event.time = cluster_.now() - start_;
  events_.push_back(std::move(event));
}

std::string ReportRecorder::reason_to_wait(const WorkloadEntry& entry) {
  if (const std::optional<engine::Refusal> refusal = scheduler_.engine().explain(entry.id)) {
    return status::describe(*refusal);
  }
  if (std::string trouble = describe_pod_issue(entry, scheduler_.cache().node_health());
      !trouble.empty())
    return trouble;
  if (entry.is_dispatched && entry.kueue_workload) {
    const dialects::AdmissionCheckState* check =
        scheduler_.cache().queues().dispatch_check(*entry.kueue_workload);
    return check ? check->message : "";
  }
  for (const auto& [pod, member] : entry.pods) {
    if (member->waiting() && member->blocker) {
      return "pod " + member->pod.metadata.name + ": " + member->blocker->message;
    }
    if (member->waiting() && scheduler_.engine().is_placed(pod))
      return "has its nodes, and waits for its devices or volumes to be ready";
  }
  if (!entry.gang_state) return {};
  for (const WorkloadId id : entry.gang_state->children) {
    const WorkloadEntry& annex = *scheduler_.cache().workload(id);
    if (shares_row(annex) && annex.waiting_pods > 0)
      return (annex.is_single_pod_child() ? "pod " : "") + annex.key->name + ": " +
             reason_to_wait(annex);
    if (std::string trouble = describe_pod_issue(annex, scheduler_.cache().node_health());
        !trouble.empty())
      return trouble;
  }
  return {};
}

void ReportRecorder::add_estimate(Record& record) {
  const WorkloadEntry& entry = *scheduler_.cache().workload(record.id);
  if (entry.is_dispatched && entry.recorded_admission()) return;
  const bool goes_by_pod =
      entry.gang_state && !entry.gang_state->has_gang && !entry.gang_state->children.empty();
  const engine::StartEstimate estimate =
      scheduler_.engine()
          .estimate(goes_by_pod ? *entry.gang_state->children.begin() : record.id, cluster_.now())
          .value_or(engine::StartEstimate{});
  if (estimate.start != kNever) record.row.estimated_start = estimate.start - start_;
  record.row.estimate =
      status::describe(estimate, [&](Time time) { return format_duration(time - start_); });
}

Report ReportRecorder::finish(Time end) {
  Report report{.time = end - start_,
                .events = std::move(events_),
                .is_modelled = network_.model.has_value()};
  for (Record& record : records_) {
    Report::Workload& row = record.row;
    if (record.id == WorkloadId::None) continue;
    std::vector<std::string> nodes;
    for (auto& [rank, pod] : record.last) {
      const PodRecord* member = scheduler_.cache().pod(row.ns + '/' + pod.name);
      if (!row.finished && !(member && member->running())) continue;
      nodes.push_back(pod.node);
      row.pods.push_back(std::move(pod));
    }
    row.placement =
        status::placement_summary(std::move(nodes), scheduler_.engine().ledger(), topology());
    if (!row.finished) add_useful_time(record, end);
    if (!row.finished) row.reason = reason_to_wait(*scheduler_.cache().workload(record.id));
    if (row.state == State::Pending && row.reason.empty())
      row.reason = "is not whole, and has no pod to place";
    if (row.state == State::Pending) add_estimate(record);
    report.workloads.push_back(std::move(row));
  }
  status::add_nodes(report, scheduler_.engine().ledger(), topology());
  return report;
}

}  // namespace muster::sim
