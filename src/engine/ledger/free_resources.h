#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ledger/slot.h"
#include "model/resources.h"

namespace muster::engine {

// A resource request that names its column, to save a lookup for each node. It is valid until
// `FreeResources::revision()` changes.
struct ResourceDemand {
  uint32_t column = kNone;  // kNone: no node offers the resource
  Amount amount = 0;
};

using ResourceDemands = absl::InlinedVector<ResourceDemand, 4>;

// The free resources of every node, stored as one array (column) per resource so that scans over
// nodes vectorise. The amount is negative on a node that others have overcommitted.
class FreeResources {
 public:
  void resize(size_t nodes);

  // Changes the node's allocatable resources from `before` to `after`, and marks all of them free.
  void reset(NodeId node, const Resources& before, const Resources& after);
  // A sign of 1 takes the resources, and -1 gives them back.
  void charge(NodeId node, const ResourceDemands& demands, int sign);
  void charge(NodeId node, const Resources& requests, int sign) {
    charge(node, demands(requests), sign);
  }

  // Adjusts for accelerators that are not allocatable resources, and so have no column.
  void add_free_accelerators(NodeId node, Amount count) { free_accelerators_[node] += count; }

  ResourceDemands demands(const Resources& requests) const;
  // The same for a shape's requests, but cached. The result is valid until the next call.
  const ResourceDemands& demands_of(const ShapeRef& shape);
  uint64_t revision() const { return revision_; }

  Amount free(const ResourceDemand& demand, NodeId node) const {
    return demand.column == kNone ? 0 : columns_[demand.column].free[node];
  }
  Amount free(std::string_view resource, NodeId node) const;
  // The number of accelerators of which no part is in use.
  Amount free_accelerators(NodeId node) const { return free_accelerators_[node]; }

  // How many pods with these demands fit on the node, up to the size of the largest workload.
  int32_t copies(const ResourceDemands& demands, NodeId node) const {
    // Dividing doubles is exact up to kMaxAmount, and several times faster than dividing integers.
    double copies = kMaxWorkloadPods;
    for (const ResourceDemand& demand : demands) {
      const Amount left = free(demand, node);
      if (left < demand.amount) return 0;
      copies = std::min(copies, static_cast<double>(left) / static_cast<double>(demand.amount));
    }
    return static_cast<int32_t>(copies);
  }
  // Whether some demand exceeds what any node has ever offered.
  bool is_oversized(const ResourceDemands& demands) const;
  // The nodes on which at least one such pod fits, in order of id.
  std::vector<NodeId> nodes_with_room(const ResourceDemands& demands) const;

 private:
  struct Column {
    std::vector<Amount> free;
    std::vector<bool> offered;
    size_t offering_nodes = 0;
    Amount most_offered = 0;
    bool accelerator = false;
  };

  struct CachedDemands {
    ShapeRef shape;  // keeps its address from being reused
    uint64_t revision = 0;
    ResourceDemands demands;
  };

  Column& column_for(const std::string& resource);
  void withdraw(const std::string& resource, NodeId node);

  std::vector<Column> columns_;
  std::vector<uint32_t> unused_columns_;
  absl::flat_hash_map<std::string, uint32_t> by_resource_;
  std::vector<Amount> free_accelerators_;
  uint64_t revision_ = 0;
  std::array<CachedDemands, 64> cached_demands_;  // by a hash of the shape's address
};

}  // namespace muster::engine
