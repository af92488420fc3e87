#pragma once

#include <optional>
#include <string>

#include "dialects/core/queue_annotations.h"

// What the labels and annotations of a pod or a template say to YuniKorn. Both functions take its
// `metadata`, and throw InputError.
namespace muster::dialects::yunikorn {

bool allows_preemption(const formats::Value& metadata);

// Returns nothing for a pod that does not address YuniKorn. Adds the pod's task group to `labels`.
std::optional<QueueAnnotations> decode_pod_annotations(const formats::Value& metadata,
                                                       const std::string& scheduler,
                                                       Labels& labels);

}  // namespace muster::dialects::yunikorn
