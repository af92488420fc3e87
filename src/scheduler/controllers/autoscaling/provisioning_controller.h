#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "scheduler/controllers/autoscaling/autoscaling_context.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers::autoscaling {

// Creates a ProvisioningRequest for each gang that has quota but lacks nodes, so that an external
// autoscaler adds them. It is also the controller of Kueue's provisioning admission checks.
class ProvisioningController final : public Controller {
 public:
  explicit ProvisioningController(const AutoscalingContext& context) : context_(context) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? sync_timer_.next_deadline() : kAtOnce;
  }

 private:
  static constexpr Duration kMinSyncInterval = std::chrono::seconds(1);
  static constexpr Duration kExpectationTimeout = std::chrono::seconds(10);

  // What is known of one workload's ProvisioningRequests.
  struct RequestState {
    WorkloadId id = WorkloadId::None;
    Time last_needed = {};
    int reported_attempt = 0;  // the last attempt whose failure got an event
    std::string blocker = {};  // why no request can be created
  };

  void sync(Time now);
  void sync_admission_checks(Time now);
  std::optional<dialects::ProvisioningRequestConfig> config_for(
      const cache::WorkloadEntry& entry, const engine::UnmetDemand& demand) const;
  // Creates or retries the workload's request. Returns whether the request is provisioned.
  bool sync_request(const std::string& stem, const engine::UnmetDemand& demand,
                    const dialects::ProvisioningRequestConfig& config, Time now);
  void create_request(const engine::UnmetDemand& demand,
                      const dialects::ProvisioningRequestConfig& config, int attempt, int failures);
  void report_blocker(const cache::WorkloadEntry& entry, const std::string& cause);
  void delete_unused_requests(Time now);
  bool try_expect(const std::string& key, Time now);

  AutoscalingContext context_;
  std::map<std::string, RequestState> states_;  // by the stem of the requests' names
  std::deque<Write> writes_;
  uint64_t revision_ = 0;
  bool has_scale_up_plan_ = false;
  SyncTimer sync_timer_{kMinSyncInterval, kAtOnce};
  Expectations<std::string> expectations_{kExpectationTimeout};  // keyed as `states_`
};

}  // namespace muster::controllers::autoscaling
