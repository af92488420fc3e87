#pragma once

#include <string>
#include <vector>

#include "dialects/autoscaling/node_group.h"

namespace muster::clients {

// A source of node groups that Muster can resize. Its calls block, and are made one at a time.
class NodeGroupProvider {
 public:
  struct ResizeResult {
    enum class Kind { Done, Outdated, Refused, Unknown };

    Kind kind = Kind::Done;
    std::string message = {};
  };

  virtual ~NodeGroupProvider() = default;

  virtual std::string name() const = 0;
  // Both throw std::runtime_error, but `resize` throws only when the size is certainly unchanged.
  virtual std::vector<dialects::NodeGroupObject> list() = 0;
  virtual ResizeResult resize(const dialects::ObjectMeta& group,
                              const dialects::NodeGroupResize& change) = 0;
};

}  // namespace muster::clients
