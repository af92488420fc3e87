// Whose turn it is.

#include "engine/pending/scheduling_queue.h"

namespace muster::engine {

SchedulingQueue::SubQueue& SchedulingQueue::lane_for(QueueId queue, const QueueBinding& binding) {
  const Queue& spec = quota_tracker_.quotas().queue(queue);
  OrderNode* above = &top_;
  std::string account = spec.by_past_usage ? binding.account : std::string();
  if (quota_tracker_.quotas().divides_cluster(queue)) {
    above = &branch_for(queue);
    for (const UsageLimit& usage_limit : binding.usage_limits.all) {
      if (usage_limit.orders_by_share)
        above = &branch_under(*above, queue, account = usage_limit.name);
    }
  }
  const auto [entry, added] = sub_queues_.try_emplace({queue, account});
  if (added) {
    entry->second = {{queue, std::move(account), above, true}, spec.strict};
    ++above->child_count;
  }
  return entry->second;
}

SchedulingQueue::SubQueue& SchedulingQueue::unqueued_lane(const std::string& key) {
  const auto [entry, added] = sub_queues_.try_emplace({kNone, key});
  if (added) {
    entry->second = {{.parent = &top_, .is_sub_queue = true}};
    ++top_.child_count;
  }
  return entry->second;
}

OrderNode& SchedulingQueue::branch_for(QueueId queue) {
  const QueueId parent = quota_tracker_.quotas().parent(queue);
  if (parent == kNone) return top_;
  const auto known = branches_.find({queue, ""});
  return known == branches_.end() ? branch_under(branch_for(parent), queue, "") : known->second;
}

OrderNode& SchedulingQueue::branch_under(OrderNode& above, QueueId queue, const std::string& tab) {
  const auto [entry, added] = branches_.try_emplace({queue, tab}, OrderNode{queue, tab, &above});
  above.child_count += static_cast<int>(added);
  return entry->second;
}

// Tabs come and go with their applications.
void SchedulingQueue::drop_idle_lanes() {
  constexpr size_t kFewLanes = 64;
  if (sub_queues_.size() <= 2 * lanes_kept_ + kFewLanes) return;
  const auto drop = [](const OrderNode& one, bool is_empty) {
    const bool is_idle = is_empty && !one.is_active;
    one.parent->child_count -= static_cast<int>(is_idle);
    return is_idle;
  };
  std::erase_if(sub_queues_, [&](const auto& sub_queue) {
    return drop(sub_queue.second, sub_queue.second.classes.empty());
  });
  std::erase_if(branches_,
                [&](const auto& one) { return drop(one.second, one.second.child_count == 0); });
  lanes_kept_ = sub_queues_.size();
}

void SchedulingQueue::begin_cycle(Time now) {
  now_ = now;
  clear_bench(false);
  drop_idle_lanes();
  top_.invalidate_all();
}

// A lane right below the top claims with the shares of all its ancestors.
void SchedulingQueue::reorder_around(QueueId queue) {
  const QuotaForest& quotas = quota_tracker_.quotas();
  if (settings_.fair_sharing && !quotas.divides_cluster(queue) && quotas.parent(queue) != kNone &&
      quotas.parent(queue) != quotas.root(queue)) {
    top_.invalidate();
  }
}

WorkloadId SchedulingQueue::next() {
  if (const SortKey* best = best_in(top_)) return best->entry.id;
  on_offer_.clear();
  on_offer_since_ = offer_;
  return WorkloadId::None;
}

const SortKey* SchedulingQueue::best_in(OrderNode& branch) {
  return branch.best([this](OrderNode& one) {
    return one.is_sub_queue ? claim_of(static_cast<SubQueue&>(one)) : claim_of_branch(one);
  });
}

std::optional<SortKey> SchedulingQueue::claim_of(SubQueue& sub_queue) {
  const EquivalenceClass* equivalence_class = next_line(sub_queue);
  if (!equivalence_class) return std::nullopt;
  SortKey claim{.entry = equivalence_class->head()};
  if (sub_queue.queue == kNone) return claim;
  claim.is_queued = true;
  const QuotaForest& quotas = quota_tracker_.quotas();
  if (quotas.parent(sub_queue.queue) != kNone)
    claim.charges = equivalence_class->flavor_options->likely_charges(quotas);
  // The lanes of one queue must not differ by the size of their first workload.
  for (Charge& charge : claim.charges)
    charge.amount = sub_queue.account.empty() ? charge.amount : 1;
  if (sub_queue.parent != &top_) {
    claim.levels.push_back({.rank = -int64_t{claim.entry.priority}});
    return claim;
  }
  weigh_borrowing(sub_queue, claim);
  if (!sub_queue.account.empty())
    claim.past_usage = quota_tracker_.decayed_usage().score(sub_queue.account, now_);
  return claim;
}

std::optional<SortKey> SchedulingQueue::claim_of_branch(OrderNode& branch) {
  const SortKey* best = best_in(branch);
  if (!best) return std::nullopt;
  SortKey claim = *best;
  const QuotaForest& quotas = quota_tracker_.quotas();
  SortKey::Level level = claim.levels[0];
  if (branch.account.empty()) {
    const Queue& queue = quotas.queue(branch.queue);
    level = {quotas.ownership(claim.charges, branch.queue),
             (queue.adds_priority ? level.rank : 0) - queue.priority, quotas.share(branch.queue)};
  } else {
    level.share = quota_tracker_.usage_limits().share(branch.account, quotas);
  }
  claim.levels.insert(claim.levels.begin(), level);
  return claim;
}

// Only the queue's own share counts the newcomer, so that its cohort's is the same for all in it.
void SchedulingQueue::weigh_borrowing(const SubQueue& sub_queue, SortKey& claim) {
  QuotaForest& quotas = quota_tracker_.quotas();
  for (QueueId queue = sub_queue.queue; quotas.parent(queue) != kNone;
       queue = quotas.parent(queue)) {
    SortKey::Level level{quotas.ownership(claim.charges, queue)};
    if (settings_.fair_sharing) {
      const bool counts_it = queue == sub_queue.queue && sub_queue.account.empty();
      level.share = counts_it ? quotas.share_with(queue, claim.charges) : quotas.share(queue);
    }
    claim.levels.insert(claim.levels.begin(), level);
  }
}

}  // namespace muster::engine
