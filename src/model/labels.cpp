#include "model/labels.h"

#include <algorithm>
#include <cstdint>

#include <absl/hash/hash.h>
#include <absl/strings/numbers.h>

namespace muster {

namespace {

const std::string& key_in(const CopyOnWrite<Labels::Entry>& box) { return box->first; }

}  // namespace

Labels::Labels(std::vector<Entry> entries) {
  if (entries.empty()) return;
  std::ranges::sort(entries);
  auto& boxes = entries_.edit();
  boxes.reserve(entries.size());
  for (Entry& entry : entries) boxes.emplace_back(std::move(entry));
}

const std::string* Labels::find(std::string_view key) const {
  const auto box = std::ranges::lower_bound(*entries_, key, {}, key_in);
  return box != entries_->end() && key_in(*box) == key ? &(*box)->second : nullptr;
}

void Labels::set(std::string_view key, std::string value) {
  auto& boxes = entries_.edit();
  auto box = std::ranges::lower_bound(boxes, key, {}, key_in);
  CopyOnWrite entry(Entry(key, std::move(value)));
  if (box == boxes.end() || key_in(*box) != key_in(entry)) box = boxes.emplace(box);
  *box = std::move(entry);
}

void Labels::intern(InternCache<Entry>& intern_cache) {
  if (!entries_) return;
  for (CopyOnWrite<Entry>& box : entries_.edit())
    box = intern_cache.intern(box, absl::HashOf(*box));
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
