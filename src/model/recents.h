#pragma once

#include <cstddef>
#include <vector>

#include "model/boxed.h"

namespace muster {

// Lets equal values that come at about the same time share their memory, as replicas do. It
// remembers one value for each of a few hashes, so it never grows and needs no tidying.
template <typename T>
class Recents {
 public:
  // Equal values must have equal hashes.
  Boxed<T> share(const Boxed<T>& value, size_t hash) {
    if (!value) return value;
    Boxed<T>& recent = recents_[hash % recents_.size()];
    if (recent != value) recent = value;
    return recent;
  }

 private:
  std::vector<Boxed<T>> recents_ = std::vector<Boxed<T>>(1024);
};

}  // namespace muster
