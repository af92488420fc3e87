#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/node_hash_map.h>

#include "model/timer_queue.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/job_retries.h"
#include "sim/fakes/quota_admission.h"

namespace muster::sim {

// Stands in for Kubernetes' Job controller, and adopts the pods of a dump. Like the real controller
// it takes a second to count a pod as failed; everything else takes no time.
class FakeJobController final : public Watcher {
 public:
  // A Job fails beyond this many lost pods for each of its own. Work that is disrupted wherever it
  // starts would otherwise keep the simulation going for ever.
  static constexpr int64_t kMaxLossesPerPod = 100;

  // With `makes_groups`, a gang gets a Workload and a PodGroup, as in Kubernetes 1.36.
  explicit FakeJobController(FakeApiServer& server, bool makes_groups = false);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const { return timers_.next_deadline(); }

 private:
  // The pods whose owner has one Job's name.
  struct OwnedPods {
    std::string uid = {};                  // of the Job, once it has been seen
    std::map<std::string, int> live = {};  // the completion index, by pod
    std::map<std::string, int> terminating = {};
    std::set<std::string> uncounted = {};  // pods that are not live but keep the finalizer
    Time counts_at = kNever;               // when the failures in `uncounted` are counted
    JobRetries retries = {};
    std::vector<std::string> counted = {};
    std::vector<std::pair<std::string, int>> succeeded = {};  // still to be counted
    int64_t successes = 0;  // only those seen during the simulation
    int64_t losses = 0;     // live pods that failed or were deleted
    int64_t next_number = 0;
    Time started = kNever;
    std::optional<dialects::ObjectMeta> group = {};
  };

  void on_change(const dialects::Object& object, bool exists);
  void pod_changed(const dialects::Pod& pod, bool gone);
  static void record_end(const dialects::Pod& pod, bool gone, OwnedPods& owned);
  // Reconciles one Job. Returns when to do so again.
  Time sync(const std::string& key, OwnedPods& owned);
  void count_failures(dialects::Job& job, OwnedPods& owned);
  void remove_finalizers(OwnedPods& owned);
  void sync_pod_group(const dialects::Job* job, OwnedPods& owned);
  bool update_status(dialects::Job& job, OwnedPods& owned);
  // Creates the missing pods. Returns when the backoff ends, if that delays any.
  Time add_pods(const dialects::Job& job, OwnedPods& owned, int64_t wanted);
  // Returns false if a ResourceQuota refused the pod.
  bool add_pod(const dialects::Job& job, const OwnedPods& owned, int64_t number);
  void delete_excess_pods(OwnedPods& owned, int64_t wanted);

  FakeApiServer& server_;
  bool makes_groups_;
  FakeQuotaAdmission quota_admission_{server_};
  std::set<std::string> refused_;  // Jobs of which a ResourceQuota refused a pod
  absl::node_hash_map<std::string, OwnedPods> pods_by_job_;
  TimerQueue<std::string> timers_;
};

}  // namespace muster::sim
