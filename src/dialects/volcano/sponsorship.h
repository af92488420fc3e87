#pragma once

#include "dialects/frameworks/framework.h"
#include "dialects/pod_group.h"

namespace muster::dialects::volcano {

// A framework on the terms of the PodGroup that was made for it.
Framework sponsored(Framework framework, const PodGroup& group);

}  // namespace muster::dialects::volcano
