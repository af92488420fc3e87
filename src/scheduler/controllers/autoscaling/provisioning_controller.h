#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "scheduler/controllers/autoscaling/node_group_state.h"
#include "scheduler/controllers/controller.h"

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
  Time next_deadline() const override { return writes_.empty() ? look_at_ : kAtOnce; }

 private:
  // What is known of one workload's ProvisioningRequests.
  struct RequestState {
    WorkloadId id = WorkloadId::None;
    Time last_needed = {};
    Time write_at = {};
    int reported_attempt = 0;  // the last attempt whose failure got an event
    std::string blocker = {};  // why no request can be created
  };

  void sync(Time now);
  void sync_admission_checks(Time now);
  std::optional<dialects::ProvisioningRequestConfig> config_for(
      const cache::WorkloadEntry& entry, const engine::UnmetDemand& unmet_demand) const;
  // Creates or retries the workload's request. Returns whether the request is provisioned.
  bool sync_request(RequestState& state, const engine::UnmetDemand& unmet_demand,
                    const dialects::ProvisioningRequestConfig& config, Time now);
  void create_request(const engine::UnmetDemand& unmet_demand,
                      const dialects::ProvisioningRequestConfig& config, int attempt, int failures);
  void report_blocker(const cache::WorkloadEntry& entry, const std::string& cause);
  void delete_unused_requests(Time now);
  bool may_write(Time& write_at, Time now);
  void look_soon(Time now);

  AutoscalingContext context_;
  std::map<std::string, RequestState> states_;  // by the stem of the requests' names
  std::deque<Write> writes_;
  uint64_t revision_ = 0;
  bool has_scale_up_plan_ = false;
  Time checks_write_at_ = {};
  Time looked_ = {};
  Time look_at_ = kAtOnce;
};

}  // namespace muster::controllers::autoscaling
