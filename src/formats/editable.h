#pragma once

#include <string_view>

#include <boost/json/value.hpp>

namespace muster::formats {

// Takes all that a JsonParser does, unlike Boost's own default. Throws InputError.
boost::json::value parse_editable(std::string_view json);

}  // namespace muster::formats
