#pragma once

#include "dialects/core/pod_group.h"
#include "dialects/frameworks/framework_job.h"

namespace muster::dialects {

// Returns the framework with the minimums and the topology of the PodGroup that was created for it.
FrameworkJob with_owned_pod_group(FrameworkJob framework, const PodGroup& group);

}  // namespace muster::dialects
