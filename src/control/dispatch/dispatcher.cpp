#include "control/dispatch/dispatcher.h"

#include <algorithm>

namespace muster::control::dispatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 30s;
// Decisions must not wait behind many.
constexpr int kLegsAtOnce = 256;

}  // namespace

void Dispatcher::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId workload : changes.touched) {
    const assembly::Assembly* assembly = surroundings_.cache.assembly(workload);
    if (assembly && (assembly->is_dispatched || ids_.contains(*assembly->identity))) {
      const CaseId id = case_for(*assembly->identity);
      ids_by_workload_.erase(std::exchange(cases_.at(id).workload, workload));
      ids_by_workload_[workload] = id;
    }
    if (const auto known = ids_by_workload_.find(workload); known != ids_by_workload_.end())
      agenda_.set_by(known->second, now);
  }
  const Workers::News news = surroundings_.workers.take_news();
  for (const assembly::Identity& job : news.copies) agenda_.set_by(case_for(job), now);
  if (!news.copies.empty()) tenders_wake_ = kAtOnce;
  if (!news.sight && !changes.shelf) return;
  for (const auto& [id, known] : cases_) {
    agenda_.set_by(id, now);
    if (known.want == Leg::Want::Cluster && second_looks_.due(id) != kNever)
      second_looks_.set(id, now);
  }
}

Dispatcher::CaseId Dispatcher::case_for(const assembly::Identity& job) {
  const auto [entry, added] = ids_.try_emplace(job, last_id_ + 1);
  if (added) cases_.emplace(++last_id_, Case{job});
  return entry->second;
}

void Dispatcher::close_case(CaseId id) {
  const auto entry = cases_.extract(id);
  ids_.erase(entry.mapped().job);
  ids_by_workload_.erase(entry.mapped().workload);
}

std::optional<Write> Dispatcher::next(Time now) {
  for (int legs = 0; legs < kLegsAtOnce; ++legs) {
    const std::optional<CaseId> id = agenda_.take_due(now);
    if (!id) break;
    if (std::optional<Write> write = review(*id, now)) return write;
  }
  return hold_tenders(now);
}

std::optional<Write> Dispatcher::review(CaseId id, Time now) {
  Case& known = cases_.at(id);
  if (known.is_writing) return std::nullopt;
  if (now < known.resumes) {
    agenda_.set(id, known.resumes);
    return std::nullopt;
  }
  Leg leg = next_leg(known.job, known.log, surroundings_, now);
  agenda_.set(id, leg.wake);
  set_want(id, leg.want, now);
  if (leg.action) {
    known.is_writing = true;
    return Write{.action = std::move(*leg.action), .ticket = id};
  }
  const assembly::Assembly* assembly = surroundings_.cache.assembly(known.job);
  if ((!assembly || !assembly->is_dispatched) && surroundings_.workers.copies_of(known.job).empty())
    close_case(id);
  return std::nullopt;
}

void Dispatcher::finished(const Write& write, const Outcome& outcome, Time now) {
  tenders_wake_ = kAtOnce;
  const auto* abroad = std::get_if<WriteAbroad>(&write.action);
  if (abroad && abroad->verb == WriteAbroad::Verb::Ask) {
    --surroundings_.workers.manner(abroad->cluster).open_questions;
    if (const auto round = rounds_.find(write.ticket); round != rounds_.end())
      round->second.tender.hear(abroad->cluster, *outcome.bid, now);
    return;
  }
  Case& known = cases_.at(write.ticket);
  known.is_writing = false;
  known.log.note(write.action, outcome, now);
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  const bool is_overtaken = outcome.kind == Outcome::Kind::Outdated &&
                            !std::holds_alternative<MirrorStatus>(write.action);
  known.pause = is_done || is_overtaken ? Duration::zero()
                                        : std::clamp(2 * known.pause, kFirstRetry, kLongestRetry);
  known.resumes = now + std::max(known.pause, std::min(outcome.retry_after, kLongestRetry));
  agenda_.set(write.ticket, known.resumes);
  if (is_done) announce(known, write.action);
}

void Dispatcher::announce(const Case& known, const Action& action) {
  const assembly::Assembly* assembly = surroundings_.cache.assembly(known.job);
  const auto* abroad = std::get_if<WriteAbroad>(&action);
  if (!assembly || !assembly->submission() || !abroad) return;
  if (abroad->verb == WriteAbroad::Verb::Create) {
    announcer_.inform(*assembly, "Dispatched", "was sent to the cluster " + abroad->cluster);
  } else {
    announcer_.inform(*assembly, "Recalled",
                      "had its copy deleted in the cluster " + abroad->cluster);
  }
}

}  // namespace muster::control::dispatch
