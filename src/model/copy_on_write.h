#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace muster {

// An optional value that compares by content, and is cheap to copy or to leave empty. Copies share
// the value until one of them is edited. An empty one reads as a default-constructed T.
template <typename T>
class CopyOnWrite {
 public:
  CopyOnWrite() = default;
  explicit CopyOnWrite(T value) : value_(std::make_shared<T>(std::move(value))) {}

  // Stays empty, and so allocates nothing, if the value equals the default.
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

  // The reference is valid until this object is copied. Do not edit a value of which another thread
  // has had a copy: the check for sharing does not synchronize.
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
