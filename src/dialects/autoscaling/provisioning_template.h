#pragma once

#include <boost/json/object.hpp>

namespace muster::dialects {

// Trims a pod or a pod template to the fields that decide where it can run, in a form that the API
// server accepts as a PodTemplate.
boost::json::object provisioning_template(boost::json::object pods);

}  // namespace muster::dialects
