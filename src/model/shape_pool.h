#pragma once

#include <map>
#include <memory>

#include "model/pod.h"

namespace muster {

// Gives equal shapes one address, by which the engine's caches are keyed. A shape is freed with its
// last reference. References must stay on the pool's thread, but may outlive the pool.
class ShapePool {
 public:
  ShapeRef intern(const PodShape& shape);
  size_t size() const { return shapes_->size(); }

 private:
  using Shapes = std::map<PodShape, std::weak_ptr<const PodShape>>;
  std::shared_ptr<Shapes> shapes_ = std::make_shared<Shapes>();
};

}  // namespace muster
