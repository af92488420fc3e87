#pragma once

#include <deque>
#include <map>

#include "control/step.h"
#include "dialects/pod_group.h"
#include "model/agenda.h"

namespace muster::control::volcano {

// Writes the status of Volcano's PodGroups and Queues, and opens and closes Queues on command.
//
// Operators make no pods until a group is `Inqueue`. Where its owner's templates are known, that is
// when the engine holds room for them. Otherwise it is when its queue has its `minResources` left.
class StatusReporter final : public Step {
 public:
  StatusReporter(const engine::Engine& engine, const assembly::Assembler& cache,
                 const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override;

 private:
  struct Standing {
    std::string queue = {};
    std::string phase = {};
    Resources promised = {};  // to a group that has no pods yet
  };

  const assembly::Assembly* host_of(const assembly::Assembly& group) const;
  std::optional<Write> review(const assembly::Assembly& assembly, Time now);
  // Why it is not yet `Inqueue`; empty if it is.
  std::string obstacle_to(const dialects::PodGroup& group, const assembly::Assembly& host,
                          Time now);
  void set_standing(WorkloadId id, std::optional<Standing> standing);
  void review_queues();
  bool follow_commands(const dialects::volcano::Queue& queue);

  const engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Agenda<WorkloadId> agenda_;
  std::map<WorkloadId, Standing> standings_;
  std::map<std::string, Amounts> promised_;     // by queue
  std::map<std::string, std::string> written_;  // the status of each Queue, by uid
  std::deque<Manage> writes_;
  Time queues_due_ = kNever;
};

}  // namespace muster::control::volcano
