#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "dialects/core/pod_mutation.h"
#include "model/timer_queue.h"
#include "model/workload.h"
#include "scheduler/cache/pod_defaults.h"

namespace muster::cache {

// What admission makes of the templates of workloads, as dry runs of their pods have shown it.
// Templates that are alike share one dry run, which is repeated while any of them is in use.
class DryRunCache {
 public:
  struct Request {
    uint64_t key = 0;
    std::string ns;
    dialects::DryRunRequest pod;
  };

  // What a template is a part of.
  struct TemplateInfo {
    WorkloadId workload = WorkloadId::None;  // with none, nothing is asked
    std::string role = {};
    std::string owner_api_version = {};
    Labels node_selector = {};  // that its flavor is likely to add
    // It has been given its flavor since it was first seen, and is otherwise as it was then.
    bool has_flavor = false;
  };

  struct Result {
    const dialects::PodTemplate* admitted = nullptr;
    bool is_refused = false;
  };

  struct AffectedWorkloads {
    std::vector<WorkloadId> changed = {};     // they must be planned again
    std::vector<WorkloadId> unanswered = {};  // they have waited in vain
  };

  explicit DryRunCache(const PodDefaults& defaults) : defaults_(defaults) {}

  // Without this no dry run is asked for, and `mutate` changes nothing.
  void enable() { is_enabled_ = true; }
  void advance_to(Time now) { now_ = now; }

  // Changes the pod as the last answer for its template says, and asks for one if that is too old.
  void mutate(dialects::Pod& pod, const TemplateInfo& info);
  // A placeholder has been through admission, and may be what leaves no quota for a dry run.
  void record_placeholder(const dialects::PodTemplate& pods);
  void forget(WorkloadId user);
  // Admission may now do something else in this namespace, or with none in all.
  void expire(const std::string& ns = {});
  // Those of the namespace that have failed are tried again soon.
  void retry(const std::string& ns);

  bool is_awaited_by(WorkloadId user) const;
  bool is_awaited() const { return awaited_ > 0; }

  std::optional<Request> take_due(Time now);
  AffectedWorkloads record_result(uint64_t key, const Result& result, Time now);
  Time next_deadline() const { return timers_.next_deadline(); }

 private:
  struct Entry {
    Request request;
    std::optional<dialects::PodMutation> mutation = {};
    Time answered = Time::min();
    Duration backoff = {};  // after a failure
    bool is_requested = false;
    bool is_reduced = false;  // the pod that is out has no requests
    absl::btree_set<WorkloadId> users = {};
    absl::btree_set<WorkloadId> waiters = {};  // the users that came when it had no recent answer
  };

  // A template's key takes some microseconds, and is needed whenever its workload changes.
  struct Use {
    std::shared_ptr<const std::string> source = {};
    Labels node_selector = {};
    uint64_t key = 0;
  };

  // A webhook that hangs in one namespace must not hold up the others.
  struct Namespace {
    int in_flight = 0;
    std::deque<uint64_t> deferred = {};
  };

  uint64_t add_user(const dialects::Pod& pod, const TemplateInfo& info);
  static Request request_of(const Entry& entry);
  void remove_user(uint64_t key, WorkloadId user);
  void finish_request(const std::string& ns, Time now);
  // Returns whether that is news.
  bool store_mutation(Entry& entry, dialects::PodTemplate admitted);

  const PodDefaults& defaults_;
  absl::flat_hash_map<uint64_t, Entry> entries_;
  absl::flat_hash_map<WorkloadId, std::map<std::string, Use>> uses_;  // by role
  std::map<std::string, Namespace> namespaces_;
  std::map<std::string, absl::btree_set<uint64_t>> failed_;  // since the last `retry`, by namespace
  TimerQueue<uint64_t> timers_;
  Time now_ = {};
  size_t awaited_ = 0;  // the waiters of all entries
  bool is_enabled_ = false;
  // The last answers say so. It stands in for the answer of a template that has none.
  bool tolerates_extended_resources_ = false;
};

}  // namespace muster::cache
