#pragma once

#include "formats/value.h"
#include "model/resources.h"

namespace muster::dialects {

// The room that a pod takes, as the kubelet counts it. `status` is absent for a template.
// `defaults` are for each container that does not name them.
Resources effective_requests(const formats::Value& spec, const formats::Value& status,
                             const Resources& defaults = {});

// What a ResourceQuota counts as its limits.
Resources effective_limits(const formats::Value& spec, const Resources& defaults = {});

// An init container that keeps running beside the others.
bool is_sidecar(const formats::Value& init_container);

}  // namespace muster::dialects
