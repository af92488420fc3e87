#include "cel/cel.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "cel/functions.h"
#include "cel/syntax.h"

namespace muster::cel {
namespace {

using Kind = Syntax::Kind;

constexpr int64_t kCostOfPattern = 10'000;

// cel.bind(name, value, body)
bool is_binding(const Syntax& member) {
  if (member.kind != Kind::Member || member.children[0].kind != Kind::Name ||
      member.children[0].text != "cel")
    return false;
  const Syntax& call = member.children[1];
  return call.text == "bind" && call.children.size() == 3 && call.children[0].kind == Kind::Name;
}

bool is_presence_test(const Syntax& call) {
  return call.text == "has" && call.children.size() == 1 && call.children[0].kind == Kind::Member &&
         call.children[0].children.back().kind == Kind::Field && !is_binding(call.children[0]);
}

void check(const Syntax& syntax, std::vector<std::string>& names, bool is_method = false) {
  if (syntax.kind == Kind::Name && std::ranges::count(names, syntax.text) == 0)
    throw Error(fmt::format("the name {} is not known", syntax.text));
  if (syntax.kind == Kind::Call &&
      !is_function(syntax.text, syntax.children.size() + (is_method ? 1 : 0)) &&
      (is_method || !is_presence_test(syntax))) {
    throw Error(
        fmt::format("the function {} is not supported, or not with these arguments", syntax.text));
  }
  size_t first = 0;
  if (is_binding(syntax)) {
    const std::vector<Syntax>& arguments = syntax.children[1].children;
    check(arguments[1], names);
    names.push_back(arguments[0].text);
    check(arguments[2], names);
    names.pop_back();
    first = 2;
  }
  for (size_t at = first; at < syntax.children.size(); ++at)
    check(syntax.children[at], names, syntax.kind == Kind::Member && at > 0);
}

class Evaluator {
 public:
  explicit Evaluator(const Value& device) : variables_{{"device", device}} {}

  // Every value is paid for by its size, so none can grow far.
  Value evaluate(const Syntax& syntax) { return paid(compute(syntax)); }

 private:
  Value paid(Value value) {
    cost_ += weight_of(value);
    if (cost_ > kMaxCost) throw Error(fmt::format("it costs over {} steps", kMaxCost));
    return value;
  }

  Value compute(const Syntax& syntax) {
    const std::vector<Syntax>& children = syntax.children;
    switch (syntax.kind) {
      case Kind::Name:
        return std::ranges::find(variables_.rbegin(), variables_.rend(), syntax.text,
                                 &Variable::first)
            ->second;
      case Kind::Items:
        return std::make_shared<const std::vector<Value>>(evaluate_all(syntax, {}));
      case Kind::Call:
        return syntax.text == "has" ? test_presence(children[0]) : invoke(syntax, {});
      case Kind::Member:
        return follow(syntax, children.size());
      case Kind::Prefixed:
      case Kind::Chain:
        return operate(syntax);
      case Kind::Any:
      case Kind::All:
        return decide(syntax, syntax.kind == Kind::Any);
      case Kind::Choice:
        return evaluate(children[as<bool>(evaluate(children[0]), "true or false") ? 1 : 2]);
      default:
        return syntax.value;
    }
  }

  std::vector<Value> evaluate_all(const Syntax& parent, std::vector<Value> values) {
    for (const Syntax& child : parent.children) values.push_back(evaluate(child));
    return values;
  }

  Value invoke(const Syntax& syntax, std::vector<Value> receiver) {
    if (syntax.text == "matches") cost_ += kCostOfPattern;
    return call(syntax.text, evaluate_all(syntax, std::move(receiver)));
  }

  Value test_presence(const Syntax& member) {
    const Value map = follow(member, member.children.size() - 1);
    return as<MapRef>(map, "a map")->entries.contains(member.children.back().text);
  }

  Value bind(const std::vector<Syntax>& arguments) {
    variables_.emplace_back(arguments[0].text, evaluate(arguments[1]));
    Value result = evaluate(arguments[2]);
    variables_.pop_back();
    return result;
  }

  Value follow(const Syntax& member, size_t steps) {
    const bool binds = is_binding(member);
    Value value = binds ? bind(member.children[1].children) : evaluate(member.children[0]);
    for (size_t at = binds ? 2 : 1; at < steps; ++at) {
      const Syntax& step = member.children[at];
      if (step.kind == Kind::Call) {
        value = paid(invoke(step, {value}));
      } else {
        value = look_up(value,
                        step.kind == Kind::Field ? Value(step.text) : evaluate(step.children[0]));
      }
    }
    return value;
  }

  Value operate(const Syntax& syntax) {
    const std::vector<Syntax>& children = syntax.children;
    if (syntax.kind == Kind::Prefixed) {
      Value value = evaluate(children.back());
      for (size_t at = children.size() - 1; at-- > 0;) value = negate(children[at].text, value);
      return value;
    }
    Value value = evaluate(children[0]);
    for (size_t at = 1; at < children.size(); at += 2)
      value = paid(cel::apply(children[at].text, value, evaluate(children[at + 1])));
    return value;
  }

  // An error on one side does not count if the other decides.
  bool decide(const Syntax& syntax, bool decisive) {
    std::optional<std::string> failure;
    const size_t variables = variables_.size();
    for (const Syntax& child : syntax.children) {
      try {
        if (as<bool>(evaluate(child), "true or false") == decisive) return decisive;
      } catch (const Error& error) {
        if (cost_ > kMaxCost) throw;
        variables_.resize(variables);
        if (!failure) failure = error.what();
      }
    }
    if (failure) throw Error(*failure);
    return !decisive;
  }

  using Variable = std::pair<std::string, Value>;
  std::vector<Variable> variables_;
  int64_t cost_ = 0;
};

}  // namespace

Expression::Expression(std::string text)
    : text_(std::move(text)), syntax_(std::make_shared<Syntax>(parse(text_))) {
  std::vector<std::string> names = {"device"};
  check(*syntax_, names);
}

bool Expression::holds_for(const Value& device) const {
  return as<bool>(Evaluator(device).evaluate(*syntax_), "the result to be true or false");
}

}  // namespace muster::cel
