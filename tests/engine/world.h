#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/engine.h"

// A small cluster and its work, as the values that the engine takes.
namespace muster::test {

inline const std::string kBlock = "block";
inline const std::string kRack = "rack";
inline const std::string kHost(kHostnameLabel);
inline const std::string kGpu(muster::kGpu);

// A node named "b0-r1-n2" is in block b0 and rack r1.
inline Node gpu_node(const std::string& name, Amount gpus = 8) {
  return {.name = name,
          .labels = {{kBlock, name.substr(0, 2)}, {kRack, name.substr(3, 2)}, {kHost, name}},
          .allocatable = {{kGpu, gpus}, {"pods", 110}}};
}

inline PodShape gpu_shape(Amount gpus) {
  PodShape shape{.requests = {{"pods", 1}}};
  if (gpus > 0) shape.requests.set(kGpu, gpus);
  return shape;
}

inline ProfileRef profile_of(const PodShape& shape, Labels labels = {}) {
  return std::make_shared<PodProfile>(
      PodProfile{std::make_shared<PodShape>(shape), "default", std::move(labels)});
}

inline Topology network() { return {"network", {kBlock, kRack, kHost}}; }

// Its pods are numbered from `first_pod`.
inline Group pod_set(int first_pod, int pods, const ProfileRef& profile,
                     TopologyRequest request = {}) {
  Group group{.name = "main", .topology_request = std::move(request)};
  for (int rank = 0; rank < pods; ++rank) {
    group.members.push_back({static_cast<PodId>(first_pod + rank), rank, rank, profile});
  }
  return group;
}

// Decides, and sends every bind. Returns the node of each pod, by its number.
inline std::map<int, std::string> decide_and_bind(engine::Engine& engine, Time now = {}) {
  std::map<int, std::string> nodes;
  for (const auto& bind : engine.decide(now, INT64_MAX).binds) {
    if (const std::string* node = engine.begin_bind(bind.pod)) {
      nodes[static_cast<int>(bind.pod)] = *node;
    }
  }
  return nodes;
}

}  // namespace muster::test
