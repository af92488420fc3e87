#include "dialects/selector.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

std::optional<Requirement> take_requirement(re2::StringPiece& text) {
  static const RE2 kComparison(R"(\s*([\w./-]+)\s*(!=|==?)\s*([\w.-]*)\s*(?:,|$))");
  static const RE2 kMembership(R"(\s*([\w./-]+)\s+((?i)in|notin)\s*\(([\w\s.,-]*)\)\s*(?:,|$))");
  static const RE2 kPresence(R"(\s*(!?)\s*([\w./-]+)\s*(?:,|$))");
  std::string key;
  std::string verb;
  std::string values;
  if (RE2::Consume(&text, kComparison, &key, &verb, &values))
    return Requirement{key, verb == "!=" ? Operator::NotIn : Operator::In, {values}};
  if (RE2::Consume(&text, kMembership, &key, &verb, &values)) {
    return Requirement{key, equals_ignoring_case(verb, "in") ? Operator::In : Operator::NotIn,
                       absl::StrSplit(values, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())};
  }
  if (RE2::Consume(&text, kPresence, &verb, &key))
    return Requirement{key, verb.empty() ? Operator::Exists : Operator::DoesNotExist};
  return std::nullopt;
}

}  // namespace

Selector parse_selector(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  Selector selector;
  for (re2::StringPiece rest(trimmed.data(), trimmed.size()); !rest.empty();) {
    std::optional<Requirement> requirement = take_requirement(rest);
    if (!requirement)
      throw formats::InputError("expected a selector such as region=eu,tier in (a,b)");
    selector.push_back(std::move(*requirement));
  }
  return selector;
}

}  // namespace muster::dialects
