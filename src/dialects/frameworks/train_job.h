#pragma once

#include <string>

#include "objects/value.h"

namespace muster::dialects {

// The JobSet that Kubeflow Trainer makes of a TrainJob's spec and its runtime's, as JSON. Throws
// InputError.
std::string render_job_set(const objects::Value& spec, const objects::Value& runtime);

}  // namespace muster::dialects
