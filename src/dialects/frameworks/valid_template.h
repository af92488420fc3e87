#pragma once

#include <boost/json/value.hpp>

namespace muster::dialects {

// Makes the API server accept a template that only stands for the real pods. An operator completes
// its templates, so they may lack names, images and limits, or mount volumes that are not there
// yet. It asks for the same room as before.
void complete_template(boost::json::value& pod_template);

}  // namespace muster::dialects
