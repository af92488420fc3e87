#include "dialects/frameworks/field_path.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "formats/limits.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

FieldRef child(const FieldRef& parent, const Value& value, std::string key) {
  FieldRef field_ref{value, parent.keys};
  field_ref.keys.push_back(std::move(key));
  return field_ref;
}

// Sorts the fields by name, because the API server does not keep the order that the user typed.
std::vector<Value> unnamed_fields(const Value& mapping, const FieldKeys& names) {
  std::vector<Value> fields = mapping.fields();
  std::erase_if(fields, [&](const Value& field) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return equals_ignoring_case(name, field.key()); });
  });
  std::ranges::sort(fields, {}, &Value::key);
  return fields;
}

void take_step(const FieldRef& from, const FieldKeys& names, std::vector<FieldRef>& found) {
  const bool takes_all = names.empty() || names.back() == "*";
  if (from.value.is_array()) {
    int index = 0;
    for (const Value& item : from.value.items()) {
      std::string key = std::to_string(index++);
      if (takes_all || std::ranges::count(names, key) > 0)
        found.push_back(child(from, item, std::move(key)));
    }
    return;
  }
  std::vector<Value> fields;
  for (const std::string& name : names) fields.push_back(from.value[name]);
  if (takes_all) std::ranges::copy(unnamed_fields(from.value, names), std::back_inserter(fields));
  for (const Value& field : fields) {
    if (field) found.push_back(child(from, field, std::string(field.key())));
  }
}

bool is_set(const Value& value) {
  if (value.is_array()) return !value.items().empty();
  if (value.is_object()) return !value.fields().empty();
  return !value.text().empty() && !equals_ignoring_case(value.text(), "false");
}

}  // namespace

FieldPath::FieldPath(std::string_view text) : from_top_(text.starts_with("$.")) {
  for (std::string_view rest = text.substr(from_top_ ? 2 : 0); !rest.empty();) {
    const bool is_quoted = rest.starts_with('[');
    const size_t end = is_quoted ? rest.find(']') : std::min(rest.find_first_of(".["), rest.size());
    const std::string step(is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end));
    if (end == std::string_view::npos || step.empty() || rest.ends_with('.') ||
        step.find_first_of(is_quoted ? "[" : " ]$=") != std::string::npos ||
        steps_.size() == formats::kMaxNesting) {
      throw InputError(fmt::format("\"{}\" is not a path such as spec.roles.*", text));
    }
    steps_.push_back(step == "*" ? FieldKeys() : FieldKeys(absl::StrSplit(step, '|')));
    rest.remove_prefix(is_quoted ? end + 1 : end);
    if (rest.starts_with('.')) rest.remove_prefix(1);
  }
}

std::vector<FieldRef> FieldPath::find_all(const PathContext& context) const {
  std::vector<FieldRef> found = {from_top_ ? context.top : context.here};
  for (const FieldKeys& names : steps_) {
    for (const FieldRef& from : std::exchange(found, {})) take_step(from, names, found);
  }
  return found;
}

FieldRef FieldPath::find(const PathContext& context) const {
  if (empty()) return {};
  if (std::vector<FieldRef> found = find_all(context); !found.empty()) return std::move(found[0]);
  FieldRef missing{{}, (from_top_ ? context.top : context.here).keys};
  for (const FieldKeys& names : steps_) missing.keys.push_back(names.empty() ? "0" : names[0]);
  return missing;
}

std::string first_text(const std::vector<FieldPath>& paths, const PathContext& context) {
  for (const FieldPath& path : paths) {
    if (const Value value = path.find(context).value) return value.text();
  }
  return {};
}

FieldTest::FieldTest(std::string_view text) {
  constexpr std::string_view kCondition = "condition:";
  if (text.starts_with(kCondition)) {
    const size_t equals = std::min(text.find('='), text.size());
    condition_ = text.substr(0, equals).substr(kCondition.size());
    if (equals < text.size()) words_ = absl::StrSplit(std::string(text.substr(equals + 1)), '|');
    return;
  }
  const size_t equals = text.find('=');
  if (equals != std::string_view::npos) {
    negated_ = text.substr(0, equals).ends_with('!');
    words_ = absl::StrSplit(std::string(text.substr(equals + 1)), '|');
  }
  path_ = FieldPath(text.substr(0, negated_ ? equals - 1 : equals));
}

bool FieldTest::holds(const PathContext& context) const {
  if (!condition_.empty() && words_.empty())
    return has_condition(context.top.value["status"], condition_);
  const Value value = condition_.empty()
                          ? path_.find(context).value
                          : find_condition(context.top.value["status"], condition_)["reason"];
  if (words_.empty()) return is_set(value);
  return negated_ != std::ranges::any_of(words_, [&](const std::string& word) {
           return equals_ignoring_case(word, value.text());
         });
}

bool any_holds(const std::vector<FieldTest>& tests, const PathContext& context) {
  return std::ranges::any_of(tests, [&](const FieldTest& test) { return test.holds(context); });
}

CountRule::CountRule(const std::vector<std::string>& choices) {
  for (const std::string& choice : choices) {
    if (int number = 0; !absl::SimpleAtoi(choice, &number)) {
      paths_.emplace_back(choice);
    } else if (number < 0 || number > kMaxWorkloadPods) {
      throw InputError(fmt::format("{} is not from 0 to {}", number, kMaxWorkloadPods));
    } else {
      otherwise_ = number;
    }
  }
}

std::optional<int> CountRule::read(const PathContext& context, int64_t most) const {
  for (const FieldPath& path : paths_) {
    const Value value = path.find(context).value;
    if (!value) continue;
    if (value.text() == "true" || value.text() == "false") return *value.boolean() ? 1 : 0;
    return decode_integer(value, 0, most, 0);
  }
  return otherwise_;
}

}  // namespace muster::dialects
