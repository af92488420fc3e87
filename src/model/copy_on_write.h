#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace muster {

// An optional value that is cheap to lack and to copy, and that compares by content. Copies share
// it until one of them is edited. One that is lacking reads as the default value.
template <typename T>
class CopyOnWrite {
 public:
  CopyOnWrite() = default;
  explicit CopyOnWrite(T value) : value_(std::make_shared<T>(std::move(value))) {}

  // Takes no memory for the default value.
  static CopyOnWrite unless_default(T value) {
    return value == default_value() ? CopyOnWrite() : CopyOnWrite(std::move(value));
  }
  static CopyOnWrite from_optional(std::optional<T> value) {
    return value ? CopyOnWrite(std::move(*value)) : CopyOnWrite();
  }

  explicit operator bool() const { return value_ != nullptr; }
  const T& operator*() const { return value_ ? *value_ : default_value(); }
  const T* operator->() const { return &**this; }
  const T* get() const { return value_.get(); }

  // The result lasts until this is copied. Not for a value that another thread has had a copy of.
  T& edit() {
    if (value_.use_count() != 1) value_ = std::make_shared<T>(**this);
    return *value_;
  }

  bool operator==(const CopyOnWrite& other) const {
    return value_ == other.value_ || (value_ && other.value_ && *value_ == *other.value_);
  }

 private:
  static const T& default_value() {
    static const T value{};
    return value;
  }

  std::shared_ptr<T> value_;
};

}  // namespace muster
