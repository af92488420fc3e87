#pragma once

#include "dialects/frameworks/owned_pod_group.h"

namespace muster::dialects::volcano {
using dialects::with_owned_pod_group;
}  // namespace muster::dialects::volcano
