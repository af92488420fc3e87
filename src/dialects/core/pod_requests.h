#pragma once

#include "formats/value.h"
#include "model/resources.h"

namespace muster::dialects {

// A pod's total requests, as the kubelet counts them. `status` is absent for a template. `defaults`
// apply to each container that omits a resource.
Resources effective_requests(const formats::Value& spec, const formats::Value& status,
                             const Resources& defaults = {});

// A pod's total limits, as a ResourceQuota counts them.
Resources effective_limits(const formats::Value& spec, const Resources& defaults = {});

// Whether an init container keeps running beside the regular containers.
bool is_sidecar(const formats::Value& init_container);

}  // namespace muster::dialects
