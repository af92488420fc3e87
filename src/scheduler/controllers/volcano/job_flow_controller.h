#pragma once

#include <deque>
#include <map>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers::volcano {

// Creates all the Jobs of a JobFlow at once, each with its dependencies, and sums up their phases.
class JobFlowController final : public Controller {
 public:
  JobFlowController(const cache::Cache& cache, const Settings& settings)
      : cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? timer_queue_.next_deadline() : kAtOnce;
  }

 private:
  using Flow = dialects::volcano::JobFlow;

  struct FlowState {
    std::string uid = {};
    std::map<std::string, std::string> ended = {};  // Jobs, with their phases
    std::map<std::string, Time> asked = {};         // when each Job was last created or deleted
    std::string status = {};                        // as last written
  };

  bool is_ours(const Flow& flow) const;
  void sync(const Flow& flow, Time now);
  // Its Job's phase, or what is wrong.
  std::string advance(const Flow& flow, const Flow::Step& step, FlowState& state, Time now);
  const dialects::FrameworkJob* job_named(const Flow& flow, const std::string& name) const;
  bool may_ask(const Flow& flow, const std::string& what, FlowState& state, Time now);

  const cache::Cache& cache_;
  const Settings& settings_;
  std::map<std::string, FlowState> states_;
  TimerQueue<std::string> timer_queue_;
  std::deque<dialects::AnyWrite> writes_;
};

}  // namespace muster::controllers::volcano
