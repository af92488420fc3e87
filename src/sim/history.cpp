#include "sim/history.h"

#include <algorithm>

#include "assembly/workloads.h"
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

bool is_running(const PodRecord& record) { return record.pod.live() && record.pod.bound(); }

bool is_gang(const Assembly& assembly) {
  if (!assembly.job) return assembly.identity->kind == Identity::Kind::PodGroup;
  return assembly.job->is_gang() || !assembly.queue.empty();
}

// Empty for a group, which has no object of its own.
std::string uid_of(const Assembly& assembly) {
  if (assembly.job) return assembly.job->metadata.uid;
  const bool lone = assembly.identity->kind == Identity::Kind::Pod;
  return lone ? assembly.pods.begin()->second->pod.metadata.uid : "";
}

// Work that was deactivated for its time or its retries runs no more, unless somebody steps in.
const dialects::Condition* deactivation_of(const Assembly& assembly) {
  const dialects::WorkloadObject* record = assembly.record;
  const bool spent = record && !record->terms.active && record->evicted();
  return spent ? record->status.conditions.find("Evicted") : nullptr;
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
  for (const WorkloadId id : changes.touched) {
    const Assembly* assembly = scheduler_.cache().assembly(id);
    const auto known = by_id_.find(id);
    Record* record = known == by_id_.end() ? nullptr : &records_[known->second];
    const bool has_job = assembly && assembly->job;
    const bool has_pods = assembly && !assembly->pods.empty();
    // The pods of a deleted Job linger, and those of a dump may never have had one.
    const bool lost_its_job =
        record && record->row.kind == "Job" && !record->uid.empty() && !has_job;
    if ((has_job || has_pods) && !lost_its_job) {
      if (assembly->ours) update(*assembly);
    } else if (record && !record->row.finished) {
      if (record->row.kind != "Job" && has_lost_pods(*record)) note("Evicted", *record);
      end(*record, State::Failed, record->last_words.empty() ? "was deleted" : record->last_words);
    }
  }
}

void History::hear(const control::Write& write) {
  const auto* evict = std::get_if<control::Evict>(&write.action);
  if (evict && evict->deletes) records_[by_id_.at(write.workload)].last_words = evict->message;
}

void History::update(const Assembly& assembly) {
  const std::optional<State> ending = ending_of(assembly);
  Record& record = record_of(assembly, ending.has_value());
  if (record.row.finished) return;

  const bool lost = has_lost_pods(record) && !(ending && assembly.job);
  if (lost) note("Evicted", record);
  remember(record, assembly);
  if (const dialects::Condition* cause = deactivation_of(assembly))
    return end(record, State::Failed, cause->message);
  if (ending) return end(record, *ending, ending == State::Failed ? record.last_words : "");

  Pods running;
  for (const auto& [pod, member] : assembly.pods) {
    if (is_running(*member)) running.push_back(member);
  }
  const bool runs = !running.empty() && (!is_gang(assembly) || is_whole(assembly));
  if (runs && (record.row.state != State::Running || (lost && is_gang(assembly)))) {
    start(record, assembly, running);
  } else if (!runs) {
    record.row.state = State::Pending;
    for (const PodRecord* member : running) kubelets_.set_end(member->pod.metadata.key(), kNever);
  }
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
    by_id_.erase(record.id);
    by_id_[assembly.id] = entry->second;
    record = {{.space = identity.space,
               .name = identity.name,
               .kind = std::string(identity.kind_name()),
               .submitted = resumes ? record.row.submitted : cluster_.now() - start_,
               .evictions = resumes ? record.row.evictions : 0},
              assembly.id,
              uid};
  }
  return record;
}

bool History::has_lost_pods(const Record& record) const {
  return std::ranges::any_of(record.running, [&](PodId id) {
    const PodRecord* member = scheduler_.cache().pod(id);
    return !member || (!member->pod.live() && member->pod.phase != Phase::Succeeded);
  });
}

void History::remember(Record& record, const Assembly& assembly) {
  record.running.clear();
  for (const auto& [id, member] : assembly.pods) {
    const dialects::Pod& pod = member->pod;
    // The pods of a group that makes no sense have no ranks.
    const int rank = member->rank.value_or(static_cast<int>(record.running.size()));
    const views::Report::Pod row{pod.metadata.name, std::string(assembly::kOnlyPodSet), rank,
                                 pod.spec.node};
    if (is_running(*member)) {
      record.running.push_back(id);
      record.last.insert_or_assign(rank, row);
    } else if (pod.bound() && pod.phase == Phase::Succeeded && !member->retired) {
      record.last.try_emplace(rank, row);
    }
  }
  if (const Workload* workload = scheduler_.engine().workload(assembly.id)) {
    name_pod_sets(workload->root, record.last);
  }
}

bool History::is_whole(const Assembly& assembly) const {
  const Workload* workload = scheduler_.engine().workload(assembly.id);
  bool has_vacancy = false;
  if (workload)
    workload->root.for_each_member(
        [&](const Member& one) { has_vacancy |= one.pod == PodId::None; });
  return assembly.waiting_pods == 0 && !has_vacancy &&
         !(workload && workload->blocker && workload->blocker->kind != Blocker::Kind::Invalid);
}

// One run time, from whichever pod states it, holds for a whole gang.
void History::start(Record& record, const Assembly& assembly, const Pods& running) {
  record.row.state = State::Running;
  record.row.started = cluster_.now() - start_;
  note("Started", record);
  if (!is_gang(assembly)) return;
  std::optional<Duration> runs_for = cluster_.runs_for(record.uid);
  for (const PodRecord* member : running) {
    runs_for = std::max(runs_for, cluster_.runs_for(member->pod.metadata.uid));
  }
  for (const PodRecord* member : running) {
    kubelets_.set_end(member->pod.metadata.key(), runs_for ? cluster_.now() + *runs_for : kNever);
  }
}

void History::end(Record& record, State state, std::string reason) {
  record.row.state = state;
  record.row.finished = cluster_.now() - start_;
  record.row.reason = std::move(reason);
  note(views::name_of(state), record);
}

void History::note(std::string_view event, Record& record) {
  record.row.evictions += event == "Evicted" ? 1 : 0;
  events_.push_back({cluster_.now() - start_, event, record.row.space + '/' + record.row.name});
}

std::string History::reason_to_wait(WorkloadId id) {
  if (const std::optional<engine::Refusal> refusal = scheduler_.engine().explain(id)) {
    return views::describe(*refusal);
  }
  for (const auto& [pod, member] : scheduler_.cache().assembly(id)->pods) {
    if (member->waiting() && member->hindrance) {
      return "pod " + member->pod.metadata.name + ": " + member->hindrance->message;
    }
  }
  return {};
}

views::Report History::finish() {
  views::Report report{.time = cluster_.now() - start_, .events = std::move(events_)};
  for (Record& record : records_) {
    views::Report::Workload& row = record.row;
    std::vector<std::string> nodes;
    for (auto& [rank, pod] : record.last) {
      const PodRecord* member = scheduler_.cache().pod(row.space + '/' + pod.name);
      if (!row.finished && !(member && is_running(*member))) continue;
      nodes.push_back(pod.node);
      row.pods.push_back(std::move(pod));
    }
    row.whereabouts = views::whereabouts(scheduler_.engine(), std::move(nodes));
    if (!row.finished) row.reason = reason_to_wait(record.id);
    if (row.state == State::Pending && row.reason.empty())
      row.reason = "is not whole, and has no pod to place";
    report.workloads.push_back(std::move(row));
  }
  views::add_nodes(report, scheduler_.engine());
  return report;
}

}  // namespace muster::sim
