#pragma once

#include <string>
#include <string_view>

#include "model/time.h"

// Manifests for tests, each a YAML document that another may follow.
namespace muster::test {

inline constexpr std::string_view kRequireRack =
    "kueue.x-k8s.io/podset-required-topology: example.com/rack";

// The Topology that the sandbox also has.
std::string topology();
// Nodes of 8 GPUs. Those of the rack "b0-r1" are named "b0-r1-n0" and so on.
std::string rack(std::string_view name, int nodes);

// A ClusterQueue with quota in the sandbox's flavor, and a LocalQueue of the same name.
std::string gpu_queue(const std::string& name, int gpus, std::string_view spec = {});

// For the `spec` of a `gpu_queue` that dispatches.
inline constexpr std::string_view kDispatches =
    "admissionChecksStrategy: {admissionChecks: [{name: fleet}]}";
// The admission check `fleet`, and its list of workers, as in "east, west".
std::string dispatch_check(std::string_view clusters);
// `metadata` is further entries of a mapping in YAML's flow style.
std::string worker_cluster(std::string_view name, std::string_view metadata = {});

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
  std::string_view own_annotations = {};  // of a Job itself
  std::string_view own_labels = {};
};

std::string indexed_job(const Work& work);
// Lone pods, named "name-0" and so on.
std::string lone_pods(const Work& work);
// The same pods, as one pod group.
std::string pod_group(const Work& work);

}  // namespace muster::test
