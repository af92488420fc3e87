#pragma once

#include "dialects/volcano/job_children.h"

// The plugins by which the pods of a Volcano Job find each other.
namespace muster::dialects::volcano {

std::vector<Child> plugin_objects(const Framework& framework);
void apply_plugins(const Framework& framework, const Task& task, int index,
                   boost::json::value& pod);

}  // namespace muster::dialects::volcano
