#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/pending/class_queue.h"
#include "engine/quota/quota_forest.h"

namespace muster::engine {

struct OrderNode;

// To the next turn. The lesser goes first.
struct SortKey {
  // How its work stands in one queue on the way down to its own.
  struct Level {
    QuotaOwnership quota_ownership = QuotaOwnership::Own;
    int64_t rank = 0;  // the opposite of a priority
    double share = 0;

    auto operator<=>(const Level&) const = default;
  };

  absl::InlinedVector<Level, 4> levels = {};  // from the top down
  double past_usage = 0;
  QueueEntry entry = {};
  Charges charges = {};
  bool is_queued = false;
  OrderNode* node = nullptr;

  bool operator>(const SortKey& other) const;
};

// A lane of waiting work, or a branch whose claim is that of the best below it. A claim only grows
// weaker as a round goes on, so it is enough to look again at the one on top.
struct OrderNode {
  using KeyOf = absl::FunctionRef<std::optional<SortKey>(OrderNode&)>;

  // For when it may have a claim where it had none.
  void activate();
  // Has the claims directly below it weighed again; or those at any depth.
  void invalidate();
  void invalidate_all();
  // Of those directly below it. Null if none has any.
  const SortKey* best(KeyOf weigh);

  QueueId queue = kNone;
  std::string account = {};  // or a tab
  OrderNode* parent = nullptr;
  bool is_sub_queue = false;
  bool is_active = false;
  int child_count = 0;
  std::vector<SortKey> keys = {};        // a heap
  std::vector<OrderNode*> unkeyed = {};  // contending, and not in the heap
};

}  // namespace muster::engine
