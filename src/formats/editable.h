#pragma once

#include <string_view>

#include <boost/json/value.hpp>

namespace muster::formats {

// Parses JSON into a value that can be edited. Unlike Boost's default it accepts the same nesting
// as a JsonParser. Throws InputError.
boost::json::value parse_editable(std::string_view json);

}  // namespace muster::formats
