#pragma once

#include "dialects/frameworks/framework.h"
#include "dialects/pod_group.h"

namespace muster::dialects::volcano {

// A framework on the terms of the PodGroup that was made for it.
FrameworkJob with_owned_pod_group(FrameworkJob framework, const PodGroup& group);

}  // namespace muster::dialects::volcano
