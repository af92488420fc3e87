#include "engine/pending/fair_order.h"

namespace muster::engine {

SubQueue& FairOrder::sub_queue_for(QueueId queue, const QueueBinding& binding) {
  const Queue& spec = quota_tracker_.quotas().queue(queue);
  OrderNode* parent = &root_;
  std::string account = spec.by_past_usage ? binding.account : std::string();
  if (quota_tracker_.quotas().divides_cluster(queue)) {
    parent = &branch_for(queue);
    for (const UsageLimit& limit : binding.usage_limits.all) {
      if (limit.orders_by_share) parent = &branch_under(*parent, queue, account = limit.name);
    }
  }
  const auto [entry, added] = sub_queues_.try_emplace({queue, account});
  if (added) {
    entry->second = {{queue, std::move(account), parent, true}, spec.strict};
    ++parent->child_count;
  }
  return entry->second;
}

SubQueue& FairOrder::sub_queue_without_quota(const std::string& tenant) {
  const auto [entry, added] = sub_queues_.try_emplace({kNone, tenant});
  if (added) {
    entry->second = {{.parent = &root_, .is_sub_queue = true}};
    ++root_.child_count;
  }
  return entry->second;
}

OrderNode& FairOrder::branch_for(QueueId queue) {
  const QueueId parent = quota_tracker_.quotas().parent(queue);
  if (parent == kNone) return root_;
  const auto known = branches_.find({queue, ""});
  return known == branches_.end() ? branch_under(branch_for(parent), queue, "") : known->second;
}

OrderNode& FairOrder::branch_under(OrderNode& parent, QueueId queue,
                                   const std::string& usage_limit) {
  const auto [entry, added] =
      branches_.try_emplace({queue, usage_limit}, OrderNode{queue, usage_limit, &parent});
  parent.child_count += static_cast<int>(added);
  return entry->second;
}

void FairOrder::remove_queues() {
  root_ = {};
  branches_.clear();
  std::erase_if(sub_queues_, [](const auto& entry) { return entry.second.queue != kNone; });
  for (SubQueue& sub_queue : sub_queues()) {
    ++root_.child_count;
    sub_queue.is_active = false;
    sub_queue.activate();
  }
}

void FairOrder::begin_cycle(Time now) {
  now_ = now;
  drop_idle_nodes();
  root_.invalidate_all();
}

// Usage limits come and go with their applications, so their nodes would pile up.
void FairOrder::drop_idle_nodes() {
  constexpr size_t kFewSubQueues = 64;
  if (sub_queues_.size() <= 2 * kept_at_last_drop_ + kFewSubQueues) return;
  const auto drop = [](const OrderNode& node, bool is_empty) {
    const bool is_idle = is_empty && !node.is_active;
    node.parent->child_count -= static_cast<int>(is_idle);
    return is_idle;
  };
  std::erase_if(sub_queues_,
                [&](const auto& one) { return drop(one.second, one.second.is_unused()); });
  std::erase_if(branches_,
                [&](const auto& one) { return drop(one.second, one.second.child_count == 0); });
  kept_at_last_drop_ = sub_queues_.size();
}

// The key of a child of the root has the shares of all its queue's ancestors, so a charge in a
// nested cohort changes the keys of other sub-queues.
void FairOrder::on_usage_changed(QueueId queue) {
  const QuotaForest& quotas = quota_tracker_.quotas();
  if (settings_.fair_sharing && !quotas.divides_cluster(queue) && quotas.parent(queue) != kNone &&
      quotas.parent(queue) != quotas.root(queue))
    root_.invalidate();
}

// The key outlives the workload, so it must not point to its name. Within a branch, the order
// depends on other queues.
SortKey FairOrder::least_key(SubQueue& sub_queue, const Charges& charges) const {
  static const std::string no_name;
  QueueEntry first = sub_queue.classes.first().head();
  first.name = &no_name;
  first.is_new = sub_queue.parent == &root_;
  SortKey key = key_of(sub_queue, first, charges);
  key.node = &sub_queue;
  return key;
}

const SortKey* FairOrder::best_in(OrderNode& branch, NextClass next_class) {
  return branch.best([&](OrderNode& child) -> std::optional<SortKey> {
    if (child.is_sub_queue) {
      auto& sub_queue = static_cast<SubQueue&>(child);
      if (const EquivalenceClass* head = next_class(sub_queue)) return key_of(sub_queue, *head);
    } else if (const SortKey* best = best_in(child, next_class)) {
      return key_of(child, *best);
    }
    return std::nullopt;
  });
}

SortKey FairOrder::key_of(const SubQueue& sub_queue, const EquivalenceClass& next) const {
  const QuotaForest& quotas = quota_tracker_.quotas();
  const bool has_cohort = sub_queue.queue != kNone && quotas.parent(sub_queue.queue) != kNone;
  return key_of(sub_queue, next.head(),
                has_cohort ? next.flavor_options->likely_charges(quotas) : Charges{});
}

SortKey FairOrder::key_of(const SubQueue& sub_queue, const QueueEntry& entry,
                          Charges charges) const {
  SortKey key{.entry = entry, .charges = std::move(charges), .is_queued = sub_queue.queue != kNone};
  if (!key.is_queued) return key;
  // The sub-queues of one queue must not be ordered by the size of their first workload.
  const bool has_account = !sub_queue.account.empty();
  for (Charge& charge : key.charges) charge.amount = has_account ? 1 : charge.amount;
  if (sub_queue.parent != &root_) {
    key.levels.push_back({.rank = -int64_t{key.entry.priority}});
    return key;
  }
  add_borrowing_levels(sub_queue, key);
  if (has_account) key.past_usage = quota_tracker_.decayed_usage().score(sub_queue.account, now_);
  return key;
}

SortKey FairOrder::key_of(const OrderNode& branch, SortKey best_child) const {
  const QuotaForest& quotas = quota_tracker_.quotas();
  SortKey::Level level = best_child.levels[0];
  if (branch.account.empty()) {
    const Queue& queue = quotas.queue(branch.queue);
    level = {quotas.ownership(best_child.charges, branch.queue),
             (queue.adds_priority ? level.rank : 0) - queue.priority, quotas.share(branch.queue)};
  } else {
    level.share = quota_tracker_.usage_limits().share(branch.account, quotas);
  }
  best_child.levels.insert(best_child.levels.begin(), level);
  return best_child;
}

// Only the share of the workload's own queue counts the workload, so that the share of a cohort is
// the same for all queues in it.
void FairOrder::add_borrowing_levels(const SubQueue& sub_queue, SortKey& key) const {
  QuotaForest& quotas = quota_tracker_.quotas();
  for (QueueId queue = sub_queue.queue; quotas.parent(queue) != kNone;
       queue = quotas.parent(queue)) {
    SortKey::Level level{quotas.ownership(key.charges, queue)};
    if (settings_.fair_sharing) {
      const bool counts_workload = queue == sub_queue.queue && sub_queue.account.empty();
      level.share = counts_workload ? quotas.share_with(queue, key.charges) : quotas.share(queue);
    }
    key.levels.insert(key.levels.begin(), level);
  }
}

}  // namespace muster::engine
