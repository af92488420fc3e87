#pragma once

#include "dialects/core/pod_group.h"
#include "dialects/frameworks/framework_job.h"

namespace muster::dialects::volcano {

// A framework on the terms of the PodGroup that was made for it.
FrameworkJob with_owned_pod_group(FrameworkJob framework, const PodGroup& group);

}  // namespace muster::dialects::volcano
