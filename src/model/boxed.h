#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace muster {

// An optional value that is cheap to lack and to copy, and that compares by content. Copies share
// it until one of them is edited. One that is lacking reads as the default value.
template <typename T>
class Boxed {
 public:
  Boxed() = default;
  explicit Boxed(T value) : value_(std::make_shared<T>(std::move(value))) {}

  // Takes no memory for the default value.
  static Boxed unless_blank(T value) {
    return value == blank() ? Boxed() : Boxed(std::move(value));
  }
  static Boxed if_any(std::optional<T> value) { return value ? Boxed(std::move(*value)) : Boxed(); }

  explicit operator bool() const { return value_ != nullptr; }
  const T& operator*() const { return value_ ? *value_ : blank(); }
  const T* operator->() const { return &**this; }
  const T* get() const { return value_.get(); }

  // The result lasts until this is copied. Not for a value that another thread has had a copy of.
  T& edit() {
    if (value_.use_count() != 1) value_ = std::make_shared<T>(**this);
    return *value_;
  }

  bool operator==(const Boxed& other) const {
    return value_ == other.value_ || (value_ && other.value_ && *value_ == *other.value_);
  }

 private:
  static const T& blank() {
    static const T value{};
    return value;
  }

  std::shared_ptr<T> value_;
};

}  // namespace muster
