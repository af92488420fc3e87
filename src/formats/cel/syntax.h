#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/cel/cel.h"

namespace muster::cel {

// A node of the syntax tree. A run of operators is one node, so that the tree is no deeper than its
// text is nested.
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
  CelValue value = {};
  std::vector<Syntax> children = {};
  bool is_optional = false;  // a Field or an Index has a question mark
};

// Throws Error.
Syntax parse(std::string_view text);
// Throws Error for a name or a function that is not known.
void check(const Syntax& syntax);
// Whether a step of a Member is a macro such as `.all(x, x > 0)`.
bool is_comprehension(const Syntax& step);

}  // namespace muster::cel
