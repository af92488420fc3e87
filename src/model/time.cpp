#include "model/time.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

namespace muster {
namespace {

std::string format(const char* layout, Time time) {
  const absl::Time instant = absl::FromUnixMillis(time.time_since_epoch().count());
  return absl::FormatTime(layout, instant, absl::UTCTimeZone());
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  std::string rest = absl::AsciiStrToLower(absl::StrReplaceAll(std::string(text), {{" ", ""}}));
  if (rest.empty()) return std::nullopt;
  if (rest.find_first_not_of("0123456789.") == std::string::npos) rest += 's';

  double days = 0;
  if (const size_t unit = rest.find('d'); unit != std::string::npos) {
    if (!absl::SimpleAtod(rest.substr(0, unit), &days) || !(days >= 0)) return std::nullopt;
    rest.erase(0, unit + 1);
  }
  absl::Duration duration;
  if (!rest.empty() && !absl::ParseDuration(rest, &duration)) return std::nullopt;
  duration += absl::Hours(24 * days);
  if (duration < absl::ZeroDuration() || duration > absl::Hours(24 * 36525)) return std::nullopt;
  return absl::ToChronoMilliseconds(duration);
}

std::string format_duration(Duration duration) {
  return duration == Duration::zero() ? "0s" : absl::FormatDuration(absl::FromChrono(duration));
}

std::optional<Time> parse_time(std::string_view text) {
  absl::Time instant;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &instant, nullptr))
    return std::nullopt;
  // Abseil accepts any year, and arithmetic on a very large one would overflow.
  const absl::civil_year_t year = absl::ToCivilYear(instant, absl::UTCTimeZone()).year();
  if (year < 0 || year > 9999) return std::nullopt;
  return Time(Duration(absl::ToUnixMillis(instant)));
}

std::string format_time(Time time) { return format("%Y-%m-%dT%H:%M:%SZ", time); }

std::string format_micro_time(Time time) { return format("%Y-%m-%dT%H:%M:%E6SZ", time); }

}  // namespace muster
