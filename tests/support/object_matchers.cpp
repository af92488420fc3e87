#include "support/object_matchers.h"

#include <fmt/format.h>

namespace muster::test {
namespace {

std::string text_of(const formats::Value& value) {
  return value.is_object() || value.is_array() ? value.json() : value.text();
}

MATCHER(is_present, negation ? "does not exist" : "exists") { return static_cast<bool>(arg); }

}  // namespace

ObjectMatcher exists() { return is_present(); }

ObjectMatcher has_field(const std::vector<std::string>& path,
                        const testing::Matcher<const std::string&>& text) {
  const auto read = [path](const Object& object) {
    formats::Value value = object;
    for (const std::string& key : path) value = value[key];
    return text_of(value);
  };
  return testing::ResultOf(fmt::format("{}", fmt::join(path, ".")), read, text);
}

ObjectMatcher has_condition(const std::string& type, const std::string& field,
                            const testing::Matcher<const std::string&>& text) {
  const auto read = [type, field](const Object& object) {
    for (const formats::Value& condition : object["status"]["conditions"].items()) {
      if (condition["type"].text() == type) return condition[field].text();
    }
    return std::string();
  };
  return testing::ResultOf(fmt::format("{}.{}", type, field), read, text);
}

}  // namespace muster::test
