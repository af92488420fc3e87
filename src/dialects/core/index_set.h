#pragma once

#include <cstdint>
#include <map>

#include "formats/value.h"

namespace muster::dialects {

// A set of completion indexes, stored as ranges so that a million in a row cost as little as one.
class IndexSet {
 public:
  // Reads a Job's notation, such as "1,3-5". Throws InputError.
  void add_listed(const formats::Value& list);
  void add(int first, int last);
  void add(const IndexSet& other);

  // The lowest index from `index` on that is not in the set.
  int64_t next_absent(int64_t index) const;
  bool contains(int index) const { return next_absent(index) != index; }
  int64_t size() const { return size_; }

  bool operator==(const IndexSet&) const = default;

 private:
  std::map<int64_t, int64_t> runs_;  // half-open ranges, from begin to end
  int64_t size_ = 0;
};

}  // namespace muster::dialects
