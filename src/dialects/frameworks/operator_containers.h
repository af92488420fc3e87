#pragma once

#include "dialects/frameworks/framework_job.h"

// The containers that an operator adds to its pods. They are added to the role's template, so that
// defaults, quota and Workloads count them like any other. Both functions throw InputError.
namespace muster::dialects {

// For a role whose operator supplies a default template if `stated` is absent.
void read_template_or_default(const formats::Value& stated, const ContainerRule& rule,
                              const PathContext& context, Role& role);

void add_containers(const RoleRule& rule, const PathContext& context, Role& role);

}  // namespace muster::dialects
