#pragma once

#include <span>
#include <string>

#include "cel/cel.h"

// What can be done with values. All throw Error.
namespace muster::cel {

template <typename Type>
const Type& as(const Value& value, const char* wanted) {
  if (const auto* typed = std::get_if<Type>(&value)) return *typed;
  throw Error(std::string("expected ") + wanted);
}

// A method's first argument is what it is called on.
bool is_function(const std::string& name, size_t arguments);
Value call(const std::string& name, std::span<const Value> arguments);
Value apply(const std::string& sign, const Value& left, const Value& right);
Value negate(const std::string& sign, const Value& value);
Value look_up(const Value& container, const Value& key);
// With all that it holds, and at least 1.
int64_t weight_of(const Value& value);

}  // namespace muster::cel
