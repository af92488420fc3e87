#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cel/cel.h"

namespace muster::cel {

// A run of operators is one node, so that a tree is no deeper than its text is nested.
struct Syntax {
  enum class Kind {
    Literal,
    Name,
    Items,
    Call,      // `text` and its arguments
    Member,    // a value, and then what is applied to it
    Field,     // within a Member
    Index,     // within a Member
    Prefixed,  // operators, and then a value
    Operator,
    Chain,  // values, with operators between them
    Any,
    All,
    Choice,
  };

  Kind kind = Kind::Literal;
  std::string text = {};
  Value value = {};
  std::vector<Syntax> children = {};
};

// Throws Error.
Syntax parse(std::string_view text);

}  // namespace muster::cel
