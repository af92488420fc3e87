#include "model/labels.h"

#include <algorithm>
#include <cstdint>

#include <absl/strings/numbers.h>

namespace muster {

Labels::Labels(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::ranges::sort(entries_);
}

const std::string* Labels::find(std::string_view key) const {
  const auto entry = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
  return entry != entries_.end() && entry->first == key ? &entry->second : nullptr;
}

void Labels::set(std::string_view key, std::string value) {
  auto entry = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
  if (entry == entries_.end() || entry->first != key) entry = entries_.emplace(entry, key, "");
  entry->second = std::move(value);
}

bool Requirement::accepts(const std::string* value) const {
  if (!value) return op == Operator::NotIn || op == Operator::DoesNotExist;
  switch (op) {
    case Operator::In:
      return std::ranges::find(values, *value) != values.end();
    case Operator::NotIn:
      return std::ranges::find(values, *value) == values.end();
    case Operator::Exists:
      return true;
    case Operator::DoesNotExist:
      return false;
    case Operator::Gt:
    case Operator::Lt:
      break;
  }
  int64_t actual = 0;
  int64_t limit = 0;
  return values.size() == 1 && absl::SimpleAtoi(*value, &actual) &&
         absl::SimpleAtoi(values[0], &limit) &&
         (op == Operator::Gt ? actual > limit : actual < limit);
}

bool matches(const Selector& selector, const Labels& labels) {
  return std::ranges::all_of(selector, [&](const Requirement& requirement) {
    return requirement.accepts(labels.find(requirement.key));
  });
}

}  // namespace muster
