#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/node_hash_map.h>

#include "model/agenda.h"
#include "sim/cluster.h"
#include "sim/job_retries.h"
#include "sim/quota_gate.h"

namespace muster::sim {

// Stands in for the Job controller. It adopts the pods of a dump. It takes a second to count a pod
// as failed, as the real one does, and no time for anything else.
class JobController final : public Watcher {
 public:
  // It ends work that is disrupted wherever it starts, which would go on for ever.
  static constexpr int64_t kMaxLossesPerPod = 100;

  // With `makes_groups` it gives a gang a Workload and a PodGroup, as that of Kubernetes 1.36 does.
  explicit JobController(Cluster& cluster, bool makes_groups = false);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time wake() const { return agenda_.wake(); }

 private:
  // The pods under one Job's name.
  struct Brood {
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
    std::optional<dialects::Metadata> group = {};
  };

  void follow(const dialects::Object& object, bool exists);
  void pod_changed(const dialects::Pod& pod, bool gone);
  static void note_end(const dialects::Pod& pod, bool gone, Brood& brood);
  // Returns when to do that again.
  Time sync(const std::string& key, Brood& brood);
  void count_failures(dialects::Job& job, Brood& brood);
  void untrack_all(Brood& brood);
  void keep_group(const dialects::Job* job, Brood& brood);
  bool update_status(dialects::Job& job, Brood& brood);
  // Returns when a pause ends, if one keeps it from adding any.
  Time add_pods(const dialects::Job& job, Brood& brood, int64_t wanted);
  // Returns whether it was admitted.
  bool add_pod(const dialects::Job& job, const Brood& brood, int64_t number);
  void cull(Brood& brood, int64_t wanted);

  Cluster& cluster_;
  bool makes_groups_;
  QuotaGate gate_{cluster_};
  std::set<std::string> refused_;  // Jobs of which a pod was
  absl::node_hash_map<std::string, Brood> broods_;
  Agenda<std::string> agenda_;
};

}  // namespace muster::sim
