#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

inline constexpr Time kNever = Time::max();

// Parses "90s", "1h30m", "2d" or a bare number of seconds. Returns nothing for a duration that is
// negative or longer than a century.
std::optional<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

// RFC 3339, as the API server writes it.
std::optional<Time> parse_time(std::string_view text);
std::string format_time(Time time);
// With exactly six fractional digits, which Leases and Events require.
std::string format_micro_time(Time time);

}  // namespace muster
