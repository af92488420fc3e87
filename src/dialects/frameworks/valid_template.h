#pragma once

#include <boost/json/value.hpp>

namespace muster::dialects {

// Completes a template that only stands in for real pods, so that the API server accepts it. An
// operator's templates may lack names, images and limits, or mount volumes that the operator adds
// later. The requests do not change.
void complete_template(boost::json::value& pod_template);

}  // namespace muster::dialects
