#pragma once

#include <span>
#include <string>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "engine/refusal.h"
#include "model/resources.h"
#include "model/time.h"

// How the views API writes values that several routes share.
namespace muster::views {

// RFC 3339, or null for kNever.
boost::json::value encode_time(Time time);
// A whole number is written as an integer, since Boost.JSON would write 8.0 as 8E0.
boost::json::value encode_number(double number);
// A number of accelerators.
boost::json::value encode_thousandths(Amount thousandths);
boost::json::array encode_strings(std::span<const std::string> strings);
boost::json::array encode_suggestions(std::span<const engine::Suggestion> suggestions);

}  // namespace muster::views
