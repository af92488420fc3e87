#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

class Labels {
 public:
  using Entry = std::pair<std::string, std::string>;

  Labels() = default;
  explicit Labels(std::vector<Entry> entries);
  Labels(std::initializer_list<Entry> entries) : Labels(std::vector(entries)) {}

  const std::string* find(std::string_view key) const;
  void set(std::string_view key, std::string value);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  auto operator<=>(const Labels&) const = default;

 private:
  std::vector<Entry> entries_;  // in order of key
};

enum class Operator { In, NotIn, Exists, DoesNotExist, Gt, Lt };

struct Requirement {
  std::string key;
  Operator op = Operator::In;
  std::vector<std::string> values = {};

  // `value` is null when the label is absent.
  bool accepts(const std::string* value) const;
  auto operator<=>(const Requirement&) const = default;
};

// Every requirement must hold, so an empty selector matches all.
using Selector = std::vector<Requirement>;

bool matches(const Selector& selector, const Labels& labels);

}  // namespace muster
