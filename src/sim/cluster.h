#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "control/write.h"
#include "dialects/kinds.h"
#include "sim/admission.h"
#include "sim/scenario.h"

namespace muster::sim {

// Hears of each change at once. It must not change the cluster from these functions.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void changed(const dialects::Object& object) = 0;
  virtual void deleted(const dialects::Object& object) = 0;
};

// Stands in for the API server, and holds the virtual clock. Pods and Jobs go by "namespace/name".
class Cluster {
 public:
  explicit Cluster(Time start) : now_(start) {}

  void add_watcher(Watcher& watcher) { watchers_.push_back(&watcher); }
  Time now() const { return now_; }
  void advance_to(Time time) { now_ = time; }

  void perform(Scenario::Act act);
  control::Outcome perform(const control::Write& write);

  // Null for what does not exist.
  const dialects::Pod* pod(const std::string& key) const;
  const dialects::Job* job(const std::string& key) const;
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
  template <typename Type, typename Edit>
  void edit(Store& store, const std::string& key, const Edit& change);

  Time now_;
  Admission admission_;
  Store pods_;
  Store jobs_;
  absl::flat_hash_map<std::string, Duration> run_times_;  // by uid
  uint64_t revision_ = 0;
  std::vector<Watcher*> watchers_;
};

}  // namespace muster::sim
