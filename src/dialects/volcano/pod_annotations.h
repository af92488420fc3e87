#pragma once

#include <optional>
#include <string>

#include "dialects/core/queue_annotations.h"

// What the labels and annotations of a pod or a template say to Volcano. Both functions take its
// `metadata`, and throw InputError.
namespace muster::dialects::volcano {

bool allows_preemption(const formats::Value& metadata);

// Returns nothing for a pod that does not address Volcano. Adds the pod's task to `labels`.
std::optional<QueueAnnotations> decode_pod_annotations(const formats::Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels);

}  // namespace muster::dialects::volcano
