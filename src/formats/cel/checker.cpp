#include <algorithm>

#include <fmt/format.h>

#include "formats/cel/functions.h"
#include "formats/cel/syntax.h"

namespace muster::cel {
namespace {

using SyntaxKind = Syntax::Kind;

// cel.bind(name, value, body)
bool is_binding(const Syntax& call) {
  return call.text == "cel.bind" && call.children.size() == 3 &&
         call.children[0].kind == SyntaxKind::Name;
}

bool is_presence_test(const Syntax& call) {
  return call.text == "has" && call.children.size() == 1 &&
         call.children[0].kind == SyntaxKind::Member &&
         call.children[0].children.back().kind == SyntaxKind::Field;
}

class Checker {
 public:
  void visit(const Syntax& syntax, bool is_method = false) {
    if (syntax.kind == SyntaxKind::Name && std::ranges::count(names_, syntax.text) == 0)
      throw Error(fmt::format("the name {} is not known", syntax.text));
    if (syntax.kind == SyntaxKind::Call) {
      if (is_method && is_comprehension(syntax)) return visit_scope(syntax, 1);
      if (is_binding(syntax)) {
        visit(syntax.children[1]);
        return visit_scope(syntax, 2);
      }
      if (!find_function(syntax.text, syntax.children.size() + (is_method ? 1 : 0)) &&
          (is_method || !is_presence_test(syntax))) {
        throw Error(fmt::format("the function {} is not supported, or not with these arguments",
                                syntax.text));
      }
    }
    for (size_t at = 0; at < syntax.children.size(); ++at)
      visit(syntax.children[at], syntax.kind == SyntaxKind::Member && at > 0);
  }

 private:
  // The call's first argument names a variable, which the arguments from `first` on may use.
  void visit_scope(const Syntax& call, size_t first) {
    names_.push_back(call.children[0].text);
    for (size_t at = first; at < call.children.size(); ++at) visit(call.children[at]);
    names_.pop_back();
  }

  std::vector<std::string> names_ = {"device"};
};

}  // namespace

bool is_comprehension(const Syntax& step) {
  if (step.kind != SyntaxKind::Call || step.children.empty() ||
      step.children[0].kind != SyntaxKind::Name)
    return false;
  if (step.children.size() == 3) return step.text == "map";
  return step.children.size() == 2 &&
         (step.text == "all" || step.text == "exists" || step.text == "exists_one" ||
          step.text == "filter" || step.text == "map");
}

void check(const Syntax& syntax) { Checker().visit(syntax); }

}  // namespace muster::cel
