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

// Stands in for the Job controller. It adopts the pods of a dump. It takes a second to count a pod
// as failed, as the real one does, and no time for anything else.
class FakeJobController final : public Watcher {
 public:
  // It ends work that is disrupted wherever it starts, which would go on for ever.
  static constexpr int64_t kMaxLossesPerPod = 100;

  // With `makes_groups` it gives a gang a Workload and a PodGroup, as that of Kubernetes 1.36 does.
  explicit FakeJobController(FakeApiServer& cluster, bool makes_groups = false);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const { return timers_.next_deadline(); }

 private:
  // The pods under one Job's name.
  struct OwnedPods {
    std::string uid = {};                  // of the Job, once it has been seen
    std::map<std::string, int> live = {};  // with the index of each
    std::map<std::string, int> terminating = {};
    std::set<std::string> uncounted = {};  // pods that are not live, and have the finalizer
    Time counts_at = kNever;
    JobRetries retries = {};
    std::vector<std::string> counted = {};
    std::vector<std::pair<std::string, int>> succeeded = {};  // still to be counted
    int64_t successes = 0;                                    // those that were seen to happen
    int64_t losses = 0;
    int64_t next_number = 0;
    Time started = kNever;
    std::optional<dialects::ObjectMeta> group = {};
  };

  void on_change(const dialects::Object& object, bool exists);
  void pod_changed(const dialects::Pod& pod, bool gone);
  static void record_end(const dialects::Pod& pod, bool gone, OwnedPods& owned);
  // Returns when to do that again.
  Time sync(const std::string& key, OwnedPods& owned);
  void count_failures(dialects::Job& job, OwnedPods& owned);
  void remove_finalizers(OwnedPods& owned);
  void sync_pod_group(const dialects::Job* job, OwnedPods& owned);
  bool update_status(dialects::Job& job, OwnedPods& owned);
  // Returns when a pause ends, if one keeps it from adding any.
  Time add_pods(const dialects::Job& job, OwnedPods& owned, int64_t wanted);
  // Returns whether it was admitted.
  bool add_pod(const dialects::Job& job, const OwnedPods& owned, int64_t number);
  void delete_excess_pods(OwnedPods& owned, int64_t wanted);

  FakeApiServer& server_;
  bool makes_groups_;
  FakeQuotaAdmission quota_admission_{server_};
  std::set<std::string> refused_;  // Jobs of which a pod was
  absl::node_hash_map<std::string, OwnedPods> pods_by_job_;
  TimerQueue<std::string> timers_;
};

}  // namespace muster::sim
