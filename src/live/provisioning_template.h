#pragma once

#include <boost/json/object.hpp>

namespace muster::live {

// Of a pod or its template, only what decides where it can run, in a form that the API server takes
// as a PodTemplate. An operator completes its templates before it makes pods of them, so they may
// lack names, images and limits, or mount volumes that are not there yet.
boost::json::object provisioning_template(boost::json::object pods);

}  // namespace muster::live
