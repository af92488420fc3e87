#pragma once

#include <string>

#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {

// Throws InputError for a decodable Job that Volcano's CRD or webhook would reject. They validate a
// Job only at creation, so this must not be applied to one that has started.
void validate_new_job(const std::string& name, const formats::Value& spec, const VolcanoJob& job);

}  // namespace muster::dialects::volcano
