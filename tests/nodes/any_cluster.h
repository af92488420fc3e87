#pragma once

#include <functional>
#include <string>
#include <vector>

#include "dialects/core/job.h"
#include "dialects/core/pod.h"

namespace muster::test {

// Two nodes of 8 GPUs.
inline constexpr const char* kFirstNode = "b0-r0-n0";
inline constexpr const char* kSecondNode = "b0-r0-n1";

// Kubelets and a Job controller, real or not, with no scheduler. Everything is in the namespace
// `default`.
class AnyCluster {
 public:
  virtual ~AnyCluster() = default;

  virtual void create(const std::string& manifests) = 0;
  virtual void bind(const std::string& pod, const std::string& node) = 0;
  virtual void remove(const std::string& pod) = 0;
  virtual void force_remove(const std::string& pod) = 0;  // with a grace period of 0
  virtual void evict(const std::string& pod) = 0;         // by the eviction API
  virtual void set_failed(const std::string& pod) = 0;    // only its phase
  virtual void untrack(const std::string& pod) = 0;       // as Muster does
  virtual void set_suspended(const std::string& job, bool suspended) = 0;
  // Returns once the node is known to be unreachable.
  virtual void kill_node(const std::string& node) = 0;

  virtual std::vector<dialects::Pod> pods() = 0;
  virtual dialects::Job job(const std::string& name) = 0;
  // Every state in which a watch has shown the pod, oldest first, even if it is gone.
  virtual std::vector<dialects::Pod> history(const std::string& pod) = 0;
  // Why its containers wait, if they do.
  virtual std::string waiting_reason(const std::string& pod) = 0;

  // Lets time pass until `holds` does, and says whether it did in the end.
  virtual bool wait_until(const std::function<bool()>& holds) = 0;
  // Lets enough time pass for the kubelets and the Job controller to have acted on what they know.
  virtual void settle() = 0;
};

}  // namespace muster::test
