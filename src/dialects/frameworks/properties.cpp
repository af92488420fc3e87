#include "dialects/frameworks/properties.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace muster::dialects {

using formats::Value;

Properties::Properties(const Value& mapping) { add("", mapping); }

void Properties::add(const std::string& prefix, const Value& mapping) {
  // Muster reads no longer name, and the limit bounds the copies of a prefix for its nested values.
  constexpr size_t kLongestName = 512;
  for (const Value& field : mapping.fields()) {
    if (!field || prefix.size() + field.key().size() > kLongestName) continue;
    const std::string name = prefix + std::string(field.key());
    field.is_object() ? add(name + '.', field) : static_cast<void>(values_[name] = field);
  }
}

Value Properties::operator[](const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? Value() : found->second;
}

std::vector<Properties::Entry> Properties::under(const std::string& prefix) const {
  std::vector<Entry> found;
  for (auto next = values_.lower_bound(prefix);
       next != values_.end() && next->first.starts_with(prefix); ++next) {
    found.emplace_back(next->first.substr(prefix.size()), next->second);
  }
  return found;
}

Value first_present(std::initializer_list<Value> choices) {
  for (const Value& choice : choices) {
    if (choice) return choice;
  }
  return {};
}

std::optional<Amount> parse_jvm_size(std::string text, Amount bare_unit) {
  constexpr std::array<std::string_view, 6> kUnits = {"bytes",     "kibibytes", "mebibytes",
                                                      "gibibytes", "tebibytes", "pebibytes"};
  absl::StripAsciiWhitespace(&text);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  Amount number = 0;
  if (!absl::SimpleAtoi(text.substr(0, digits), &number)) return std::nullopt;
  const auto times = [&](Amount scale) { return std::min(number, kMaxAmount / scale) * scale; };
  const std::string unit = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(digits)));
  if (unit.empty()) return times(bare_unit);
  const std::string ending = unit.substr(1);
  const bool is_short = ending.empty() || ending == "b" || ending == "i" || ending == "ib";
  for (size_t power = 0; power < kUnits.size(); ++power) {
    if (is_short ? unit[0] == kUnits[power][0] : unit == kUnits[power])
      return times(Amount{1} << (10 * power));
  }
  return std::nullopt;
}

void reject_size(const Value& size) {
  size.reject(fmt::format("\"{}\" is not a size such as 512m or 4g", size.text()));
}

}  // namespace muster::dialects
