#include "model/labels.h"

#include <algorithm>
#include <cstdint>

#include <absl/hash/hash.h>
#include <absl/strings/numbers.h>

namespace muster {

namespace {

const std::string& key_in(const CopyOnWrite<Labels::Entry>& shared) { return shared->first; }

}  // namespace

Labels::Labels(std::vector<Entry> entries) {
  if (entries.empty()) return;
  std::ranges::sort(entries);
  auto& sorted = entries_.edit();
  sorted.reserve(entries.size());
  for (Entry& entry : entries) sorted.emplace_back(std::move(entry));
}

const std::string* Labels::find(std::string_view key) const {
  const auto shared = std::ranges::lower_bound(*entries_, key, {}, key_in);
  return shared != entries_->end() && key_in(*shared) == key ? &(*shared)->second : nullptr;
}

void Labels::set(std::string_view key, std::string value) {
  auto& sorted = entries_.edit();
  auto shared = std::ranges::lower_bound(sorted, key, {}, key_in);
  CopyOnWrite entry(Entry(key, std::move(value)));
  if (shared == sorted.end() || key_in(*shared) != key_in(entry)) shared = sorted.emplace(shared);
  *shared = std::move(entry);
}

void Labels::intern(InternCache<Entry>& cache) {
  if (!entries_) return;
  for (CopyOnWrite<Entry>& shared : entries_.edit())
    shared = cache.intern(shared, absl::HashOf(*shared));
}

std::strong_ordering Labels::operator<=>(const Labels& other) const {
  return std::lexicographical_compare_three_way(begin(), end(), other.begin(), other.end());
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
