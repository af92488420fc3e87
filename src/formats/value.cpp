#include "formats/value.h"

#include <bit>
#include <cmath>
#include <new>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <simdjson.h>

#include "formats/editable.h"
#include "formats/limits.h"

namespace muster::formats {

namespace dom = simdjson::dom;

struct ValueAccess {
  static Value wrap(dom::element element, std::string_view key) {
    Value value;
    value.element_ = std::bit_cast<decltype(value.element_)>(element);
    value.key_ = key;
    value.present_ = !element.is_null();
    return value;
  }

  static dom::element unwrap(const Value& value) {
    return std::bit_cast<dom::element>(value.element_);
  }
};

namespace {

dom::object fields_of(const Value& value) {
  if (!value.is_object()) value.reject("expected a mapping");
  return ValueAccess::unwrap(value).get_object().value_unsafe();
}

}  // namespace

bool Value::is_object() const { return present_ && ValueAccess::unwrap(*this).is_object(); }

bool Value::is_array() const { return present_ && ValueAccess::unwrap(*this).is_array(); }

Value Value::operator[](std::string_view key) const {
  if (present_) {
    for (const auto [name, element] : fields_of(*this)) {
      if (name.size() == key.size() &&
          absl::EqualsIgnoreCase({name.data(), name.size()}, {key.data(), key.size()})) {
        return ValueAccess::wrap(element, name);
      }
    }
  }
  return {};
}

std::vector<Value> Value::items() const {
  if (!present_) return {};
  if (!is_array()) reject("expected a list");
  const dom::array array = ValueAccess::unwrap(*this).get_array().value_unsafe();
  std::vector<Value> items;
  items.reserve(array.size());
  for (const dom::element element : array) {
    if (!element.is_null()) items.push_back(ValueAccess::wrap(element, key_));
  }
  return items;
}

std::vector<Value> Value::fields() const {
  if (!present_) return {};
  const dom::object object = fields_of(*this);
  std::vector<Value> fields;
  fields.reserve(object.size());
  for (const auto [name, element] : object) fields.push_back(ValueAccess::wrap(element, name));
  return fields;
}

std::string Value::text() const {
  if (!present_) return {};
  const dom::element element = ValueAccess::unwrap(*this);
  if (element.is_string()) return std::string(element.get_string().value_unsafe());
  if (element.is_object() || element.is_array()) reject("expected text");
  // The shortest digits that give the same double are the ones that were typed.
  if (element.type() == dom::element_type::DOUBLE) {
    return fmt::to_string(element.get_double().value_unsafe());
  }
  return json();
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> texts;
  for (const Value& item : items()) texts.push_back(item.text());
  return texts;
}

std::optional<int64_t> Value::integer() const {
  if (!present_) return std::nullopt;
  int64_t number = 0;
  if (ValueAccess::unwrap(*this).get(number) == simdjson::SUCCESS) return number;
  const std::string typed = text();
  if (absl::SimpleAtoi(typed, &number)) return number;
  double real = 0;
  if (absl::SimpleAtod(typed, &real) && std::abs(real) < 1e15 && real == std::trunc(real)) {
    return static_cast<int64_t>(real);
  }
  reject(fmt::format("\"{}\" is not a whole number", typed));
}

std::optional<bool> Value::boolean() const {
  if (!present_) return std::nullopt;
  bool truth = false;
  if (ValueAccess::unwrap(*this).get(truth) == simdjson::SUCCESS) return truth;
  const std::string typed = text();
  if (absl::SimpleAtob(typed, &truth)) return truth;
  reject(fmt::format("\"{}\" is neither true nor false", typed));
}

std::string Value::json() const {
  return present_ ? simdjson::minify(ValueAccess::unwrap(*this)) : "null";
}

void Value::reject(std::string_view error) const {
  throw InputError(key_.empty() ? std::string(error) : fmt::format("{}: {}", key_, error));
}

struct JsonParser::State {
  dom::parser parser;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::JsonParser(JsonParser&& other) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&& other) noexcept = default;
JsonParser::~JsonParser() = default;

// The parser accepts all that the API server can store, so that one odd object does not make its
// whole list unreadable.
Value JsonParser::parse(std::string_view json) {
  dom::parser& parser = state_->parser;
  dom::element root;
  const auto read = [&](std::string_view text) {
    simdjson::error_code error = parser.parse(text.data(), text.size()).get(root);
    // The parser grows to the full depth only when needed, because that would slow the many parsers
    // of short texts.
    if (error == simdjson::DEPTH_ERROR && !parser.allocate(text.size(), kMaxJsonNesting))
      error = parser.parse(text.data(), text.size()).get(root);
    return error;
  };
  simdjson::error_code error = read(json);
  // Go writes 1e20 in full, which simdjson takes for an integer that is too large.
  if (error == simdjson::NUMBER_ERROR) error = read(boost::json::serialize(parse_editable(json)));
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::DEPTH_ERROR)
    throw InputError(fmt::format("nested more than {} levels deep", kMaxJsonNesting));
  if (error) throw InputError(simdjson::error_message(error));
  return ValueAccess::wrap(root, {});
}

}  // namespace muster::formats
