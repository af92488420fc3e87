#pragma once

#include <deque>
#include <map>
#include <set>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "control/announcer.h"
#include "control/dispatch/journey.h"
#include "control/dispatch/tender.h"
#include "control/step.h"
#include "model/agenda.h"

namespace muster::control::dispatch {

// The controller of MultiKueue's admission check. It takes each job on its journey, one write at a
// time, and holds the tenders that choose their clusters, one after another.
class Dispatcher final : public Step {
 public:
  Dispatcher(const Surroundings& surroundings, Announcer& announcer)
      : surroundings_(surroundings), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return std::min(agenda_.wake(), tenders_wake_); }

  // When the workers are next asked about a job that waits. If none of them has changed since the
  // last time, nothing follows from that.
  Time idle_wake() const {
    return can_begin_ ? std::max(second_looks_.wake(), quiet_until_) : kNever;
  }
  Duration look_interval() const;

 private:
  using CaseId = uint64_t;

  struct Case {
    assembly::Identity job;
    WorkloadId workload = WorkloadId::None;
    Logbook log = {};
    Leg::Want want = Leg::Want::Nothing;
    bool is_writing = false;
    Time resumes = {};
    Duration pause = {};
  };

  struct Round {
    CaseId id;
    Leg::Want want;
    Tender tender;
  };

  CaseId case_for(const assembly::Identity& job);
  void close_case(CaseId id);
  std::optional<Write> review(CaseId id, Time now);
  void set_want(CaseId id, Leg::Want want, Time now);
  void announce(const Case& known, const Action& action);

  // dispatcher_tenders.cpp
  std::optional<Write> hold_tenders(Time now);
  std::optional<CaseId> next_in_line(Time now);
  void begin_round(CaseId id, Time now);
  std::vector<Tender::Bidder> bidders_for(const assembly::Assembly& assembly, Time now) const;
  void end_round(Round& round, Time now);

  Surroundings surroundings_;
  Announcer& announcer_;
  std::map<assembly::Identity, CaseId> ids_;
  absl::flat_hash_map<WorkloadId, CaseId> ids_by_workload_;
  std::map<CaseId, Case> cases_;
  uint64_t last_id_ = 0;  // of cases and of rounds
  Agenda<CaseId> agenda_;

  std::set<std::tuple<int64_t, Time, CaseId>> first_looks_;  // by priority and age
  Agenda<CaseId> second_looks_;
  std::map<uint64_t, Round> rounds_;
  Time tenders_wake_ = kNever;
  Time quiet_until_ = {};  // while a job moves, the room that it was offered is not offered again
  CaseId mover_ = 0;
  bool can_begin_ = true;
};

}  // namespace muster::control::dispatch
