#include <array>
#include <charconv>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "formats/cel/functions.h"

namespace muster::cel {
namespace {

[[noreturn]] void refuse_conversion(const CelValue& value, std::string_view type) {
  const auto* string = std::get_if<std::string>(&value);
  throw Error(fmt::format("{} cannot be converted to {}",
                          string ? fmt::format("\"{:.64}\"", *string) : "this value", type));
}

// Returns the string, or null if it is not one or has space around it. Abseil's parsers would
// accept that space, and CEL does not.
const std::string* bare_text(const CelValue& value) {
  const auto* string = std::get_if<std::string>(&value);
  return string && absl::StripAsciiWhitespace(*string) == *string ? string : nullptr;
}

CelValue to_int(Arguments all) {
  if (std::holds_alternative<int64_t>(all[0])) return all[0];
  if (const auto* real = std::get_if<double>(all.data()); real && std::abs(*real) < 0x1p63)
    return static_cast<int64_t>(*real);
  int64_t whole = 0;
  if (const std::string* string = bare_text(all[0]); string && absl::SimpleAtoi(*string, &whole))
    return whole;
  refuse_conversion(all[0], "int");
}

CelValue to_double(Arguments all) {
  if (std::holds_alternative<double>(all[0])) return all[0];
  if (const auto* whole = std::get_if<int64_t>(all.data())) return static_cast<double>(*whole);
  double real = 0;
  if (const std::string* string = bare_text(all[0]); string && absl::SimpleAtod(*string, &real)) {
    const bool overflows = std::isinf(real) && absl::ascii_isdigit(string->back());
    if (!overflows) return real;
  }
  refuse_conversion(all[0], "double");
}

// Formats a number as Go's %g does.
std::string decimal_text(double real) {
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real > 0 ? "+Inf" : "-Inf";
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), real, std::chars_format::general).ptr};
}

CelValue to_text(Arguments all) {
  if (std::holds_alternative<std::string>(all[0])) return all[0];
  if (const auto* whole = std::get_if<int64_t>(all.data())) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(all.data())) return decimal_text(*real);
  if (const auto* flag = std::get_if<bool>(all.data())) return fmt::to_string(*flag);
  refuse_conversion(all[0], "string");
}

CelValue to_bool(Arguments all) {
  if (std::holds_alternative<bool>(all[0])) return all[0];
  if (const auto* string = std::get_if<std::string>(all.data())) {
    for (const char* word : {"1", "t", "T", "true", "True", "TRUE"}) {
      if (*string == word) return true;
    }
    for (const char* word : {"0", "f", "F", "false", "False", "FALSE"}) {
      if (*string == word) return false;
    }
  }
  refuse_conversion(all[0], "bool");
}

}  // namespace

std::vector<Function> conversion_functions() {
  return {
      {"int", 1, 1, to_int},
      {"double", 1, 1, to_double},
      {"string", 1, 1, to_text},
      {"bool", 1, 1, to_bool},
      {"dyn", 1, 1, [](Arguments a) { return a[0]; }},
  };
}

}  // namespace muster::cel
