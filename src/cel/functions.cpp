#include "cel/functions.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "model/resources.h"

namespace muster::cel {
namespace {

using Arguments = std::span<const Value>;

const std::string& text(const Value& value) { return as<std::string>(value, "a string"); }

// A release comes after its prereleases, in which numbers go by their value.
std::partial_ordering order_of(const Version& left, const Version& right) {
  const auto key = [](const Version& version) {
    std::vector<std::tuple<bool, int64_t, std::string>> parts;
    for (const absl::string_view part :
         absl::StrSplit(version.prerelease, '.', absl::SkipEmpty())) {
      int64_t number = 0;
      const bool is_word = !absl::SimpleAtoi(part, &number);
      parts.emplace_back(is_word, is_word ? 0 : number, part);
    }
    return std::tuple(version.numbers, parts.empty(), parts);
  };
  return key(left) <=> key(right);
}

std::partial_ordering order_of(const Value& left, const Value& right) {
  return std::visit(
      []<typename Left, typename Right>(const Left& one,
                                        const Right& other) -> std::partial_ordering {
        constexpr bool kIsScalar = !std::is_same_v<Left, List> && !std::is_same_v<Left, MapRef>;
        if constexpr (std::is_same_v<Left, Version> && std::is_same_v<Right, Version>) {
          return order_of(one, other);
        } else if constexpr (std::is_same_v<Left, Right> && kIsScalar) {
          return one <=> other;
        } else if constexpr (std::is_signed_v<Left> && std::is_signed_v<Right>) {
          return static_cast<double>(one) <=> static_cast<double>(other);
        } else {
          return std::partial_ordering::unordered;
        }
      },
      static_cast<const Value::variant&>(left), static_cast<const Value::variant&>(right));
}

bool equal(const Value& left, const Value& right) {
  const auto* one = std::get_if<List>(&left);
  const auto* other = std::get_if<List>(&right);
  return one && other ? std::ranges::equal(**one, **other, equal)
                      : std::is_eq(order_of(left, right));
}

int64_t compare(const Value& left, const Value& right) {
  const std::partial_ordering order = order_of(left, right);
  if (order == std::partial_ordering::unordered) throw Error("these values cannot be compared");
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

Value calculate(char sign, int64_t left, int64_t right) {
  int64_t result = 0;
  bool fails = right == 0 || (right == -1 && left == INT64_MIN);
  if (sign == '+') fails = __builtin_add_overflow(left, right, &result);
  if (sign == '-') fails = __builtin_sub_overflow(left, right, &result);
  if (sign == '*') fails = __builtin_mul_overflow(left, right, &result);
  if (fails) throw Error("an integer overflows, or is divided by zero");
  if (sign == '/') return left / right;
  return sign == '%' ? left % right : result;
}

Value size_of(Arguments all) {
  if (const auto* list = std::get_if<List>(all.data())) return std::ssize(**list);
  if (const auto* map = std::get_if<MapRef>(all.data())) return std::ssize((*map)->entries);
  return std::ranges::count_if(text(all[0]), [](char c) { return (c & 0xC0) != 0x80; });
}

Value matches(Arguments all) {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(int64_t{256} << 10);
  const RE2 pattern(text(all[1]), options);
  if (!pattern.ok()) throw Error(pattern.error());
  return RE2::PartialMatch(text(all[0]), pattern);
}

template <size_t Place>
Value version_part(Arguments all) {
  return as<Version>(all[0], "a version").numbers[Place];
}

const std::map<std::pair<std::string, size_t>, Value (*)(Arguments)>& functions() {
  static const std::map<std::pair<std::string, size_t>, Value (*)(Arguments)> all = {
      {{"size", 1}, size_of},
      {{"matches", 2}, matches},
      {{"major", 1}, version_part<0>},
      {{"minor", 1}, version_part<1>},
      {{"patch", 1}, version_part<2>},
      {{"quantity", 1}, [](Arguments a) -> Value { return parse_quantity(text(a[0])); }},
      {{"semver", 1}, [](Arguments a) -> Value { return parse_version(text(a[0])); }},
      {{"lowerAscii", 1}, [](Arguments a) -> Value { return absl::AsciiStrToLower(text(a[0])); }},
      {{"upperAscii", 1}, [](Arguments a) -> Value { return absl::AsciiStrToUpper(text(a[0])); }},
      {{"startsWith", 2}, [](Arguments a) -> Value { return text(a[0]).starts_with(text(a[1])); }},
      {{"endsWith", 2}, [](Arguments a) -> Value { return text(a[0]).ends_with(text(a[1])); }},
      {{"contains", 2},
       [](Arguments a) -> Value { return text(a[0]).find(text(a[1])) != std::string::npos; }},
      {{"compareTo", 2}, [](Arguments a) -> Value { return compare(a[0], a[1]); }},
      {{"isGreaterThan", 2}, [](Arguments a) -> Value { return compare(a[0], a[1]) > 0; }},
      {{"isLessThan", 2}, [](Arguments a) -> Value { return compare(a[0], a[1]) < 0; }}};
  return all;
}

}  // namespace

Quantity parse_quantity(const std::string& text) {
  const std::optional<Amount> fine = parse_amount(kCpu, text);
  if (!fine) throw Error(fmt::format("\"{}\" is not a quantity", text));
  return {*fine < kMaxAmount ? to_units(kCpu, *fine)
                             : to_units(kMemory, parse_amount(kMemory, text).value())};
}

Version parse_version(const std::string& text) {
  static const RE2 form(R"((\d+)\.(\d+)\.(\d+)(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?)");
  Version version{std::vector<int64_t>(3)};
  if (!RE2::FullMatch(text, form, version.numbers.data(), &version.numbers[1], &version.numbers[2],
                      &version.prerelease))
    throw Error(fmt::format("\"{}\" is not a version such as 1.2.3", text));
  return version;
}

bool is_function(const std::string& name, size_t arguments) {
  return functions().contains({name, arguments});
}

Value call(const std::string& name, Arguments arguments) {
  return functions().at({name, arguments.size()})(arguments);
}

Value apply(const std::string& sign, const Value& left, const Value& right) {
  if (sign == "==" || sign == "!=") return equal(left, right) == (sign == "==");
  if (sign == "in") {
    if (const auto* map = std::get_if<MapRef>(&right)) return (*map)->entries.contains(text(left));
    return std::ranges::any_of(*as<List>(right, "a list or a map"),
                               [&](const Value& item) { return equal(left, item); });
  }
  if (sign[0] == '<' || sign[0] == '>') {
    const int64_t order = compare(left, right);
    return order == 0 ? sign.size() == 2 : (order < 0) == (sign[0] == '<');
  }
  if (sign == "+" && std::holds_alternative<std::string>(left)) return text(left) + text(right);
  return calculate(sign[0], as<int64_t>(left, "an integer"), as<int64_t>(right, "an integer"));
}

Value negate(const std::string& sign, const Value& value) {
  if (sign == "!") return !as<bool>(value, "true or false");
  if (const auto* real = std::get_if<double>(&value)) return -*real;
  return calculate('-', 0, as<int64_t>(value, "a number"));
}

Value look_up(const Value& container, const Value& key) {
  if (const auto* list = std::get_if<List>(&container)) {
    const int64_t index = as<int64_t>(key, "an integer");
    if (index < 0 || index >= std::ssize(**list)) throw Error("an index is out of range");
    return (**list)[index];
  }
  const Map& map = *as<MapRef>(container, "a map or a list");
  if (const auto entry = map.entries.find(text(key)); entry != map.entries.end())
    return entry->second;
  if (map.is_open) return std::make_shared<const Map>();
  throw Error("no such key: " + text(key));
}

int64_t weight_of(const Value& value) {
  int64_t weight = 1;
  if (const auto* string = std::get_if<std::string>(&value)) weight += std::ssize(*string);
  if (const auto* list = std::get_if<List>(&value)) {
    for (const Value& item : **list) weight += weight_of(item);
  }
  return weight;
}

}  // namespace muster::cel
