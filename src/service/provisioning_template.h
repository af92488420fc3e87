#pragma once

#include <boost/json/object.hpp>

namespace muster::service {

// Of a pod or its template, only what decides where it can run, in a form that the API server takes
// as a PodTemplate.
boost::json::object provisioning_template(boost::json::object pods);

}  // namespace muster::service
