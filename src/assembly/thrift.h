#pragma once

#include <memory>
#include <string>

#include "dialects/pod.h"
#include "model/recents.h"
#include "model/shape_pool.h"

namespace muster::assembly {

// Has objects share what they have in common, which is most of what they take. Shapes always come
// to have one address, since the engine's caches go by that; the rest, as a rule.
class Thrift {
 public:
  void share(Labels& labels) { labels.share(labels_); }
  void share(dialects::PodTemplate& pods);
  // `before` is its last version, or blank.
  void share(dialects::Pod& pod, const dialects::Pod& before);

  ShapePool& shapes() { return shapes_; }

 private:
  ShapePool shapes_;
  Recents<Labels::Entry> labels_;
  Recents<dialects::PodCommon> commons_;
  Recents<dialects::Owner> owners_;
  Recents<dialects::Queueing> queueings_;
  std::shared_ptr<const std::string> last_source_;
};

}  // namespace muster::assembly
