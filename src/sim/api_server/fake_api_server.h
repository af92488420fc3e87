#pragma once

#include <optional>
#include <set>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "dialects/catalog.h"
#include "scheduler/controllers/write.h"
#include "sim/api_server/fake_admission.h"
#include "sim/api_server/object_store.h"
#include "sim/api_server/write_handler.h"
#include "sim/scenario.h"

namespace muster::sim {

// Stands in for the API server. To the storage of an ObjectStore it adds admission, the rules for a
// manifest of an object that exists already, and the lifecycle of a pod with its graceful deletion
// and the Job controller's finalizer.
class FakeApiServer : public ObjectStore {
 public:
  FakeApiServer(Time start, const Settings& settings)
      : ObjectStore(start), settings_(settings), catalog_(settings) {}

  const Settings& settings() const { return settings_; }
  const dialects::Catalog& catalog() const { return catalog_; }
  const FakeAdmission& admission() const { return admission_; }

  // Applies or deletes a manifest, as a user would with kubectl.
  void perform(Scenario::TimedChange change);
  // Applies one of Muster's writes.
  controllers::Outcome perform(const controllers::Write& write);

  // Creates a pod as a controller would: with its defaults, but without Muster's webhook.
  void create(dialects::Pod pod, std::optional<Duration> runs_for);
  // Sets the status that a pod gets at once when it is bound. This only edits the given value.
  void start(dialects::Pod& pod) const;
  void set_ready(const std::string& key, bool is_ready);
  void end_pod(const std::string& key, dialects::Phase phase, int exit_code = 0);
  // Fails a pod as a kubelet does that has no room for it.
  void reject_pod(const std::string& key);
  // Gives a pod the condition DisruptionTarget.
  void disrupt_pod(const std::string& key);
  // A graceful deletion: a running pod stays, terminating, until its kubelet erases it.
  void delete_pod(const std::string& key);
  // A deletion without a grace period. A pod with the Job's finalizer stays until it loses that.
  void erase_pod(const std::string& key);
  // The watchers are not told if the pod has succeeded and stays, since there are very many such.
  void remove_job_finalizer(const std::string& key);

 private:
  void apply(dialects::Pod pod, std::optional<Duration> runs_for);
  void apply(dialects::Job job, std::optional<Duration> runs_for);
  void apply(dialects::FrameworkJob framework, std::optional<Duration> runs_for);
  void apply(dialects::PodGroup group, std::optional<Duration> runs_for);
  void apply(dialects::volcano::VolcanoCronJob cron, std::optional<Duration> runs_for);
  void apply(dialects::PersistentVolumeClaim claim);
  void end_pod_as(const dialects::Pod& ended);
  void remove(const dialects::Object& object);
  void pass_through(const dialects::Object& object, bool exists);

  const Settings& settings_;
  dialects::Catalog catalog_;
  FakeAdmission admission_{settings_, catalog_.job_kinds()};
  WriteHandler write_handler_{*this};
  // Queued Jobs as they were submitted, before Muster edited them.
  absl::flat_hash_map<std::string, dialects::Job> submitted_;
  std::set<std::string> finalizing_;  // deleted pods that only their finalizer keeps
};

}  // namespace muster::sim
