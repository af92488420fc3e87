#include "formats/cel/cel.h"

#include <algorithm>
#include <optional>

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include "formats/cel/functions.h"
#include "formats/cel/syntax.h"

namespace muster::cel {
namespace {

using SyntaxKind = Syntax::Kind;

// An ignored error has a cost, because an exception is slow and a loop could ignore one in every
// iteration.
constexpr int64_t kCostOfIgnoredError = 1'000;

// A comprehension goes over a list's items or a map's keys.
CelValue range_of(const CelValue& value) {
  const auto* map = std::get_if<MapRef>(&value);
  if (!map) return as<CelList>(value, "a list or a map");
  std::vector<CelValue> keys;
  for (const auto& [key, entry] : (*map)->entries) keys.emplace_back(key);
  return list_of(std::move(keys));
}

class Evaluator {
 public:
  explicit Evaluator(const CelValue& device) : variables_{{"device", device}} {}

  // Every value is charged by its size, so the cost limit also bounds memory.
  CelValue evaluate(const Syntax& syntax) { return paid(compute(syntax)); }

 private:
  void charge(int64_t cost) {
    cost_ += cost;
    if (cost_ > kMaxCost) throw Error(fmt::format("it costs over {} steps", kMaxCost));
  }

  CelValue paid(CelValue value) {
    charge(weight_of(value));
    return value;
  }

  CelValue compute(const Syntax& syntax) {
    const std::vector<Syntax>& children = syntax.children;
    switch (syntax.kind) {
      case SyntaxKind::Name:
        return std::ranges::find(variables_.rbegin(), variables_.rend(), syntax.text,
                                 &Variable::first)
            ->second;
      case SyntaxKind::Items:
        return list_of(evaluate_all(syntax, {}));
      case SyntaxKind::Call:
        if (syntax.text == "cel.bind") return evaluate_with(syntax, evaluate(children[1]), 2);
        return syntax.text == "has" ? test_presence(children[0]) : invoke(syntax, {});
      case SyntaxKind::Member:
        return follow(syntax, children.size());
      case SyntaxKind::Prefixed:
      case SyntaxKind::Chain:
        return operate(syntax);
      case SyntaxKind::Any:
      case SyntaxKind::All:
        return decide(children.size(), syntax.kind == SyntaxKind::Any,
                      [&](size_t at) { return evaluate(children[at]); });
      case SyntaxKind::Choice:
        return evaluate(children[truth(evaluate(children[0])) ? 1 : 2]);
      default:
        return syntax.value;
    }
  }

  std::vector<CelValue> evaluate_all(const Syntax& parent, std::vector<CelValue> values) {
    for (const Syntax& child : parent.children) values.push_back(evaluate(child));
    return values;
  }

  // Evaluates one argument of a call whose first argument names a variable.
  CelValue evaluate_with(const Syntax& call, CelValue variable, size_t argument) {
    variables_.emplace_back(call.children[0].text, std::move(variable));
    CelValue result = evaluate(call.children[argument]);
    variables_.pop_back();
    return result;
  }

  CelValue invoke(const Syntax& syntax, std::vector<CelValue> receiver) {
    const std::vector<CelValue> arguments = evaluate_all(syntax, std::move(receiver));
    const Function& function = *find_function(syntax.text, arguments.size());
    if (function.cost) charge(function.cost(arguments));
    return function.call(arguments);
  }

  CelValue test_presence(const Syntax& member) {
    const CelValue map = follow(member, member.children.size() - 1);
    const std::string& field = member.children.back().text;
    if (std::holds_alternative<Optional>(map))
      return std::get<Optional>(look_up(map, field, true)).value != nullptr;
    return as<MapRef>(map, "a map")->entries.contains(field);
  }

  CelValue follow(const Syntax& member, size_t steps) {
    CelValue value = evaluate(member.children[0]);
    for (size_t at = 1; at < steps; ++at) value = paid(take_step(member.children[at], value));
    return value;
  }

  CelValue take_step(const Syntax& step, const CelValue& value) {
    if (step.kind == SyntaxKind::Field) return look_up(value, step.text, step.is_optional);
    if (step.kind == SyntaxKind::Index)
      return look_up(value, evaluate(step.children[0]), step.is_optional);
    if (is_comprehension(step)) return comprehend(step, items(paid(range_of(value))));
    // An alternative that is not needed is not evaluated, so it cannot fail.
    if (const auto* optional = std::get_if<Optional>(&value); optional && optional->value) {
      if (step.text == "or") return value;
      if (step.text == "orValue") return *optional->value;
    }
    return invoke(step, {value});
  }

  CelValue comprehend(const Syntax& macro, const std::vector<CelValue>& range) {
    if (macro.text == "all" || macro.text == "exists") {
      return decide(range.size(), macro.text == "exists",
                    [&](size_t at) { return evaluate_with(macro, range[at], 1); });
    }
    const bool maps = macro.text == "map";
    const size_t last = macro.children.size() - 1;
    const bool filters = !maps || last == 2;
    std::vector<CelValue> results;
    for (const CelValue& item : range) {
      if (filters && !truth(evaluate_with(macro, item, 1))) continue;
      results.push_back(maps ? evaluate_with(macro, item, last) : item);
    }
    if (macro.text == "exists_one") return results.size() == 1;
    return list_of(std::move(results));
  }

  CelValue operate(const Syntax& syntax) {
    const std::vector<Syntax>& children = syntax.children;
    if (syntax.kind == SyntaxKind::Prefixed) {
      CelValue value = evaluate(children.back());
      for (size_t at = children.size() - 1; at-- > 0;)
        value = paid(negate(children[at].text, value));
      return value;
    }
    CelValue value = evaluate(children[0]);
    for (size_t at = 1; at < children.size(); at += 2)
      value = paid(cel::apply(children[at].text, value, evaluate(children[at + 1])));
    return value;
  }

  // Evaluates && or ||. As CEL specifies, an error in one operand is ignored if another decides the
  // result.
  bool decide(size_t operands, bool decisive, absl::FunctionRef<CelValue(size_t)> operand) {
    std::optional<std::string> failure;
    const size_t variables = variables_.size();
    for (size_t at = 0; at < operands; ++at) {
      try {
        if (truth(operand(at)) == decisive) return decisive;
      } catch (const Error& error) {
        charge(kCostOfIgnoredError);
        variables_.resize(variables);
        if (!failure) failure = error.what();
      }
    }
    if (failure) throw Error(*failure);
    return !decisive;
  }

  using Variable = std::pair<std::string_view, CelValue>;
  std::vector<Variable> variables_;
  int64_t cost_ = 0;
};

}  // namespace

Expression::Expression(std::string text)
    : text_(std::move(text)), syntax_(std::make_shared<Syntax>(parse(text_))) {
  check(*syntax_);
}

bool Expression::holds_for(const CelValue& device) const {
  return as<bool>(Evaluator(device).evaluate(*syntax_), "the result to be true or false");
}

}  // namespace muster::cel
