#pragma once

#include <cstddef>
#include <vector>

#include "model/copy_on_write.h"

namespace muster {

// Lets equal values that arrive at about the same time, as those of replicas do, share their
// memory. The cache keeps one value in each of a fixed number of buckets, so it never grows and
// needs no cleanup.
template <typename T>
class InternCache {
 public:
  // Equal values must have equal hashes.
  CopyOnWrite<T> intern(const CopyOnWrite<T>& value, size_t hash) {
    if (!value) return value;
    CopyOnWrite<T>& recent = values_[hash % values_.size()];
    if (recent != value) recent = value;
    return recent;
  }

 private:
  std::vector<CopyOnWrite<T>> values_ = std::vector<CopyOnWrite<T>>(1024);
};

}  // namespace muster
