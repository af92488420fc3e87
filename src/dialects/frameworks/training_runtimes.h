#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "dialects/frameworks/framework_job.h"

namespace muster::dialects {

// Kubeflow Trainer creates one JobSet for each TrainJob, with the same name.
inline constexpr std::string_view kJobSetType = "JobSet.jobset.x-k8s.io";

// Kubeflow Trainer's TrainingRuntime or ClusterTrainingRuntime.
struct TrainingRuntime {
  ObjectMeta metadata;
  std::string spec = {};  // as JSON
  std::string error = {};
};

TrainingRuntime decode_training_runtime(const formats::Value& object);

// Resolves TrainJobs against their runtimes. As in Trainer, a TrainJob keeps the version of the
// runtime that it first found, even while it is suspended.
class TrainingRuntimes {
 public:
  void set(const TrainingRuntime& runtime);
  void remove(const TrainingRuntime& runtime) { specs_.erase(runtime.metadata.key()); }

  // Gives a TrainJob the roles of its JobSet, or of the JobSet that Trainer will create, or else an
  // error. `job_set` is the JobSet of the same name, if one exists.
  void apply(FrameworkJob& framework, const FrameworkJob* job_set = nullptr);
  void forget(const FrameworkJob& framework);

 private:
  using Spec = std::shared_ptr<const std::string>;
  struct Snapshot {
    std::string uid;  // of the TrainJob
    Spec spec;
  };

  // Both throw InputError.
  Spec spec_for(const ObjectMeta& job, const formats::Value& reference) const;
  std::vector<Role> render_roles(const FrameworkJob& job);

  std::map<std::string, Spec> specs_;
  std::map<std::string, Snapshot> snapshots_;  // by TrainJob
};

}  // namespace muster::dialects
