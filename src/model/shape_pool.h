#pragma once

#include <map>
#include <memory>

#include "model/pod.h"

namespace muster {

// Gives equal shapes one address, which is what the engine's caches go by. A shape is dropped with
// its last reference. The references stay on the pool's thread, and may outlive the pool.
class ShapePool {
 public:
  ShapeRef intern(const PodShape& shape);
  size_t size() const { return shapes_->size(); }

 private:
  using Shapes = std::map<PodShape, std::weak_ptr<const PodShape>>;
  std::shared_ptr<Shapes> shapes_ = std::make_shared<Shapes>();
};

}  // namespace muster
