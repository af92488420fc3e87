#pragma once

#include <string>
#include <vector>

#include "cel/cel.h"

// CEL's operators, and access to values by their type. All throw Error.
namespace muster::cel {

template <typename Type>
const Type& as(const Value& value, const char* wanted) {
  if (const auto* typed = std::get_if<Type>(&value)) return *typed;
  throw Error(std::string("expected ") + wanted);
}

inline bool truth(const Value& value) { return as<bool>(value, "true or false"); }
inline int64_t integer(const Value& value) { return as<int64_t>(value, "an integer"); }
inline const std::string& text(const Value& value) { return as<std::string>(value, "a string"); }
inline const std::vector<Value>& items(const Value& value) { return *as<List>(value, "a list"); }

inline Value list_of(std::vector<Value> values) {
  return std::make_shared<const std::vector<Value>>(std::move(values));
}

inline Value optional_of(Value value) {
  return Optional{std::make_shared<const Value>(std::move(value))};
}

// Values of different types are unequal, unless both are numbers.
bool equal(const Value& left, const Value& right);
// -1, 0 or 1.
int64_t compare(const Value& left, const Value& right);
bool is_among(const Value& value, const std::vector<Value>& values);
Value apply(const std::string& sign, const Value& left, const Value& right);
Value negate(const std::string& sign, const Value& value);
// The result is an Optional if the container is one, or if `is_optional` is set.
Value look_up(const Value& container, const Value& key, bool is_optional);
// The size of a value with all that it holds, and at least 1. A map counts as 1, since a selector
// cannot make one.
int64_t weight_of(const Value& value);

}  // namespace muster::cel
