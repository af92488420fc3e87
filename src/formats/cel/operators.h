#pragma once

#include <string>
#include <vector>

#include "formats/cel/cel.h"

// CEL's operators, and access to values by their type. All throw Error.
namespace muster::cel {

template <typename Type>
const Type& as(const CelValue& value, const char* wanted) {
  if (const auto* typed = std::get_if<Type>(&value)) return *typed;
  throw Error(std::string("expected ") + wanted);
}

inline bool truth(const CelValue& value) { return as<bool>(value, "true or false"); }
inline int64_t integer(const CelValue& value) { return as<int64_t>(value, "an integer"); }
inline const std::string& text(const CelValue& value) { return as<std::string>(value, "a string"); }
inline const std::vector<CelValue>& items(const CelValue& value) {
  return *as<CelList>(value, "a list");
}

inline CelValue list_of(std::vector<CelValue> values) {
  return std::make_shared<const std::vector<CelValue>>(std::move(values));
}

inline CelValue optional_of(CelValue value) {
  return Optional{std::make_shared<const CelValue>(std::move(value))};
}

// Values of different types are unequal, unless both are numbers.
bool equal(const CelValue& left, const CelValue& right);
// Returns -1, 0 or 1.
int64_t compare(const CelValue& left, const CelValue& right);
bool is_among(const CelValue& value, const std::vector<CelValue>& values);
CelValue apply(const std::string& sign, const CelValue& left, const CelValue& right);
CelValue negate(const std::string& sign, const CelValue& value);
// The result is an Optional if the container is one, or if `is_optional` is set.
CelValue look_up(const CelValue& container, const CelValue& key, bool is_optional);
// The size of a value with all that it holds, and at least 1. A map counts as 1, since a selector
// cannot make one.
int64_t weight_of(const CelValue& value);

}  // namespace muster::cel
