#pragma once

#include "dialects/volcano/job_children.h"

// The plugins by which the pods of a Volcano Job find each other.
namespace muster::dialects::volcano {

std::vector<ChildManifest> plugin_objects(const FrameworkJob& framework);
void apply_plugins(const FrameworkJob& framework, const TaskSpec& task, int index,
                   boost::json::value& pod);

// The Job must have the plugin.
std::string plugin_argument(const VolcanoJob& job, const char* plugin, const std::string& name,
                            std::string absent);

}  // namespace muster::dialects::volcano
