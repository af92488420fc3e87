#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include <absl/functional/function_ref.h>

#include "engine/pending/order_node.h"
#include "engine/pending/sub_queue.h"
#include "engine/quota/quota_tracker.h"
#include "model/settings.h"

namespace muster::engine {

// Owns the sub-queues, and says whose turn it is. Work in progress goes first. New work goes by how
// its queue stands in its tree (borrowing, then share), then by past usage, priority and age.
class FairOrder {
 public:
  // The class that a sub-queue would try next; null if it has none.
  using NextClass = absl::FunctionRef<const EquivalenceClass*(SubQueue&)>;

  FairOrder(QuotaTracker& quota_tracker, const Settings& settings)
      : quota_tracker_(quota_tracker), settings_(settings) {}

  // Both add the sub-queue if there is none.
  SubQueue& sub_queue_for(QueueId queue, const QueueBinding& binding);
  SubQueue& sub_queue_without_quota(const std::string& tenant);
  auto sub_queues() { return sub_queues_ | std::views::values; }
  auto sub_queues() const { return sub_queues_ | std::views::values; }
  auto sub_queues_of(QueueId queue) {
    return std::ranges::subrange(sub_queues_.lower_bound({queue, ""}),
                                 sub_queues_.lower_bound({queue + 1, ""})) |
           std::views::values;
  }
  // Removes all sub-queues that belong to a queue. They must be empty.
  void remove_queues();

  // Drops idle sub-queues when there are many, and has all keys recomputed as of `now`.
  void begin_cycle(Time now);
  // Has the keys recomputed: those right below the root, or all.
  void invalidate() { root_.invalidate(); }
  void invalidate_all() { root_.invalidate_all(); }
  void on_usage_changed(QueueId queue);
  // The key of the workload whose turn it is; null if no sub-queue has one.
  const SortKey* next(NextClass next_class) { return best_in(root_, next_class); }
  // A key that goes before that of any of the sub-queue's workloads with these or greater charges.
  SortKey least_key(SubQueue& sub_queue, const Charges& charges) const;

 private:
  using Key = std::pair<QueueId, std::string>;

  OrderNode& branch_for(QueueId queue);
  OrderNode& branch_under(OrderNode& parent, QueueId queue, const std::string& usage_limit);
  void drop_idle_nodes();
  const SortKey* best_in(OrderNode& branch, NextClass next_class);
  SortKey key_of(const SubQueue& sub_queue, const EquivalenceClass& next) const;
  SortKey key_of(const SubQueue& sub_queue, const QueueEntry& entry, Charges charges) const;
  SortKey key_of(const OrderNode& branch, SortKey best_child) const;
  void add_borrowing_levels(const SubQueue& sub_queue, SortKey& key) const;

  QuotaTracker& quota_tracker_;
  const Settings& settings_;
  std::map<Key, SubQueue> sub_queues_;
  // Only the queue trees that divide the cluster have branches. All other sub-queues are children
  // of the root.
  OrderNode root_;
  std::map<Key, OrderNode> branches_;
  size_t kept_at_last_drop_ = 0;
  Time now_ = {};
};

}  // namespace muster::engine
