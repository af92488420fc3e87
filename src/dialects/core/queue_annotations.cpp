#include "dialects/core/queue_annotations.h"

#include <optional>
#include <utility>

#include "dialects/volcano/pod_annotations.h"
#include "dialects/yunikorn/pod_annotations.h"

namespace muster::dialects {

bool is_preemptable(const formats::Value& metadata) {
  return volcano::allows_preemption(metadata) && yunikorn::allows_preemption(metadata);
}

CopyOnWrite<QueueAnnotations> decode_queue_annotations(const formats::Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels) {
  std::optional<QueueAnnotations> decoded;
  if (scheduler != kYuniKorn)
    decoded = volcano::decode_pod_annotations(metadata, scheduler, labels);
  if (!decoded) decoded = yunikorn::decode_pod_annotations(metadata, scheduler, labels);
  return CopyOnWrite<QueueAnnotations>::from_optional(std::move(decoded));
}

}  // namespace muster::dialects
