// Whose turn it is.

#include "engine/waiting/lobby.h"

namespace muster::engine {

Lobby::Lane& Lobby::lane_for(QueueId queue, const Enrolment& enrolment) {
  const Queue& spec = treasury_.quotas().queue(queue);
  Contender* above = &top_;
  std::string account = spec.by_past_usage ? enrolment.account : std::string();
  if (treasury_.quotas().divides_cluster(queue)) {
    above = &branch_for(queue);
    for (const Tab& tab : enrolment.tabs.all) {
      if (tab.orders) above = &branch_under(*above, queue, account = tab.name);
    }
  }
  const auto [entry, added] = lanes_.try_emplace({queue, account});
  if (added) {
    entry->second = {{queue, std::move(account), above, true}, spec.strict};
    ++above->below;
  }
  return entry->second;
}

Lobby::Lane& Lobby::unqueued_lane(const std::string& key) {
  const auto [entry, added] = lanes_.try_emplace({kNone, key});
  if (added) {
    entry->second = {{.above = &top_, .is_lane = true}};
    ++top_.below;
  }
  return entry->second;
}

Contender& Lobby::branch_for(QueueId queue) {
  const QueueId parent = treasury_.quotas().parent(queue);
  if (parent == kNone) return top_;
  const auto known = branches_.find({queue, ""});
  return known == branches_.end() ? branch_under(branch_for(parent), queue, "") : known->second;
}

Contender& Lobby::branch_under(Contender& above, QueueId queue, const std::string& tab) {
  const auto [entry, added] = branches_.try_emplace({queue, tab}, Contender{queue, tab, &above});
  above.below += static_cast<int>(added);
  return entry->second;
}

// Tabs come and go with their applications.
void Lobby::drop_idle_lanes() {
  constexpr size_t kFewLanes = 64;
  if (lanes_.size() <= 2 * lanes_kept_ + kFewLanes) return;
  const auto drop = [](const Contender& one, bool is_empty) {
    const bool is_idle = is_empty && !one.contending;
    one.above->below -= static_cast<int>(is_idle);
    return is_idle;
  };
  std::erase_if(lanes_,
                [&](const auto& lane) { return drop(lane.second, lane.second.lines.empty()); });
  std::erase_if(branches_,
                [&](const auto& one) { return drop(one.second, one.second.below == 0); });
  lanes_kept_ = lanes_.size();
}

void Lobby::begin_round(Time now) {
  now_ = now;
  clear_bench(false);
  drop_idle_lanes();
  top_.reopen_all();
}

// A lane right below the top claims with the shares of all its ancestors.
void Lobby::reorder_around(QueueId queue) {
  const QuotaForest& quotas = treasury_.quotas();
  if (settings_.fair_sharing && !quotas.divides_cluster(queue) && quotas.parent(queue) != kNone &&
      quotas.parent(queue) != quotas.root(queue)) {
    top_.reopen();
  }
}

WorkloadId Lobby::next() {
  if (const Claim* best = best_in(top_)) return best->ticket.id;
  on_offer_.clear();
  on_offer_since_ = offer_;
  return WorkloadId::None;
}

const Claim* Lobby::best_in(Contender& branch) {
  return branch.best([this](Contender& one) {
    return one.is_lane ? claim_of(static_cast<Lane&>(one)) : claim_of_branch(one);
  });
}

std::optional<Claim> Lobby::claim_of(Lane& lane) {
  const Line* line = next_line(lane);
  if (!line) return std::nullopt;
  Claim claim{.ticket = line->head()};
  if (lane.queue == kNone) return claim;
  claim.is_queued = true;
  const QuotaForest& quotas = treasury_.quotas();
  if (quotas.parent(lane.queue) != kNone) claim.charges = line->price->likely_charges(quotas);
  // The lanes of one queue must not differ by the size of their first workload.
  for (Charge& charge : claim.charges) charge.amount = lane.account.empty() ? charge.amount : 1;
  if (lane.above != &top_) {
    claim.levels.push_back({.rank = -int64_t{claim.ticket.priority}});
    return claim;
  }
  weigh_borrowing(lane, claim);
  if (!lane.account.empty()) claim.past_usage = treasury_.accounts().score(lane.account, now_);
  return claim;
}

std::optional<Claim> Lobby::claim_of_branch(Contender& branch) {
  const Claim* best = best_in(branch);
  if (!best) return std::nullopt;
  Claim claim = *best;
  const QuotaForest& quotas = treasury_.quotas();
  Claim::Level level = claim.levels[0];
  if (branch.account.empty()) {
    const Queue& queue = quotas.queue(branch.queue);
    level = {quotas.tenure(claim.charges, branch.queue),
             (queue.adds_priority ? level.rank : 0) - queue.priority, quotas.share(branch.queue)};
  } else {
    level.share = treasury_.tabs().share(branch.account, quotas);
  }
  claim.levels.insert(claim.levels.begin(), level);
  return claim;
}

// Only the queue's own share counts the newcomer, so that its cohort's is the same for all in it.
void Lobby::weigh_borrowing(const Lane& lane, Claim& claim) {
  QuotaForest& quotas = treasury_.quotas();
  for (QueueId queue = lane.queue; quotas.parent(queue) != kNone; queue = quotas.parent(queue)) {
    Claim::Level level{quotas.tenure(claim.charges, queue)};
    if (settings_.fair_sharing) {
      const bool counts_it = queue == lane.queue && lane.account.empty();
      level.share = counts_it ? quotas.share_with(queue, claim.charges) : quotas.share(queue);
    }
    claim.levels.insert(claim.levels.begin(), level);
  }
}

}  // namespace muster::engine
