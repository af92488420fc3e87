#pragma once

#include "dialects/frameworks/framework_job.h"

namespace muster::dialects::yunikorn {

// With a role for each of the pod's task groups. It is no gang if the pod describes none.
FrameworkJob application_of(const Pod& first);

}  // namespace muster::dialects::yunikorn
