#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "dialects/catalog.h"
#include "engine/engine.h"
#include "scheduler/cache/cache.h"

namespace muster::test {

// A Cache and the engine that it feeds, with no controllers and no simulated cluster.
class CacheFixture {
 public:
  void set(const std::string& manifests);
  void remove(const std::string& manifests);
  cache::CacheChanges flush() { return cache.flush(now); }
  // Sets the objects, and flushes.
  cache::CacheChanges apply(const std::string& manifests);

  // The entry of this name in the default namespace. Throws if there is none.
  const cache::WorkloadEntry& entry(std::string_view name) const;
  // What the engine has for that entry. Null if it has nothing.
  const Workload* workload(std::string_view name) const { return engine.workload(entry(name).id); }
  // The name of the entry that the pod is in.
  std::string workload_of_pod(const std::string& pod) const;

  Time now = Time{std::chrono::hours(1)};
  Settings settings;
  engine::Engine engine{settings};
  cache::Cache cache{engine, settings};
};

class CacheTest : public testing::Test, public CacheFixture {};

std::vector<dialects::Object> decode_manifests(const std::string& manifests);

// A node "b0-r0-n0", the flavor "gpu", and the queue "team", which has quota only for GPUs.
std::string node_and_queue();

// In the manifests below, an object's uid is its name unless another is given. `metadata` and
// `spec` are further entries of a mapping in YAML's flow style.
inline constexpr std::string_view kInTeamQueue = "labels: {kueue.x-k8s.io/queue-name: team}";

struct JobManifest {
  std::string name;
  std::string uid = name;
  int pods = 1;
  std::string metadata = std::string(kInTeamQueue);
  std::string limits = "nvidia.com/gpu: 1";
  std::string spec = {};  // of its pods
  std::string status = {};

  std::string yaml() const;
  // The pod of this index, named "name-index".
  std::string pod(int index) const;
  // A Kueue Workload that admits the Job to the queue "team".
  std::string admission() const;
};

// A RayJob "ray" in the queue "team", its RayCluster "ray-x7", and that cluster's pod
// "ray-x7-head".
std::string ray_job();
std::string ray_cluster();
std::string ray_head();

}  // namespace muster::test
