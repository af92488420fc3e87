#include "scheduler/cache/interner.h"

#include <absl/hash/hash.h>

namespace muster::cache {
namespace {

template <typename Value>
void keep_if_equal(const Value& before, Value& after) {
  if (before == after) after = before;
}

}  // namespace

void Interner::share(dialects::PodTemplate& pods) {
  pods.shape = shapes_.intern(*pods.shape);
  share(pods.labels);
  const dialects::PodCommon& common = *pods.common;
  pods.common = commons_.intern(
      pods.common, absl::HashOf(pods.shape, common.priority, common.link ? common.link->name : ""));
  if (!pods.source) return;
  if (last_source_ && *pods.source == *last_source_) pods.source = last_source_;
  last_source_ = pods.source;
}

void Interner::share(dialects::Pod& pod, const dialects::Pod& before) {
  share(pod.spec);
  pod.owner = owners_.intern(pod.owner, absl::HashOf(pod.owner->name));
  pod.queue_request =
      queue_requests_.intern(pod.queue_request, absl::HashOf(pod.queue_request->queue));
  // The pod's replicas may have left the intern caches long ago. They still share these values with
  // the pod's previous version.
  keep_if_equal(before.spec.labels, pod.spec.labels);
  keep_if_equal(before.spec.common, pod.spec.common);
  keep_if_equal(before.owner, pod.owner);
}

}  // namespace muster::cache
