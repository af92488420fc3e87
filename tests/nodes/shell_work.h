#pragma once

#include <string>

#include "nodes/cluster/image.h"

// Manifests whose containers run a shell script on a real node. Their annotations make a stand-in
// for the kubelet treat them in the same way.
namespace muster::test {

// For the `spec` of a ShellWork: its pods are deleted as soon as their node is known to be dead.
inline constexpr const char* kLeavesDeadNodeAtOnce =
    "tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, "
    "tolerationSeconds: 0}], ";

struct ShellWork {
  std::string name;  // also the pods' label `app`
  int pods = 1;
  int gpus = 8;
  // It runs first. Unless it exits, the container then waits until it is told to stop.
  std::string script = "echo $GPUS";
  int exit_code_on_stop = 143;
  std::string image = kShellImage;
  std::string queue = {};
  // Entries of mappings in YAML's flow style.
  std::string annotations = {};  // of the pods
  std::string limits = {};       // of the container, beside its GPUs
  std::string resources = {};    // of the container, beside `limits`
  std::string container = {};
  std::string spec = {};  // of the pods
  std::string job_spec = {};
};

// An indexed Job for Muster. One with a queue is suspended, as the webhook would have it.
std::string shell_job(const ShellWork& work);
// One pod for Muster, with the work's name.
std::string shell_pod(const ShellWork& work);

}  // namespace muster::test
