#pragma once

#include <map>
#include <set>
#include <string>

#include "faults/checker.h"
#include "faults/device_ground_truth.h"

namespace muster::faults {

// Checks Muster's promises about cards, claims, volumes and node groups, using only the scenario's
// numbers and the API server's objects.
class DeviceInvariantChecker final : public Checker {
 public:
  DeviceInvariantChecker(const FaultScenario& scenario, sim::FakeApiServer& cluster);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void on_write(const controllers::Write& write, const Sender& sender) override;
  void attribute_to(std::optional<Sender> sender) override { sender_ = sender; }
  void on_time_passing() override {}
  void check_rest() const override;
  Time last_move() const override { return last_move_; }

 private:
  bool is_deposed() const { return sender_ && sender_->is_deposed; }
  void follow(const dialects::Pod& pod, bool is_gone);
  void follow(const dialects::ResourceClaim& claim, bool is_gone);
  void note_bind(const dialects::Pod& pod);
  void check_shares(const dialects::Pod& pod) const;
  void check_cards(const dialects::Pod& pod) const;
  void check_claims(const dialects::Pod& pod) const;
  void check_devices(const dialects::ResourceClaim& claim) const;
  void check_volumes(const dialects::Pod& pod) const;
  void check_binding(const dialects::Object& object) const;
  void check_quota(const dialects::Pod& pod) const;
  void check_progress(size_t task) const;
  [[noreturn]] void reject(std::string_view promise, size_t task, std::string_view what) const;

  const FaultScenario& scenario_;
  const sim::FakeApiServer& cluster_;
  DeviceGroundTruth truth_{scenario_};
  std::optional<Sender> sender_;
  std::set<std::string> bound_;    // pods, by uid
  std::set<std::string> stopped_;  // pods, by uid
  std::set<size_t> lost_pods_;     // tasks that have lost a pod
  std::set<size_t> disputed_;      // tasks that a deposed leader bound or admitted
  // These three count only after the faults have stopped.
  std::map<size_t, int> binds_;        // by task
  std::map<size_t, int> never_bound_;  // pods that went without a node, by task
  int purchases_ = 0;
  Time last_move_ = kBeginning;
};

}  // namespace muster::faults
