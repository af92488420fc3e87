#pragma once

#include <memory>
#include <string>

#include "dialects/core/pod.h"
#include "model/intern_cache.h"
#include "model/shape_pool.h"

namespace muster::cache {

// Makes objects share their equal values, which are most of their size. Equal shapes always get one
// address, because the engine's caches are keyed by that address. The other values are shared if an
// equal one was seen recently.
class Interner {
 public:
  void share(Labels& labels) { labels.intern(labels_); }
  void share(dialects::PodTemplate& pods);
  // `before` is the pod's previous version, or a default pod if there is none.
  void share(dialects::Pod& pod, const dialects::Pod& before);

  ShapePool& shapes() { return shapes_; }

 private:
  ShapePool shapes_;
  InternCache<Labels::Entry> labels_;
  InternCache<dialects::PodCommon> commons_;
  InternCache<dialects::OwnerReference> owners_;
  InternCache<dialects::QueueRequest> queue_requests_;
  std::shared_ptr<const std::string> last_source_;
};

}  // namespace muster::cache
