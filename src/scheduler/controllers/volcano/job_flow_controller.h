#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "dialects/volcano/flow_status.h"
#include "dialects/volcano/objects.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::volcano {

// Runs Volcano's JobFlows. It creates all of a flow's Jobs at once, each with its dependencies as
// an annotation, so that the scheduler starts them in order. It sums up their phases in the status.
class JobFlowController final : public Controller {
 public:
  JobFlowController(const cache::CacheView& cache, const Settings& settings)
      : cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? queue_.next_deadline() : kAtOnce; }

 private:
  using JobFlow = dialects::volcano::JobFlow;

  static constexpr Duration kRetryDelay = std::chrono::seconds(10);

  struct FlowState {
    std::string uid = {};
    // The final phases of Jobs by name, so that a Job that is deleted is not created again.
    std::map<std::string, dialects::volcano::JobPhase> ended = {};
    // Creations by the Job's name, and deletions by its uid.
    Expectations<std::string> expectations = Expectations<std::string>(kRetryDelay);
    std::string written_status = {};
  };

  bool is_managed(const JobFlow& flow) const;
  void sync(const JobFlow& flow, Time now);
  // Creates the step's Job unless it exists or has ended.
  dialects::volcano::FlowStatus::Step sync_step(const JobFlow& flow, const JobFlow::Step& step,
                                                FlowState& state, Time now);
  void delete_jobs(const JobFlow& flow, FlowState& state, Time now);
  // Returns false, and queues the flow for later, while the same write is pending.
  bool try_expect(const JobFlow& flow, const std::string& key, FlowState& state, Time now);
  // These two return null if there is no such object.
  const dialects::FrameworkJob* job_named(const JobFlow& flow, const std::string& name) const;
  const dialects::volcano::JobTemplate* template_of(const JobFlow& flow,
                                                    const JobFlow::Step& step) const;

  const cache::CacheView& cache_;
  const Settings& settings_;
  WorkQueue<std::string> queue_;  // of flows, by "namespace/name"
  std::map<std::string, FlowState> states_;
  std::deque<dialects::AnyWrite> writes_;
};

}  // namespace muster::controllers::volcano
