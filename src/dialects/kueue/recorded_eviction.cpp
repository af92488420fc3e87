#include "dialects/kueue/recorded_eviction.h"

#include <re2/re2.h>

namespace muster::dialects {

std::optional<RecordedEviction> recorded_eviction(const KueueWorkload& workload) {
  using enum RecordedEviction::Cause;
  const Condition* evicted = workload.status.conditions.find("Evicted");
  if (!evicted || !evicted->is_true) return std::nullopt;
  if (evicted->reason == "Preempted") return RecordedEviction{Preempted, *evicted};
  return RecordedEviction{evicted->message == kSuspendedByUserMessage ? SuspendedByUser : Other,
                          *evicted};
}

bool was_suspended_by_user(const KueueWorkload& workload) {
  const std::optional<RecordedEviction> eviction = recorded_eviction(workload);
  return eviction && eviction->cause == RecordedEviction::Cause::SuspendedByUser;
}

std::string recorded_preemptor(const KueueWorkload& workload) {
  const std::optional<RecordedEviction> eviction = recorded_eviction(workload);
  if (!eviction || eviction->cause != RecordedEviction::Cause::Preempted) return {};
  // A move off an unhealthy node is stored as a preemption too, but no workload caused it.
  if (workload.status.conditions.reason("Preempted") == "NodeFailures") return {};
  static const RE2 kNamespacedName(R"(([a-z0-9-]+/[\w.-]+))");
  std::string first_name;
  RE2::PartialMatch(eviction->condition.message, kNamespacedName, &first_name);
  return first_name;
}

}  // namespace muster::dialects
