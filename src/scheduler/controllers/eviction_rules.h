#pragma once

#include <optional>
#include <string>

#include "dialects/kueue/queues.h"
#include "engine/engine.h"
#include "model/settings.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers {

// Why a workload must give up its quota, and what its Kueue Workload should then say.
struct EvictionReason {
  const char* reason;  // of the Evicted condition
  std::string message;
  // The brake does not apply: the work brought the eviction on itself, or the engine has already
  // asked the brake.
  bool is_exempt = false;
  const char* preempted = nullptr;  // the reason of the Preempted condition, for a preemption
  bool uses_retry = false;
  std::optional<Time> requeue_at = {};
};

// Finds the first reason to evict a workload whose Kueue Workload records an admission. Preemptions
// are the engine's decisions; the other rules cover deactivation, stopped queues, admission checks,
// edits of the owner, and timeouts.
class EvictionRules {
 public:
  EvictionRules(const cache::WorkloadEntry& entry, const engine::Engine& engine,
                const dialects::KueueQueues& queues, const ReadinessSettings& readiness,
                Duration gang_timeout, Time now)
      : entry_(entry),
        kueue_workload_(*entry.kueue_workload),
        engine_(engine),
        queues_(queues),
        readiness_(readiness),
        gang_timeout_(gang_timeout),
        now_(now) {}

  std::optional<EvictionReason> find();
  // The earliest timeout that `find` saw running.
  Time next_deadline() const { return next_deadline_; }

 private:
  std::optional<EvictionReason> check_deactivation();
  std::optional<EvictionReason> check_engine() const;
  std::optional<EvictionReason> check_failed_start() const;
  std::optional<EvictionReason> check_stopped_queues() const;
  std::optional<EvictionReason> check_admission_checks() const;
  std::optional<EvictionReason> check_pods() const;
  std::optional<EvictionReason> check_handover_timeout();
  std::optional<EvictionReason> check_ready_timeout();

  EvictionReason for_partial_gang(std::string message) const;
  EvictionReason with_backoff(std::string message, const char* reason = "PodsReadyTimeout") const;
  Time admitted_at() const;
  bool is_due(Time time);

  const cache::WorkloadEntry& entry_;
  const dialects::KueueWorkload& kueue_workload_;
  const engine::Engine& engine_;
  const dialects::KueueQueues& queues_;
  const ReadinessSettings& readiness_;
  Duration gang_timeout_;
  Time now_;
  Time next_deadline_ = kNever;
};

}  // namespace muster::controllers
