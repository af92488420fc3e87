#pragma once

#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {

// Throws InputError.
JobStatus decode_status(const objects::Value& status);
std::string encode_status(const Job& job, const JobStatus& status, Time created);

}  // namespace muster::dialects::volcano
