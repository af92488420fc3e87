#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "dialects/catalog.h"
#include "dialects/kueue/queues.h"
#include "scheduler/cache/pod_defaults.h"
#include "scheduler/controllers/write.h"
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
class FakeApiServer {
 public:
  FakeApiServer(Time start, const Settings& settings)
      : now_(start), settings_(settings), catalog_(settings), queues_(settings) {}

  void add_watcher(Watcher& watcher) { watchers_.push_back(&watcher); }
  const Settings& settings() const { return settings_; }
  const dialects::Catalog& catalog() const { return catalog_; }
  Time now() const { return now_; }
  void advance_to(Time time) { now_ = time; }

  void perform(Scenario::TimedChange change);
  controllers::Outcome perform(const controllers::Write& write);
  // What the webhook does to a new Job or framework. Returns whether it is to be held.
  template <typename Work>
  bool apply_webhook(Work& work) const {
    const std::string& ns = work.metadata.ns;
    const bool holds = dialects::apply_defaults(work, settings_, queues_.unlabelled_policy(ns),
                                                catalog_.job_kinds());
    work.delegated |=
        holds && work.dispatch_source && queues_.route(ns, work.queue_request.queue).dispatches;
    return holds;
  }

  // Null for what does not exist.
  const dialects::Pod* pod(const std::string& key) const;
  const dialects::Job* job(const std::string& key) const;
  const dialects::NodeObject* node(const std::string& name) const;
  const dialects::KueueWorkload* workload(const std::string& key) const;
  const dialects::FrameworkJob* framework(const std::string& key) const;
  const dialects::PodGroup* group(const std::string& key) const;
  const dialects::ResourceClaim* device_claim(const std::string& key) const;
  const dialects::PersistentVolumeClaim* volume_claim(const std::string& key) const;
  const dialects::PersistentVolume* volume(const std::string& name) const;
  std::vector<const dialects::Pod*> pods_in(const std::string& ns) const;
  dialects::PodTemplate with_defaults(const dialects::Pod& pod) const;
  static std::string key_of(const std::string& ns, const dialects::OwnerReference& framework) {
    return framework.kind + '/' + ns + '/' + framework.name;
  }
  static std::string key_of(const dialects::OwnerObject& framework) {
    return framework.type() + '/' + framework.metadata.key();
  }
  // The true run time of a pod or a Job.
  std::optional<Duration> runs_for(const std::string& uid) const;

  void create(dialects::Pod pod, std::optional<Duration> runs_for);
  void set_ready(const std::string& key, bool is_ready);
  void end_pod(const std::string& key, dialects::Phase phase, int exit_code = 0);
  // For lack of room.
  void reject_pod(const std::string& key);
  // Gives it the condition DisruptionTarget.
  void disrupt_pod(const std::string& key);
  // A running pod stays until its kubelet erases it.
  void delete_pod(const std::string& key);
  // A pod that its Job tracks stays until it is untracked.
  void erase_pod(const std::string& key);
  // Nobody is told of a pod that has succeeded and stays, since there are very many.
  void remove_job_finalizer(const std::string& key);
  // As a controller would: a node, a pod, a Job, a PodGroup, a claim or a volume.
  void update(dialects::Object object);
  void end_framework(const std::string& key);

 private:
  // Held as the variant, so that watchers get it without a copy.
  using Store = absl::node_hash_map<std::string, dialects::Object>;

  void apply(dialects::Pod pod, std::optional<Duration> runs_for);
  void apply(dialects::Job job, std::optional<Duration> runs_for);
  void apply(dialects::FrameworkJob framework, std::optional<Duration> runs_for);
  void apply(dialects::PersistentVolumeClaim claim);
  void apply(dialects::volcano::VolcanoCronJob cron, std::optional<Duration> runs_for);
  void remove(const dialects::Object& object);
  void start(dialects::Pod& pod) const;
  template <typename Edit>
  void edit_pod(const std::string& key, const Edit& change);
  // Null for the kinds that nothing here writes to.
  Store* store_for(const dialects::Object& object);
  void assign_identity(dialects::ObjectMeta& metadata, std::optional<Duration> runs_for);
  void erase(Store& store, const std::string& key);
  void put(Store& store, dialects::Object object);
  void publish(dialects::Object& object);
  void tell(const dialects::Object& object, bool exists);

  // cluster_writes.cpp. Each returns whether the write still applies.
  template <typename Type, typename Edit>
  bool edit_version(Store& store, const dialects::ObjectMeta& seen, const Edit& change,
                    const std::string& prefix = {});
  bool has_pod(const dialects::ObjectMeta& seen) const;
  bool accept(const controllers::Bind& bind);
  bool accept(const controllers::Ungate& ungate);
  bool accept(const controllers::SetWaiting& waiting);
  bool accept(const controllers::Evict& evict);
  bool accept(const controllers::RemoveJobFinalizer& remove_job_finalizer);
  bool accept(const controllers::ForceDelete& force);
  bool accept(const controllers::SetNodeAside& mark);
  bool accept(const controllers::SetSuspended& change);
  bool accept(const controllers::EditJob& edit);
  bool accept(const controllers::CreateWorkload& create);
  bool accept(const controllers::PatchWorkloadSpec& change);
  bool accept(const controllers::SetWorkloadStatus& change);
  bool accept(const controllers::DeleteWorkload& removal);
  bool accept(const controllers::SaveHistory& save);
  bool accept(const controllers::SetGroupStatus& change);
  bool accept(const controllers::SetJobStatus& change);
  bool accept(const controllers::FailPod& failure);
  bool accept(const controllers::GenericWrite& generic_write);
  void erase_volcano_job(const std::string& key);
  bool restate_policy(const controllers::GenericWrite& generic_write);
  bool accept(const controllers::EditResourceClaim& edit);
  bool accept(const controllers::SetExtendedClaim& name);
  bool accept(const controllers::BindVolume& give);
  bool accept(const controllers::SetSelectedNode& select);
  bool accept(const controllers::LabelNode& change);
  bool accept(const controllers::ToggleScaleDownTaint& mark);
  bool accept(const controllers::MirrorStatus& change);
  // Nothing here reads the others.
  static bool accept(const auto& /*write*/) { return true; }

  Time now_;
  const Settings& settings_;
  dialects::Catalog catalog_;
  formats::JsonParser parser_;
  cache::KueueQueues queues_;
  cache::PodDefaults pod_defaults_{settings_};
  absl::flat_hash_map<std::string, dialects::Job> submitted_;  // queued Jobs, before any edit
  Store workloads_;
  Store pods_;
  std::set<std::string> finalizing_;  // pods that only their finalizer keeps
  Store jobs_;
  Store nodes_;
  Store device_claims_;
  Store volume_claims_;
  Store volumes_;
  Store cron_jobs_;  // Volcano's
  Store policies_;
  Store owners_;  // frameworks and groups, by "type/namespace/name"
  absl::flat_hash_map<std::string, Duration> run_times_;  // by uid
  uint64_t revision_ = 0;
  std::vector<Watcher*> watchers_;
};

}  // namespace muster::sim
