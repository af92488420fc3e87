#include "formats/cel/operators.h"

#include <algorithm>
#include <tuple>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace muster::cel {
namespace {

// As in Semantic Versioning, a release comes after its prereleases, whose numeric parts compare by
// value.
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

std::partial_ordering order_of(const CelValue& left, const CelValue& right) {
  return std::visit(
      []<typename Left, typename Right>(const Left& one,
                                        const Right& other) -> std::partial_ordering {
        constexpr bool kIsScalar = !std::is_same_v<Left, CelList> &&
                                   !std::is_same_v<Left, MapRef> && !std::is_same_v<Left, Optional>;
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
      static_cast<const CelValue::variant&>(left), static_cast<const CelValue::variant&>(right));
}

CelValue calculate(char sign, int64_t left, int64_t right) {
  int64_t result = 0;
  bool fails = right == 0 || (right == -1 && left == INT64_MIN);
  if (sign == '+') fails = __builtin_add_overflow(left, right, &result);
  if (sign == '-') fails = __builtin_sub_overflow(left, right, &result);
  if (sign == '*') fails = __builtin_mul_overflow(left, right, &result);
  if (fails) throw Error("an integer overflows, or is divided by zero");
  if (sign == '/') return left / right;
  return sign == '%' ? left % right : result;
}

CelValue calculate_decimals(char sign, double left, double right) {
  if (sign == '+') return left + right;
  if (sign == '-') return left - right;
  return sign == '*' ? left * right : left / right;
}

CelValue concatenate(std::vector<CelValue> left, const std::vector<CelValue>& right) {
  left.insert(left.end(), right.begin(), right.end());
  return list_of(std::move(left));
}

// Returns null if the key is absent, or if the container is neither a list nor a map.
const CelValue* entry_in(const CelValue& container, const CelValue& key) {
  static const CelValue empty_map = std::make_shared<const Map>();
  if (const auto* list = std::get_if<CelList>(&container)) {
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

bool equal(const CelValue& left, const CelValue& right) {
  if (left.index() != right.index()) return std::is_eq(order_of(left, right));
  if (const auto* list = std::get_if<CelList>(&left))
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

int64_t compare(const CelValue& left, const CelValue& right) {
  const std::partial_ordering order = order_of(left, right);
  if (order == std::partial_ordering::unordered) throw Error("these values cannot be compared");
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

bool is_among(const CelValue& value, const std::vector<CelValue>& values) {
  return std::ranges::any_of(values, [&](const CelValue& item) { return equal(value, item); });
}

CelValue apply(const std::string& sign, const CelValue& left, const CelValue& right) {
  if (sign == "==" || sign == "!=") return equal(left, right) == (sign == "==");
  if (sign == "in") {
    if (const auto* map = std::get_if<MapRef>(&right)) return (*map)->entries.contains(text(left));
    return is_among(left, *as<CelList>(right, "a list or a map"));
  }
  if (sign[0] == '<' || sign[0] == '>') {
    const int64_t order = compare(left, right);
    return order == 0 ? sign.size() == 2 : (order < 0) == (sign[0] == '<');
  }
  if (sign == "+" && std::holds_alternative<std::string>(left)) return text(left) + text(right);
  if (sign == "+" && std::holds_alternative<CelList>(left))
    return concatenate(items(left), items(right));
  if (const auto* real = std::get_if<double>(&left); real && sign != "%")
    return calculate_decimals(sign[0], *real, as<double>(right, "a decimal"));
  return calculate(sign[0], integer(left), integer(right));
}

CelValue negate(const std::string& sign, const CelValue& value) {
  if (sign == "!") return !truth(value);
  if (const auto* real = std::get_if<double>(&value)) return -*real;
  return calculate('-', 0, as<int64_t>(value, "a number"));
}

CelValue look_up(const CelValue& container, const CelValue& key, bool is_optional) {
  if (const auto* optional = std::get_if<Optional>(&container))
    return optional->value ? look_up(*optional->value, key, true) : container;
  const CelValue* entry = entry_in(container, key);
  if (is_optional) return entry ? optional_of(*entry) : Optional{};
  if (entry) return *entry;
  if (std::holds_alternative<CelList>(container)) throw Error("an index is out of range");
  if (!std::holds_alternative<MapRef>(container)) throw Error("expected a map or a list");
  throw Error("no such key: " + text(key));
}

int64_t weight_of(const CelValue& value) {
  int64_t weight = 1;
  if (const auto* string = std::get_if<std::string>(&value)) weight += std::ssize(*string);
  if (const auto* version = std::get_if<Version>(&value)) weight += std::ssize(version->prerelease);
  if (const auto* optional = std::get_if<Optional>(&value); optional && optional->value)
    weight += weight_of(*optional->value);
  if (const auto* list = std::get_if<CelList>(&value)) {
    for (const CelValue& item : **list) weight += weight_of(item);
  }
  return weight;
}

}  // namespace muster::cel
