#pragma once

#include <map>
#include <set>
#include <string>

#include "faults/checker.h"
#include "faults/entitlements.h"

namespace muster::faults {

// Checks Muster's promises, using only the scenario's numbers and the API server's objects.
class InvariantChecker final : public Checker {
 public:
  InvariantChecker(const FaultScenario& scenario, sim::FakeApiServer& cluster);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void on_write(const controllers::Write& write, const Sender& sender) override;
  void attribute_to(std::optional<Sender> sender) override { sender_ = sender; }
  void on_time_passing() override;
  void check_rest() const override;

  Time last_move() const override { return last_move_; }
  const GroundTruth& truth() const { return truth_; }

 private:
  void follow(const dialects::Pod& pod, bool is_gone);
  void follow(const dialects::KueueWorkload& workload, bool is_gone);
  void follow(const dialects::ResourceClaim& claim, bool is_gone);
  void follow(const dialects::OwnerObject& owner, size_t task);
  void note_bind(GroundTruth::Pod& pod, const std::string& node);
  void check_constraints(const GroundTruth::Pod& pod) const;
  void check_sums(const GroundTruth::Pod& pod) const;
  void check_eviction(size_t victim, bool is_preempted, Time since);
  bool could_have_known(const GroundTruth::Pod& pod) const;
  void check_starvation() const;
  bool is_excused(size_t task) const;
  [[noreturn]] void reject(std::string_view promise, size_t task, std::string_view what) const;

  const FaultScenario& scenario_;
  const sim::FakeApiServer& cluster_;
  GroundTruth truth_{scenario_};
  Entitlements entitlements_{truth_};
  std::optional<Sender> sender_;
  std::map<std::string, size_t> admissions_;                  // tasks, by their Workload's key
  std::map<std::string, std::set<std::string>> allocations_;  // devices, by their claim's key
  std::map<std::string, Time> last_admitted_;                 // by the name of the task
  std::set<std::string> disputed_claims_;
  std::set<size_t> evicted_;  // since their last bind
  // The tasks whose Workload says that they are preempted. That was checked when the write was
  // sent.
  std::set<size_t> marked_;
  Time last_move_ = kBeginning;
  Time next_look_for_starved_ = kFaultsEnd;
};

}  // namespace muster::faults
