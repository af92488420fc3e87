#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/intern_cache.h"

namespace muster {

// An object's labels, cheap to copy. Each label is shared separately, because most labels are the
// same on many objects.
class Labels {
 public:
  using Entry = std::pair<std::string, std::string>;

  class Iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const CopyOnWrite<Entry>* shared) : entry_(shared) {}

    const Entry& operator*() const { return **entry_; }
    const Entry* operator->() const { return entry_->get(); }
    Iterator& operator++() { return *this = Iterator(entry_ + 1); }
    Iterator operator++(int) { return Iterator(entry_++); }
    bool operator==(const Iterator&) const = default;

   private:
    const CopyOnWrite<Entry>* entry_ = nullptr;
  };

  Labels() = default;
  explicit Labels(std::vector<Entry> entries);
  Labels(std::initializer_list<Entry> entries) : Labels(std::vector(entries)) {}

  const std::string* find(std::string_view key) const;
  void set(std::string_view key, std::string value);
  // Shares the memory of each label with an equal label that was interned recently.
  void intern(InternCache<Entry>& cache);

  Iterator begin() const { return Iterator(entries_->data()); }
  Iterator end() const { return Iterator(entries_->data() + entries_->size()); }
  bool operator==(const Labels&) const = default;
  std::strong_ordering operator<=>(const Labels& other) const;

 private:
  // Sorted by key; unallocated while there are none.
  CopyOnWrite<std::vector<CopyOnWrite<Entry>>> entries_;
};

enum class Operator { In, NotIn, Exists, DoesNotExist, Gt, Lt };

// One expression of a label selector.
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
