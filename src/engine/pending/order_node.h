#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/pending/class_queue.h"
#include "engine/quota/quota_forest.h"

namespace muster::engine {

struct OrderNode;

// What the next workload of a sub-queue competes with. The lesser key goes first.
struct SortKey {
  // How the workload stands in one queue on the path from the root down to its own queue.
  struct Level {
    QuotaOwnership ownership = QuotaOwnership::Own;
    int64_t rank = 0;  // a negated priority
    double share = 0;
    auto operator<=>(const Level&) const = default;
  };

  absl::InlinedVector<Level, 4> levels = {};  // from the root down
  double past_usage = 0;
  QueueEntry entry = {};
  Charges charges = {};
  bool is_queued = false;
  OrderNode* node = nullptr;

  bool operator>(const SortKey& other) const;
};

// A node in the tree that orders the sub-queues: a sub-queue, or a branch whose key is that of the
// best node below it. Within a cycle keys only get worse, so it is enough to recompute the key on
// top of the heap until it stays there.
struct OrderNode {
  // Nothing for a node that has no workload to try.
  using KeyOf = absl::FunctionRef<std::optional<SortKey>(OrderNode&)>;

  // For when this node may have a workload to try where it had none.
  void activate();
  // Has the keys of the children recomputed, for when one may have got better.
  void invalidate();
  // The same at every depth.
  void invalidate_all();
  // The least key of the children; null if none has a key.
  const SortKey* best(KeyOf key_of);

  QueueId queue = kNone;
  std::string account = {};  // or the name of a usage limit
  OrderNode* parent = nullptr;
  bool is_sub_queue = false;
  bool is_active = false;  // it is in its parent's `keys` or `unkeyed`
  int child_count = 0;
  std::vector<SortKey> keys = {};        // of the children, as a heap
  std::vector<OrderNode*> unkeyed = {};  // active children that are not in the heap
};

}  // namespace muster::engine
