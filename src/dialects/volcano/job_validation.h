#pragma once

#include <string>

#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {

// Throws InputError for what Volcano's CRD or webhook would deny, beyond what cannot be decoded.
// They judge a Job only when it is created, so one that has begun must not be held to this.
void validate_new_job(const std::string& name, const formats::Value& spec, const VolcanoJob& job);

}  // namespace muster::dialects::volcano
