#pragma once

#include <string>

#include "formats/value.h"

namespace muster::dialects {

// The JobSet that Kubeflow Trainer makes of a TrainJob's spec and its runtime's, as JSON. Throws
// InputError.
std::string render_job_set(const formats::Value& spec, const formats::Value& runtime);

}  // namespace muster::dialects
