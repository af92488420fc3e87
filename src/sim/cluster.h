#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "assembly/classes.h"
#include "assembly/queue_book.h"
#include "control/write.h"
#include "dialects/kinds.h"
#include "sim/scenario.h"

namespace muster::sim {

// Hears of each change at once. It must not change the cluster from these functions.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void changed(const dialects::Object& object) = 0;
  virtual void deleted(const dialects::Object& object) = 0;
};

// Stands in for the API server and the webhook, and holds the virtual clock. Pods and Jobs go by
// "namespace/name".
class Cluster {
 public:
  Cluster(Time start, const Settings& settings)
      : now_(start), settings_(settings), book_(settings) {}

  void add_watcher(Watcher& watcher) { watchers_.push_back(&watcher); }
  Time now() const { return now_; }
  void advance_to(Time time) { now_ = time; }

  void perform(Scenario::Act act);
  control::Outcome perform(const control::Write& write);

  // Null for what does not exist.
  const dialects::Pod* pod(const std::string& key) const;
  const dialects::Job* job(const std::string& key) const;
  const dialects::WorkloadObject* workload(const std::string& key) const;
  // The true run time of a pod or a Job.
  std::optional<Duration> runs_for(const std::string& uid) const;

  void create(dialects::Pod pod, std::optional<Duration> runs_for);
  void end_pod(const std::string& key, dialects::Phase phase);
  // A running pod stays for its grace period, after which its kubelet erases it.
  void delete_pod(const std::string& key);
  void erase_pod(const std::string& key);
  void update_status(dialects::Job job);

 private:
  // Held as the variant, so that watchers get it without a copy.
  using Store = absl::node_hash_map<std::string, dialects::Object>;

  void apply(dialects::Pod pod, std::optional<Duration> runs_for);
  void apply(dialects::Job job, std::optional<Duration> runs_for);
  void remove(const dialects::Object& object);
  void introduce(dialects::Metadata& metadata, std::optional<Duration> runs_for);
  void erase(Store& store, const std::string& key);
  void put(Store& store, dialects::Object object);
  void publish(dialects::Object& object);
  void tell(const dialects::Object& object, bool exists);

  // cluster_writes.cpp. Each returns whether the write still applies.
  template <typename Type, typename Edit>
  bool edit_version(Store& store, const dialects::Metadata& seen, const Edit& change);
  bool accept(const control::Bind& bind);
  bool accept(const control::Ungate& ungate);
  bool accept(const control::SetWaiting& waiting);
  bool accept(const control::Evict& evict);
  bool accept(const control::SetSuspended& change);
  bool accept(const control::EditJob& edit);
  bool accept(const control::CreateWorkload& create);
  bool accept(const control::SetTerms& change);
  bool accept(const control::SetWorkloadStatus& change);
  bool accept(const control::DeleteWorkload& removal);
  static bool accept(const control::SetQueueStatus& /*change*/) { return true; }
  static bool accept(const control::Announce& /*event*/) { return true; }

  Time now_;
  const Settings& settings_;
  assembly::QueueBook book_;
  assembly::Classes classes_;
  absl::flat_hash_map<std::string, dialects::Job> submitted_;  // queued Jobs, before any edit
  Store workloads_;
  Store pods_;
  Store jobs_;
  absl::flat_hash_map<std::string, Duration> run_times_;  // by uid
  uint64_t revision_ = 0;
  std::vector<Watcher*> watchers_;
};

}  // namespace muster::sim
