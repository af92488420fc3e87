#pragma once

#include <map>
#include <string>

#include "dialects/frameworks/framework.h"

namespace muster::dialects {

// Kubeflow Trainer's TrainingRuntime or ClusterTrainingRuntime.
struct TrainingRuntime {
  Metadata metadata;
  std::string spec = {};  // as JSON
  std::string problem = {};
};

TrainingRuntime decode_training_runtime(const objects::Value& object);

class Runtimes {
 public:
  void set(const TrainingRuntime& runtime) { specs_[runtime.metadata.key()] = runtime.spec; }
  void remove(const TrainingRuntime& runtime) { specs_.erase(runtime.metadata.key()); }

  // Gives a TrainJob the roles of the JobSet that will be made for it, or else a problem.
  void apply(Framework& framework) const;

 private:
  std::map<std::string, std::string> specs_;
};

}  // namespace muster::dialects
