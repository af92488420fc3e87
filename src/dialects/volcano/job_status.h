#pragma once

#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {

// Throws InputError.
VolcanoJobStatus decode_status(const formats::Value& status);
std::string encode_status(const VolcanoJob& job, const VolcanoJobStatus& status, Time created);

}  // namespace muster::dialects::volcano
