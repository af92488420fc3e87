#pragma once

#include <string>

#include "formats/value.h"

namespace muster::dialects {

// Returns, as JSON, the JobSet that Kubeflow Trainer creates from the specs of a TrainJob and its
// runtime. Throws InputError.
std::string render_job_set(const formats::Value& spec, const formats::Value& runtime);

}  // namespace muster::dialects
