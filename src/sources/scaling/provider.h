#pragma once

#include <string>
#include <vector>

#include "dialects/scaling/node_group.h"

namespace muster::sources {

// Where node groups come from. Its calls block, and are made one at a time.
class Provider {
 public:
  struct Receipt {
    enum class Kind { Done, Outdated, Refused, Unknown };

    Kind kind = Kind::Done;
    std::string message = {};
  };

  virtual ~Provider() = default;

  virtual std::string name() const = 0;
  // Both throw std::runtime_error, but `resize` only while the size is sure to be unchanged.
  virtual std::vector<dialects::NodeGroupObject> list() = 0;
  virtual Receipt resize(const dialects::Metadata& group, const dialects::Resizing& change) = 0;
};

}  // namespace muster::sources
