#include "model/shape_pool.h"

namespace muster {

ShapeRef ShapePool::intern(const PodShape& shape) {
  const auto [entry, added] = shapes_->try_emplace(shape);
  if (!added) return entry->second.lock();
  ShapeRef interned(&entry->first,
                    [shapes = shapes_, place = entry](const PodShape*) { shapes->erase(place); });
  entry->second = interned;
  return interned;
}

}  // namespace muster
