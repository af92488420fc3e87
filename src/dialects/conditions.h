#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"
#include "model/time.h"

namespace muster::dialects {

struct Condition {
  std::string type;
  bool is_true = false;
  std::string reason = {};
  std::string message = {};
  Time since = {};
  bool operator==(const Condition&) const = default;
};

// The `status.conditions` of an object.
class Conditions {
 public:
  Conditions() = default;
  explicit Conditions(const formats::Value& status);

  // Null if there is no condition of this type.
  const Condition* find(std::string_view type) const;
  bool is_true(std::string_view type) const;
  std::string reason(std::string_view type) const;
  // Adds or replaces a condition. The old `since` is kept unless `is_true` changes.
  void set(Condition condition);

  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }
  bool operator==(const Conditions&) const = default;

 private:
  std::vector<Condition> all_;
};

}  // namespace muster::dialects
