#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace muster::formats {

// Input that cannot be read. The message names the field, or the file and line.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A view of one value in a parsed document; it lives as long as the document.
//
// An absent field and a null are the same: `pod["spec"]["nodeName"].text()` is empty when any step
// is missing. Scalars are read as people type them (4 or "4"; true, "True" or yes), field names in
// any letter case. A value of the wrong kind throws InputError.
class Value {
 public:
  Value() = default;

  explicit operator bool() const { return present_; }
  bool is_object() const;
  bool is_array() const;

  // The name of the field that holds this value, or its list.
  std::string_view key() const { return key_; }

  Value operator[](std::string_view key) const;
  std::vector<Value> items() const;
  std::vector<Value> fields() const;

  std::string text() const;
  std::vector<std::string> texts() const;
  std::optional<int64_t> integer() const;
  std::optional<bool> boolean() const;

  // Returns the value as compact JSON.
  std::string json() const;

  [[noreturn]] void reject(std::string_view error) const;

 private:
  friend struct ValueAccess;

  // simdjson's handle, kept opaque because its header takes seconds to compile.
  std::array<uintptr_t, 2> element_{};
  std::string_view key_;
  bool present_ = false;
};

// Parses one JSON text after another into the same memory.
class JsonParser {
 public:
  JsonParser();
  JsonParser(JsonParser&& other) noexcept;
  JsonParser& operator=(JsonParser&& other) noexcept;
  ~JsonParser();

  // The result lives until the next call, and does not refer to `json`. Throws InputError.
  Value parse(std::string_view json);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::formats
