#include "sim/history.h"

#include <algorithm>

#include "assembly/health/troubles.h"
#include "assembly/timing.h"
#include "assembly/workloads.h"
#include "dialects/dispatch/passport.h"
#include "views/nodes.h"
#include "views/reason.h"
#include "views/whereabouts.h"

namespace muster::sim {
namespace {

using assembly::Assembly;
using assembly::Identity;
using assembly::PodRecord;
using dialects::Phase;
using State = views::Report::State;

bool runs_together(const Assembly& assembly) {
  return is_gang(assembly) && !(assembly.job && assembly.job->has_independent_pods());
}

// The pods of other owners may come and go by that owner's will, and then leave no gap in a gang.
bool counts_every_loss(const Assembly& assembly) {
  if (!assembly.casting) return true;
  if (!assembly.is_application() || assembly.pods.empty()) return false;
  const Boxed<dialects::Owner>& owner = assembly.first_pod().owner;
  return owner && owner->kind == dialects::kJobOwner;
}

bool is_delayed(const PodRecord* member) { return static_cast<bool>(member->pod.start_delay); }

// Empty for a group, which lasts as long as its pods.
std::string uid_of(const Assembly& assembly) {
  return assembly.is_group() ? "" : assembly.object()->uid;
}

std::string kind_of(const Assembly& assembly) {
  return assembly.job && assembly.job->owner && !assembly.job->managed() ? "CronJob"
                                                                         : assembly.kind_name();
}

// Whether it is shown in the row of its parent.
bool shares_row(const Assembly& assembly) {
  return assembly.is_lone_annex() || assembly.is_increment();
}

std::string pod_set_of(const PodRecord& extra) {
  const assembly::Annex& annex = *extra.assembly->annex;
  std::string name = annex.pod_set.empty() ? std::string(assembly::kOnlyPodSet) : annex.pod_set;
  annex.increment->root.for_each_pod_set([&](const Group& pod_set) {
    if (std::ranges::count(pod_set.members, extra.id, &Member::pod) > 0) name = pod_set.name;
  });
  return name;
}

// Whether all that it has is gangs, each of which has a row of its own.
bool is_divided(const Assembly& assembly, const assembly::Assembler& cache) {
  if (!assembly.casting || assembly.casting->has_gang) return false;
  if (assembly.framework && assembly.framework->gang == dialects::Gang::PerReplica) return true;
  if (assembly.casting->annexes.empty()) return false;
  return !shares_row(*cache.assembly(*assembly.casting->annexes.begin()));
}

// A group whose pods all have one owner goes by that.
void name_after_owner(const Assembly& group, const assembly::Assembler& cache,
                      views::Report::Workload& row) {
  const std::vector<const PodRecord*> pods = cache.pods_under(*group.identity);
  const std::optional<dialects::Owner> first =
      pods.empty() ? std::nullopt : pods[0]->pod.controller();
  const auto has_it = [&](const PodRecord* record) { return record->pod.controller() == first; };
  if (!first || !pods[0]->pod.spec.common->tenancy || !std::ranges::all_of(pods, has_it)) return;
  const Assembly* owner = cache.assembly(Identity::of(row.space, first->name, first->kind));
  if (!owner || !owner->is_part) return;
  row.name = first->name;
  row.kind = kind_of(*owner);
}

std::optional<State> ending_of(const Assembly& assembly) {
  const Phase phase = assembly::phase_of(assembly);
  if (phase == Phase::Succeeded) return State::Finished;
  return phase == Phase::Failed || deactivation_of(assembly) ? std::optional(State::Failed)
                                                             : std::nullopt;
}

void name_pod_sets(const Group& group, std::map<int, views::Report::Pod>& pods) {
  for (const Member& member : group.members) {
    if (const auto pod = pods.find(member.rank); pod != pods.end())
      pod->second.pod_set = group.name;
  }
  for (const Group& child : group.children) name_pod_sets(child, pods);
}

}  // namespace

void History::observe(const assembly::Changes& changes) {
  for (const WorkloadId id : changes.touched) observe(id);
}

void History::observe(WorkloadId id) {
  const Assembly* assembly = scheduler_.cache().assembly(id);
  const auto known = by_id_.find(id);
  Record* record = known == by_id_.end() ? nullptr : &records_[known->second];
  // What turns out to be a part of something is shown in that row.
  if (assembly && assembly->is_increment()) add_increment(*assembly);
  if (assembly &&
      (shares_row(*assembly) || assembly->is_part || is_divided(*assembly, scheduler_.cache()))) {
    if (record) by_id_.erase(std::exchange(record->id, WorkloadId::None));
    return;
  }
  const bool has_owner = assembly && !assembly->is_group() && assembly->submission();
  const bool has_pods = assembly && assembly->pods.size() + assembly->extras.size() > 0;
  // The pods of a deleted owner linger, and those of a dump may never have had one.
  const bool lost_its_owner = record && record->has_owner && !has_owner;
  if ((has_owner || has_pods) && !lost_its_owner) {
    if (assembly->ours) update(*assembly);
  } else if (record && !record->row.finished) {
    if (!record->has_owner && record->row.kind != "Job" && has_lost_pods(*record))
      note_loss(*record, true);
    end(*record, State::Failed, record->last_words.empty() ? "was deleted" : record->last_words);
  }
}

// A gang that runs on is not gone through again for the pods that join it.
void History::add_increment(const Assembly& increment) {
  const auto known = by_id_.find(increment.annex->parent);
  if (known != by_id_.end() && increment.waiting_pods == std::ssize(increment.pods)) return;
  if (known == by_id_.end() || records_[known->second].row.state != State::Running)
    return observe(increment.annex->parent);
  Record& record = records_[known->second];
  for (const auto& [id, pod] : increment.pods) {
    if (!pod->running() || record.extras.contains(id)) continue;
    add_extra(record, *pod);
    begin_runs(record, {pod}, false);
    add_holdings(record, *pod);
    note_use(record, record.held);
    if (record.ends != kNever && record.ends > cluster_.now())
      kubelets_.set_end(pod->pod.metadata.key(), record.runs.is_halted() ? kNever : record.ends);
  }
}

void History::hear(const control::Write& write) {
  if (const auto* failure = std::get_if<control::FailPod>(&write.action))
    records_[by_id_.at(write.workload)].last_words = failure->message;
  const auto* evict = std::get_if<control::Evict>(&write.action);
  if (!evict || evict->asks) return;
  const Assembly& victim = *scheduler_.cache().assembly(write.workload);
  Record& record = records_[by_id_.at(shares_row(victim) ? victim.annex->parent : victim.id)];
  record.was_evicted |= shares_row(victim);
  if (evict->deletes && !shares_row(victim)) record.last_words = evict->message;
}

void History::update(const Assembly& assembly) {
  const std::optional<State> ending = ending_of(assembly);
  Record& record = record_of(assembly, ending.has_value());
  if (record.row.finished) return;

  const bool has_lost_all = (assembly.is_group() || assembly.casting) && !assembly.has_live_pods();
  const bool lost = has_lost_pods(record) && !(ending && record.has_owner) &&
                    (ending || has_lost_all || counts_every_loss(assembly) || !is_whole(assembly));
  if (std::exchange(record.was_evicted, false) || lost) note_loss(record, lost);
  for (const PodId pod : record.running) {
    const PodRecord* member = scheduler_.cache().pod(pod);
    if (!member || !member->running()) record.runs.forget(pod);
  }
  record.checkpoints = assembly::checkpoints_of(assembly);
  const Pods extras = extras_of(assembly);
  remember(record, assembly, extras);
  if (assembly.is_dispatched) follow_dispatch(record, assembly);
  if (const dialects::Condition* cause = deactivation_of(assembly))
    return end(record, State::Failed, cause->message);
  if (const auto* job = assembly.volcano_job()) record.last_words = job->status.message;
  if (assembly.job && assembly.job->ended()) record.last_words = assembly.job->failure;
  if (const dialects::Job* job =
          ending && assembly.group ? scheduler_.cache().job_of(assembly.first_pod()) : nullptr)
    record.last_words = job->failure;
  if (ending) return end(record, *ending, ending == State::Failed ? record.last_words : "");
  if (!assembly.is_dispatched) follow(record, assembly, extras, lost);
}

// Its pods, and when they start, are in the history of its worker.
void History::follow_dispatch(Record& record, const Assembly& assembly) {
  const dialects::WorkloadObject* workload = assembly.record;
  views::Report::Workload& row = record.row;
  row.queue = assembly.queue;
  const bool runs = workload && workload->admitted() && !workload->evicted();
  if (std::exchange(row.state, runs ? State::Running : State::Pending) == State::Running && !runs)
    note("Evicted", record);
  const std::string cluster = workload ? workload->status.cluster : "";
  if (std::exchange(row.cluster, cluster) != cluster && !cluster.empty())
    note({.type = "Dispatched", .workload = assembly.identity->key(), .cluster = cluster});
}

// Of one that has not ended.
void History::follow(Record& record, const Assembly& assembly, const Pods& extras, bool lost) {
  Pods running;
  for (const auto& [pod, member] : assembly.pods) {
    if (member->running()) running.push_back(member);
  }
  std::ranges::copy(extras, std::back_inserter(running));
  const bool is_one = runs_together(assembly);
  const bool runs = !std::ranges::all_of(running, is_delayed) &&
                    (!is_one || (is_whole(assembly) && std::ranges::none_of(running, is_delayed)));
  record.held = {};
  for (const PodRecord* member : running) add_holdings(record, *member);
  if (runs || !record.row.uses.empty()) note_use(record, record.held);
  record.row.queue = assembly.queue;
  begin_runs(record, is_one ? extras : running, !is_one);
  if (runs && (record.row.state != State::Running || (lost && is_one))) {
    start(record, assembly, running);
  } else if (!runs) {
    record.row.state = State::Pending;
    for (const PodRecord* member : running) kubelets_.set_end(member->pod.metadata.key(), kNever);
  } else if (assembly.casting && record.ends != kNever && record.ends > cluster_.now()) {
    // Those that joined it later end with it.
    for (const PodRecord* member : running)
      kubelets_.set_end(member->pod.metadata.key(), record.ends);
  }
  if (runs && is_one) follow_halts(record, running);
}

void History::follow_halts(Record& record, const Pods& running) {
  const bool is_halted = std::ranges::any_of(running, [](const PodRecord* member) {
    return !member->pod.ready && !shares_row(*member->assembly);
  });
  if (is_halted) {
    if (!record.runs.is_halted()) record.runs.halt(cluster_.now());
  } else if (record.runs.is_halted()) {
    const Duration pause = record.runs.resume(cluster_.now());
    if (record.ends != kNever) record.ends += pause;
  } else {
    return;
  }
  for (const PodRecord* member : running)
    kubelets_.set_end(member->pod.metadata.key(), is_halted ? kNever : record.ends);
}

void History::add_useful_time(Record& record, Time now) {
  if (now <= record.first_start) return;
  record.row.useful =
      std::chrono::duration<double>(record.runs.useful_time(now)) / (now - record.first_start);
}

// A workload that is made again under its name starts afresh, in the row of the one before.
History::Record& History::record_of(const Assembly& assembly, bool ended) {
  const Identity& identity = *assembly.identity;
  const auto [entry, added] = by_identity_.try_emplace(identity, records_.size());
  if (added) records_.emplace_back();
  Record& record = records_[entry->second];
  const std::string uid = uid_of(assembly);
  if (record.id != assembly.id || record.uid != uid || (record.row.finished && !ended)) {
    const bool resumes = uid.empty() && record.row.state == State::Failed;
    Runs runs = resumes ? std::move(record.runs) : Runs();
    by_id_.erase(record.id);
    by_id_[assembly.id] = entry->second;
    record = {{.space = identity.space,
               .name = identity.name,
               .kind = kind_of(assembly),
               .submitted = resumes ? record.row.submitted : cluster_.now() - start_,
               .evictions = resumes ? record.row.evictions : 0,
               .uses = resumes ? record.row.uses : std::vector<views::Report::Use>()},
              assembly.id,
              uid};
    record.runs = std::move(runs);
    record.row.lost_gpu_hours = record.runs.lost_gpu_hours();
    if (const dialects::Submission* work = assembly.submission(); work && work->passport) {
      record.row.uid = uid;
      record.row.original = work->passport->original;
    }
    if (assembly.is_group() && !assembly.annex)
      name_after_owner(assembly, scheduler_.cache(), record.row);
    record.has_owner = !assembly.is_group() && assembly.submission() &&
                       assembly.identity->kind != Identity::Kind::Pod;
  }
  return record;
}

bool History::is_lost(PodId pod) const {
  const PodRecord* member = scheduler_.cache().pod(pod);
  return !member || (!member->pod.live() && member->pod.phase != Phase::Succeeded);
}

bool History::has_lost_pods(const Record& record) const {
  return std::ranges::any_of(record.running, [&](PodId pod) { return is_lost(pod); });
}

void History::note_loss(Record& record, bool of_gang) {
  note("Evicted", record);
  if (of_gang) record.runs.lose(PodId::None, record.checkpoints, cluster_.now());
  record.is_interrupted |= of_gang;
  const auto lose = [&](PodId pod) {
    if (is_lost(pod)) record.runs.lose(pod, record.checkpoints, cluster_.now());
  };
  std::ranges::for_each(record.running, lose);
  std::ranges::for_each(record.extras, lose);
  record.row.lost_gpu_hours = record.runs.lost_gpu_hours();
}

// Of pods that each run by themselves. Those that add to a gang end with it, whatever they saved.
void History::begin_runs(Record& record, const Pods& pods, bool resumes) {
  for (const PodRecord* member : pods) {
    if (record.runs.has(member->id)) continue;
    const Duration saved =
        record.runs.begin(member->id, scheduler_.cache().accelerators_of(*member), cluster_.now());
    const std::optional<Duration> runs_for = cluster_.runs_for(member->pod.metadata.uid);
    if (resumes && runs_for && saved > Duration::zero())
      kubelets_.set_end(member->pod.metadata.key(),
                        cluster_.now() + std::max(Duration{}, *runs_for - saved));
  }
}

// Those that run.
History::Pods History::extras_of(const Assembly& assembly) const {
  Pods extras;
  if (!assembly.casting) return extras;
  for (const WorkloadId id : assembly.casting->annexes) {
    const Assembly& annex = *scheduler_.cache().assembly(id);
    for (const auto& [pod, member] : annex.pods) {
      if (shares_row(annex) && member->running()) extras.push_back(member);
    }
  }
  return extras;
}

void History::remember(Record& record, const Assembly& assembly, const Pods& extras) {
  record.running.clear();
  record.extras.clear();
  if (assembly.casting && (assembly.has_live_pods() || !extras.empty())) {
    std::erase_if(record.last, [&](const auto& entry) {
      const PodRecord* member = scheduler_.cache().pod(record.row.space + '/' + entry.second.name);
      return !member || member->pod.phase != Phase::Succeeded;
    });
  }
  for (const auto& [id, member] : assembly.pods) {
    const dialects::Pod& pod = member->pod;
    // The pods of a group that makes no sense have no ranks.
    const int rank =
        member->first_rank + member->rank.value_or(static_cast<int>(record.running.size()));
    const views::Report::Pod row{pod.metadata.name, std::string(assembly::kOnlyPodSet), rank,
                                 pod.spec.node, scheduler_.cache().devices_of(*member)};
    if (member->running()) {
      record.running.push_back(id);
      // The gang's own run covers a pod that has joined its quorum.
      if (assembly.casting && runs_together(assembly)) record.runs.forget(id);
      record.last.insert_or_assign(rank, row);
    } else if (pod.bound() && pod.phase == Phase::Succeeded && !member->retired &&
               (member->rank || !assembly.casting)) {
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

void History::add_extra(Record& record, const PodRecord& extra) {
  record.extras.insert(extra.id);
  int rank = extra.first_rank + extra.rank.value_or(0);
  if (!extra.assembly->is_increment() || !extra.rank || record.last.contains(rank))
    rank = record.last.empty() ? 0 : record.last.rbegin()->first + 1;
  record.last[rank] = {extra.pod.metadata.name, pod_set_of(extra), rank, extra.pod.spec.node,
                       scheduler_.cache().devices_of(extra)};
}

bool History::is_whole(const Assembly& assembly) const {
  const Workload* workload = scheduler_.engine().workload(assembly.id);
  if (!workload) return assembly.waiting_pods == 0;
  bool has_vacancy = false;
  int late_pods = 0;
  workload->root.for_each_member([&](const Member& one) {
    has_vacancy |= one.pod == PodId::None && (!one.late || assembly.job);
    late_pods += static_cast<int>(one.late && one.pod != PodId::None &&
                                  assembly.pods.at(one.pod)->waiting());
  });
  return assembly.waiting_pods == late_pods && !has_vacancy &&
         !(workload->blocker && !workload->blocker->is_final());
}

// One run time, from whichever pod states it, holds for a whole gang.
void History::start(Record& record, const Assembly& assembly, const Pods& running) {
  record.row.state = State::Running;
  // The next of a row of steps is no new start.
  const bool goes_on = assembly.casting && assembly.casting->gang.is_under_way;
  if (std::exchange(record.is_interrupted, false) || !goes_on) {
    record.row.started = cluster_.now() - start_;
    record.row.start = scheduler_.engine().start_of(assembly.id).second;
    note("Started", record);
  }
  std::vector<std::string> nodes;
  nodes.reserve(record.last.size());
  for (const auto& [rank, pod] : record.last) nodes.push_back(pod.node);
  const Ring ring(nodes, scheduler_.engine().ledger(), topology());
  record.row.ring_links = ring.links();
  if (!runs_together(assembly)) return;
  if (running.size() > 1) record.first_start = std::min(record.first_start, cluster_.now());
  std::optional<Duration> runs_for = cluster_.runs_for(assembly.object()->uid);
  double gpus = 0;
  for (const PodRecord* member : running) {
    runs_for = std::max(runs_for, cluster_.runs_for(member->pod.metadata.uid));
    if (!record.runs.has(member->id)) gpus += scheduler_.cache().accelerators_of(*member);
  }
  const double stretch = network_.model ? ring.stretch(*network_.model) : 1;
  const Duration saved = record.runs.begin(PodId::None, gpus, cluster_.now(), stretch);
  if (runs_for)
    runs_for = std::chrono::round<Duration>(std::max(Duration{}, *runs_for - saved) * stretch);
  record.ends = runs_for ? cluster_.now() + *runs_for : kNever;
  for (const PodRecord* member : running)
    kubelets_.set_end(member->pod.metadata.key(), record.ends);
}

void History::end(Record& record, State state, std::string reason) {
  record.row.state = state;
  record.row.finished = cluster_.now() - start_;
  record.row.reason = std::move(reason);
  note(views::name_of(state), record);
  add_useful_time(record, cluster_.now());
  if (!record.row.uses.empty()) note_use(record, {});
  ++ended_;
}

void History::add_holdings(Record& record, const PodRecord& pod) const {
  record.held.gpus += scheduler_.cache().accelerators_of(pod);
  record.held.cpu += pod.shape().requests[kCpu];
}

void History::note_use(Record& record, const Holdings& held) {
  std::vector<views::Report::Use>& uses = record.row.uses;
  const views::Report::Use use{cluster_.now() - start_, held.gpus, held.cpu};
  if (uses.empty() || uses.back().gpus != use.gpus || uses.back().cpu != use.cpu)
    uses.push_back(use);
}

const Topology& History::topology() const {
  return network_.topology ? *network_.topology : scheduler_.engine().topology();
}

void History::note(std::string_view event, Record& record) {
  record.row.evictions += event == "Evicted" ? 1 : 0;
  note({.type = event, .workload = record.row.space + '/' + record.row.name});
}

void History::note(views::Report::Event event) {
  event.time = cluster_.now() - start_;
  events_.push_back(std::move(event));
}

std::string History::reason_to_wait(const Assembly& assembly) {
  if (const std::optional<engine::Refusal> refusal = scheduler_.engine().explain(assembly.id)) {
    return views::describe(*refusal);
  }
  if (std::string trouble = trouble_of(assembly, scheduler_.cache().health()); !trouble.empty())
    return trouble;
  if (assembly.is_dispatched && assembly.record) {
    const dialects::CheckState* check =
        scheduler_.cache().queues().dispatch_check(*assembly.record);
    return check ? check->message : "";
  }
  for (const auto& [pod, member] : assembly.pods) {
    if (member->waiting() && member->hindrance) {
      return "pod " + member->pod.metadata.name + ": " + member->hindrance->message;
    }
    if (member->waiting() && scheduler_.engine().placed(pod))
      return "has its nodes, and waits for its devices or volumes to be ready";
  }
  if (!assembly.casting) return {};
  for (const WorkloadId id : assembly.casting->annexes) {
    const Assembly& annex = *scheduler_.cache().assembly(id);
    if (shares_row(annex) && annex.waiting_pods > 0)
      return (annex.is_lone_annex() ? "pod " : "") + annex.identity->name + ": " +
             reason_to_wait(annex);
    if (std::string trouble = trouble_of(annex, scheduler_.cache().health()); !trouble.empty())
      return trouble;
  }
  return {};
}

void History::add_estimate(Record& record) {
  const Assembly& assembly = *scheduler_.cache().assembly(record.id);
  if (assembly.is_dispatched && assembly.recorded_admission()) return;
  const bool goes_by_pod =
      assembly.casting && !assembly.casting->has_gang && !assembly.casting->annexes.empty();
  const engine::Estimate estimate =
      scheduler_.engine()
          .estimate(goes_by_pod ? *assembly.casting->annexes.begin() : record.id, cluster_.now())
          .value_or(engine::Estimate{});
  if (estimate.start != kNever) record.row.estimated_start = estimate.start - start_;
  record.row.estimate =
      views::describe(estimate, [&](Time time) { return format_duration(time - start_); });
}

views::Report History::finish(Time end) {
  views::Report report{.time = end - start_,
                       .events = std::move(events_),
                       .is_modelled = network_.model.has_value()};
  for (Record& record : records_) {
    views::Report::Workload& row = record.row;
    if (record.id == WorkloadId::None) continue;
    std::vector<std::string> nodes;
    for (auto& [rank, pod] : record.last) {
      const PodRecord* member = scheduler_.cache().pod(row.space + '/' + pod.name);
      if (!row.finished && !(member && member->running())) continue;
      nodes.push_back(pod.node);
      row.pods.push_back(std::move(pod));
    }
    row.whereabouts =
        views::whereabouts(std::move(nodes), scheduler_.engine().ledger(), topology());
    if (!row.finished) add_useful_time(record, end);
    if (!row.finished) row.reason = reason_to_wait(*scheduler_.cache().assembly(record.id));
    if (row.state == State::Pending && row.reason.empty())
      row.reason = "is not whole, and has no pod to place";
    if (row.state == State::Pending) add_estimate(record);
    report.workloads.push_back(std::move(row));
  }
  views::add_nodes(report, scheduler_.engine().ledger(), topology());
  return report;
}

}  // namespace muster::sim
