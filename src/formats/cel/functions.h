#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/cel/operators.h"

// The functions that a selector may call.
namespace muster::cel {

// A method's first argument is what it is called on.
using Arguments = std::span<const CelValue>;

struct Function {
  std::string_view name;
  size_t fewest_arguments = 1;
  size_t most_arguments = 1;
  CelValue (*call)(Arguments) = nullptr;  // throws Error
  // Set for a function whose work or result can outgrow its arguments. It is charged before the
  // call.
  int64_t (*cost)(Arguments) = nullptr;
};

// Returns null if no function has that name and number of arguments.
const Function* find_function(std::string_view name, size_t arguments);

// The cost of trying each part of the second argument at each place in the first.
int64_t cost_of_search(Arguments all);

std::vector<Function> conversion_functions();
std::vector<Function> list_functions();
std::vector<Function> quantity_functions();
std::vector<Function> string_functions();
std::vector<Function> version_functions();

}  // namespace muster::cel
