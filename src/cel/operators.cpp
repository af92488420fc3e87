#include "cel/operators.h"

#include <algorithm>
#include <tuple>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace muster::cel {
namespace {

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
        constexpr bool kIsScalar = !std::is_same_v<Left, List> && !std::is_same_v<Left, MapRef> &&
                                   !std::is_same_v<Left, Optional>;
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

Value calculate_decimals(char sign, double left, double right) {
  if (sign == '+') return left + right;
  if (sign == '-') return left - right;
  return sign == '*' ? left * right : left / right;
}

Value concatenate(std::vector<Value> left, const std::vector<Value>& right) {
  left.insert(left.end(), right.begin(), right.end());
  return list_of(std::move(left));
}

// Null if the key is absent, or if the container is neither a list nor a map.
const Value* entry_in(const Value& container, const Value& key) {
  static const Value empty_map = std::make_shared<const Map>();
  if (const auto* list = std::get_if<List>(&container)) {
    const int64_t index = integer(key);
    return index < 0 || index >= std::ssize(**list) ? nullptr : &(**list)[index];
  }
  const auto* map = std::get_if<MapRef>(&container);
  if (!map) return nullptr;
  if (const auto entry = (*map)->entries.find(text(key)); entry != (*map)->entries.end())
    return &entry->second;
  return (*map)->is_open ? &empty_map : nullptr;
}

}  // namespace

bool equal(const Value& left, const Value& right) {
  if (left.index() != right.index()) return std::is_eq(order_of(left, right));
  if (const auto* list = std::get_if<List>(&left))
    return std::ranges::equal(**list, items(right), equal);
  if (const auto* version = std::get_if<Version>(&left))
    return *version == std::get<Version>(right);
  if (const auto* map = std::get_if<MapRef>(&left)) {
    const auto& other = std::get<MapRef>(right);
    const auto is_same = [](const auto& one, const auto& two) {
      return one.first == two.first && equal(one.second, two.second);
    };
    return *map == other || std::ranges::equal((*map)->entries, other->entries, is_same);
  }
  if (const auto* optional = std::get_if<Optional>(&left)) {
    const auto& other = std::get<Optional>(right).value;
    return optional->value && other ? equal(*optional->value, *other) : optional->value == other;
  }
  return std::is_eq(order_of(left, right));
}

int64_t compare(const Value& left, const Value& right) {
  const std::partial_ordering order = order_of(left, right);
  if (order == std::partial_ordering::unordered) throw Error("these values cannot be compared");
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

bool is_among(const Value& value, const std::vector<Value>& values) {
  return std::ranges::any_of(values, [&](const Value& item) { return equal(value, item); });
}

Value apply(const std::string& sign, const Value& left, const Value& right) {
  if (sign == "==" || sign == "!=") return equal(left, right) == (sign == "==");
  if (sign == "in") {
    if (const auto* map = std::get_if<MapRef>(&right)) return (*map)->entries.contains(text(left));
    return is_among(left, *as<List>(right, "a list or a map"));
  }
  if (sign[0] == '<' || sign[0] == '>') {
    const int64_t order = compare(left, right);
    return order == 0 ? sign.size() == 2 : (order < 0) == (sign[0] == '<');
  }
  if (sign == "+" && std::holds_alternative<std::string>(left)) return text(left) + text(right);
  if (sign == "+" && std::holds_alternative<List>(left))
    return concatenate(items(left), items(right));
  if (const auto* real = std::get_if<double>(&left); real && sign != "%")
    return calculate_decimals(sign[0], *real, as<double>(right, "a decimal"));
  return calculate(sign[0], integer(left), integer(right));
}

Value negate(const std::string& sign, const Value& value) {
  if (sign == "!") return !truth(value);
  if (const auto* real = std::get_if<double>(&value)) return -*real;
  return calculate('-', 0, as<int64_t>(value, "a number"));
}

Value look_up(const Value& container, const Value& key, bool is_optional) {
  if (const auto* optional = std::get_if<Optional>(&container))
    return optional->value ? look_up(*optional->value, key, true) : container;
  const Value* entry = entry_in(container, key);
  if (is_optional) return entry ? optional_of(*entry) : Optional{};
  if (entry) return *entry;
  if (std::holds_alternative<List>(container)) throw Error("an index is out of range");
  if (!std::holds_alternative<MapRef>(container)) throw Error("expected a map or a list");
  throw Error("no such key: " + text(key));
}

int64_t weight_of(const Value& value) {
  int64_t weight = 1;
  if (const auto* string = std::get_if<std::string>(&value)) weight += std::ssize(*string);
  if (const auto* version = std::get_if<Version>(&value)) weight += std::ssize(version->prerelease);
  if (const auto* optional = std::get_if<Optional>(&value); optional && optional->value)
    weight += weight_of(*optional->value);
  if (const auto* list = std::get_if<List>(&value)) {
    for (const Value& item : **list) weight += weight_of(item);
  }
  return weight;
}

}  // namespace muster::cel
