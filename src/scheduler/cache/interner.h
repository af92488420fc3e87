#pragma once

#include <memory>
#include <string>

#include "dialects/core/pod.h"
#include "model/intern_cache.h"
#include "model/shape_pool.h"

namespace muster::cache {

// Has objects share what they have in common, which is most of what they take. Shapes always come
// to have one address, since the engine's caches go by that; the rest, as a rule.
class Interner {
 public:
  void share(Labels& labels) { labels.intern(labels_); }
  void share(dialects::PodTemplate& pods);
  // `before` is its last version, or blank.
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
