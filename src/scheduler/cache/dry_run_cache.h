#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "dialects/core/pod_mutation.h"
#include "model/round_robin_queue.h"
#include "model/timer_queue.h"
#include "model/workload.h"
#include "scheduler/cache/pod_defaults.h"

namespace muster::cache {

// How admission webhooks change the pods of each template, as learned from creating one pod with
// `dryRun`. Equivalent templates share one dry run, which is repeated while any of them is in use.
class DryRunCache {
 public:
  struct Request {
    uint64_t key = 0;
    std::string ns;
    dialects::DryRunRequest pod;
  };

  // The workload and role that a template belongs to.
  struct TemplateInfo {
    WorkloadId workload = WorkloadId::None;  // with None, no dry run is requested
    std::string role = {};
    std::string owner_api_version = {};
    // Its queue and priority class. Within a namespace, the dry runs of each such pair take turns.
    std::string line = {};
    Labels node_selector = {};  // what its flavor is likely to add
    // The workload is admitted, so its template has changed only by the addition of its flavor, and
    // the dry run of the original template still applies.
    bool has_flavor = false;
  };

  struct Result {
    const dialects::PodTemplate* admitted = nullptr;
    bool is_refused = false;
  };

  struct AffectedWorkloads {
    std::vector<WorkloadId> changed = {};     // these must be built again
    std::vector<WorkloadId> unanswered = {};  // these waited, and the dry run failed
  };

  explicit DryRunCache(const PodDefaults& defaults) : defaults_(defaults) {}

  // Until this is called, no dry run is requested and `mutate` changes nothing.
  void enable() { is_enabled_ = true; }
  void advance_to(Time now) { now_ = now; }

  // Applies the template's latest result to the pod, and requests a dry run if that result is too
  // old.
  void mutate(dialects::Pod& pod, const TemplateInfo& info);
  // Call this when a placeholder pod has shown that admission adds tolerations for extended
  // resources. Placeholders can fill a ResourceQuota, so that no dry run shows it.
  void assume_extended_tolerations() { tolerates_extended_resources_ = true; }
  void forget(WorkloadId user);
  // Repeats the dry runs of a namespace, or of all if `ns` is empty, because admission may now give
  // another result. Each is repeated once more, when admission is sure to know of the change.
  void expire(const std::string& ns = {});
  // Retries the namespace's failed dry runs without waiting for their full backoff.
  void retry(const std::string& ns);

  bool is_awaited_by(WorkloadId user) const;
  bool is_awaited() const { return awaited_ > 0; }

  // Makes the dry runs urgent that the workload waits for, since it could start but for them.
  void expedite(WorkloadId user);

  std::optional<Request> take_urgent(Time now) { return take_from(urgent_, now); }
  bool has_urgent() const;
  // Takes any dry run that is due, the urgent ones first.
  std::optional<Request> take_due(Time now);
  Time next_deadline() const;
  AffectedWorkloads record_result(uint64_t key, const Result& result, Time now);

 private:
  struct Entry {
    Request request;
    std::string line;  // the namespace, a slash, and the line of its first user
    std::optional<dialects::PodMutation> mutation = {};
    Time sent = Time::min();
    Time answered = Time::min();
    Time trusted_from = Time::min();  // a dry run that was sent earlier is repeated at this time
    Duration backoff = {};            // zero unless the last try failed
    bool is_requested = false;        // it is in flight, or waits for its turn
    bool is_urgent = false;
    bool is_reduced = false;  // the pod in flight has no requests
    absl::btree_set<WorkloadId> users = {};
    absl::btree_set<WorkloadId> waiters = {};  // users that arrived without a recent result
  };

  // Caches a template's key, which takes microseconds to compute and is needed whenever the
  // workload changes.
  struct Use {
    std::shared_ptr<const std::string> source = {};
    Labels node_selector = {};
    uint64_t key = 0;
    std::string owner_uid = {};
  };

  uint64_t add_user(const dialects::Pod& pod, const TemplateInfo& info);
  static Request request_of(const Entry& entry);
  void remove_user(uint64_t key, WorkloadId user);
  void request(Entry& entry);
  bool may_send_to(const std::string& line) const;
  std::optional<Request> take_from(RoundRobinQueue<uint64_t>& queue, Time now);
  // Returns whether the mutation differs from the previous one.
  bool store_mutation(Entry& entry, dialects::PodTemplate admitted);

  const PodDefaults& defaults_;
  absl::flat_hash_map<uint64_t, Entry> entries_;
  absl::flat_hash_map<WorkloadId, std::map<std::string, Use>> uses_;  // by role
  // The requested entries that have not been sent, and by namespace the number that have.
  RoundRobinQueue<uint64_t> urgent_;
  RoundRobinQueue<uint64_t> others_;
  std::map<std::string, int> in_flight_;
  std::map<std::string, absl::btree_set<uint64_t>> failed_;  // since the last `retry`, by namespace
  TimerQueue<uint64_t> timers_;
  Time now_ = {};
  Time trusted_from_ = Time::min();  // for new entries: when admission knows of the last change
  size_t awaited_ = 0;               // the waiters of all entries
  bool is_enabled_ = false;
  // Whether the latest results added tolerations for extended resources. Templates without a result
  // are assumed to get the same.
  bool tolerates_extended_resources_ = false;
};

}  // namespace muster::cache
