#pragma once

#include <string>
#include <string_view>

#include "model/time.h"

// Manifests for tests, each a YAML document that another may follow.
namespace muster::test {

inline constexpr std::string_view kRequireRack =
    "kueue.x-k8s.io/podset-required-topology: example.com/rack";

// The same as the sandbox's.
std::string topology();
// Nodes of 8 GPUs. Those of the rack "b0-r1" are named "b0-r1-n0" and so on.
std::string rack(std::string_view name, int nodes);

// A ClusterQueue with quota in the sandbox's flavor, and a LocalQueue of the same name.
std::string gpu_queue(const std::string& name, int gpus, std::string_view spec = {});

// A group of Cluster API, with nodes of 8 GPUs in the sandbox's flavor and a rack of their own.
struct Machines {
  std::string name;
  int most = 10;
  std::string annotations = {};  // entries of a mapping in YAML's flow style
  int replicas = 0;
  std::string kind = "MachineDeployment";
};

std::string node_group(const Machines& group);

struct Work {
  std::string name;
  int pods = 1;
  int gpus = 8;
  // Entries of a mapping in YAML's flow style.
  std::string_view annotations = {};
  std::string spec = "schedulerName: muster";
  Duration submitted = {};  // of a simulated Job
  std::string queue = {};
};

std::string indexed_job(const Work& work);
// Lone pods, named "name-0" and so on.
std::string lone_pods(const Work& work);
// The same, as one group.
std::string pod_group(const Work& work);

}  // namespace muster::test
