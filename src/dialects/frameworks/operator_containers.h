#pragma once

#include "dialects/frameworks/framework_job.h"

// The containers that an operator gives its pods, beyond those of a template. They go into the
// role's template, so that defaults, quota and Workloads count them as any other. Both functions
// throw InputError.
namespace muster::dialects {

// For a role whose operator makes up a template if `stated` is absent.
void read_template_or_default(const formats::Value& stated, const ContainerRule& rule,
                              const PathContext& context, Role& role);

void add_containers(const RoleRule& rule, const PathContext& context, Role& role);

}  // namespace muster::dialects
