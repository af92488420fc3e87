#include <optional>

#include <fmt/format.h>
#include <re2/re2.h>

#include "formats/cel/functions.h"

namespace muster::cel {
namespace {

std::optional<Version> version_in(const std::string& string) {
  static const RE2 form(R"((\d+)\.(\d+)\.(\d+)(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?)");
  Version version{std::vector<int64_t>(3)};
  if (!RE2::FullMatch(string, form, version.numbers.data(), &version.numbers[1],
                      &version.numbers[2], &version.prerelease))
    return std::nullopt;
  return version;
}

// A second argument of true allows a leading "v", and a missing minor or patch number.
std::string version_text(Arguments all) {
  static const RE2 too_short(R"(\d+(?:\.\d+)?)");
  std::string string = text(all[0]);
  if (all.size() == 1 || !truth(all[1])) return string;
  if (string.starts_with('v')) string.erase(0, 1);
  while (RE2::FullMatch(string, too_short)) string += ".0";
  return string;
}

template <size_t Place>
CelValue version_part(Arguments all) {
  return as<Version>(all[0], "a version").numbers[Place];
}

}  // namespace

Version parse_version(const std::string& text) {
  if (std::optional<Version> version = version_in(text)) return std::move(*version);
  throw Error(fmt::format("\"{:.64}\" is not a version such as 1.2.3", text));
}

std::vector<Function> version_functions() {
  return {
      {"semver", 1, 2, [](Arguments a) -> CelValue { return parse_version(version_text(a)); }},
      {"isSemver", 1, 2,
       [](Arguments a) -> CelValue { return version_in(version_text(a)).has_value(); }},
      {"major", 1, 1, version_part<0>},
      {"minor", 1, 1, version_part<1>},
      {"patch", 1, 1, version_part<2>},
  };
}

}  // namespace muster::cel
