#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control::recovery {

// Whether the pod's Job would count its loss as a failure, and has not asked for that.
bool would_cost_retry(const dialects::Pod& pod, const assembly::Assembler& cache);

// Deletes one pod of a workload for its owner to replace, at no cost in retries.
Write replacement_of(const assembly::PodRecord& record, std::string_view reason,
                     std::string message, const assembly::Assembler& cache);

// Keeps a disruption from costing a Job a retry, a pause, or an index that only seems complete.
//
// The Job controller counts a pod only while it has the tracking finalizer, and takes that off the
// pods that it deletes itself. This does the same for pods that others disrupt, in the second that
// the controller lets pass before it looks at a change. A podFailurePolicy would do less: it keeps
// the pause, and makes the Job wait for a pod on a dead node.
class Untracker final : public Step {
 public:
  explicit Untracker(const assembly::Assembler& cache) : cache_(cache) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return agenda_.wake(); }

 private:
  // Disruptions of one Job's pods since some time.
  struct Tally {
    Time since;
    int64_t pods = 0;
  };

  void note_reboot(const assembly::PodRecord& lost, Time now);
  bool may_excuse(const dialects::Job& job, Time now);
  bool is_to_untrack(const assembly::PodRecord& record) const;
  bool is_to_delete(const assembly::PodRecord& record) const;

  const assembly::Assembler& cache_;
  Agenda<PodId> agenda_;
  std::set<PodId> rebooted_;              // they still look alive
  std::map<std::string, Tally> tallies_;  // by uid
};

}  // namespace muster::control::recovery
