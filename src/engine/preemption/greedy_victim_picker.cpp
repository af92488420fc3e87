#include "engine/preemption/greedy_victim_picker.h"

#include <algorithm>

#include "engine/ledger/transaction.h"

namespace muster::engine {

bool GreedyVictimPicker::is_allowed(NodeId node) const {
  return eligibility_.allows(node) && !(terms_ && terms_->obstacle(0, node));
}

int32_t GreedyVictimPicker::copies(NodeId node) {
  const int32_t copies = fit_.copies(node);
  return copies > 0 && is_allowed(node) ? copies : 0;
}

int64_t GreedyVictimPicker::room_in(DomainId domain) {
  int64_t room = 0;
  if (domain == TopologyTree::kRoot) {
    for (const NodeId node : ledger_.free_resources().nodes_with_room(fit_.demands()))
      room += copies(node);
    return room;
  }
  for (const DomainId leaf : tree_.below(domain, tree_.node_level()))
    room += copies(tree_.node_at(leaf));
  return room;
}

DomainId GreedyVictimPicker::first_with_room(int level) {
  const DomainRange domains = tree_.below(TopologyTree::kRoot, level);
  std::vector<int64_t> room(domains.size());
  for (const NodeId node : ledger_.free_resources().nodes_with_room(fit_.demands())) {
    if (const int32_t fitting = copies(node); fitting > 0)
      room[tree_.above(tree_.leaf_of(node), level) - domains.front()] += fitting;
  }
  const auto first = std::ranges::find_if(room, [&](int64_t pods) { return pods >= need_; });
  return first == room.end() ? kNone : domains[first - room.begin()];
}

int64_t GreedyVictimPicker::room_under(const Victim& victim, DomainId domain) {
  absl::InlinedVector<NodeId, 4> nodes;
  for (const auto& [slot, node] : victim.slots) nodes.push_back(node);
  std::ranges::sort(nodes);
  int64_t room = 0;
  for (const NodeId node : std::span(nodes.begin(), std::ranges::unique(nodes).begin())) {
    const DomainId leaf = tree_.leaf_of(node);
    if (leaf != kNone && tree_.contains(domain, leaf)) room += copies(node);
  }
  steps_ += std::ssize(nodes);
  return room;
}

// Increments go with their gang, even if they are not in the window.
bool GreedyVictimPicker::could_free(DomainId domain, const VictimWindow& window) {
  if (!takes_whole_cards() || workloads_.has_increments()) return true;
  int64_t room = 0;
  for (const DomainId leaf : tree_.below(domain, tree_.node_level())) {
    const NodeId node = tree_.node_at(leaf);
    if (ledger_.node(node).devices) return true;
    Amount thousandths = idle_thousandths(node);
    for (const SlotId id : ledger_.slots_on(node)) {
      const Slot& slot = ledger_.slot(id);
      if (slot.leaving || window.owner_of(id)) thousandths += slot.shape().thousandths();
      ++steps_;
    }
    if ((room += std::max<Amount>(0, thousandths) / thousandths_) >= need_) return true;
  }
  return false;
}

// Shares and shared claims may fit where no whole accelerator is free.
bool GreedyVictimPicker::takes_whole_cards() const {
  return thousandths_ > 0 && thousandths_ % kWholeCard == 0 && shape_.shared_claims.empty();
}

Amount GreedyVictimPicker::idle_thousandths(NodeId node) const {
  return kWholeCard * std::clamp<Amount>(ledger_.free_resources().free_accelerators(node),
                                         -kMaxWorkloadPods, kMaxWorkloadPods);
}

bool GreedyVictimPicker::free_domain(DomainId domain, const VictimWindow& window) {
  domain_ = domain;
  gains_.clear();
  const std::span leaves = window.leaves_in(domain);
  for (const DomainId leaf : leaves) dry_run_.clear_leaving(tree_.node_at(leaf));
  missing_ = need_ - room_in(domain);
  if (missing_ <= 0) return true;

  VictimSets victim_sets;
  for (const DomainId leaf : leaves) {
    if (std::optional<VictimSet> bound = cost_bound_at(tree_.node_at(leaf), window))
      victim_sets.push(*bound);
  }
  while (missing_ > 0 && !victim_sets.empty()) {
    // The queued cost was only a bound, or victims taken since have raised it, so compute it again.
    const std::optional<VictimSet> victim_set = victim_set_at(victim_sets.top().node, window);
    victim_sets.pop();
    if (victim_set && !victim_sets.empty() && *victim_set > victim_sets.top()) {
      victim_sets.push(*victim_set);
    } else if (victim_set) {
      take_and_look_again(victim_set->victims, window, victim_sets);
    }
  }
  return missing_ <= 0;
}

// The nodes that the victims leave may now offer cheaper victim sets.
void GreedyVictimPicker::take_and_look_again(const CandidateList& victims,
                                             const VictimWindow& window, VictimSets& victim_sets) {
  const size_t before = dry_run_.victims().size();
  missing_ -= take(victims);
  gains_.clear();
  NodeSet touched;
  for (const Victim& victim : std::span(dry_run_.victims()).subspan(before)) {
    for (const auto& [slot, node] : victim.slots) touched.insert(node);
  }
  for (const NodeId node : touched) {
    const DomainId leaf = tree_.leaf_of(node);
    if (missing_ <= 0 || leaf == kNone || !tree_.contains(domain_, leaf)) continue;
    if (std::optional<VictimSet> victim_set = victim_set_at(node, window))
      victim_sets.push(std::move(*victim_set));
  }
}

// Takes all the victims or none, and returns how many more pods fit.
int64_t GreedyVictimPicker::take(const CandidateList& victims) {
  const size_t before = dry_run_.victims().size();
  int64_t gain = 0;
  for (const PreemptionCandidate* candidate : victims) {
    Victim where;
    const auto add_slot = [&](SlotId id) {
      if (const NodeId node = ledger_.slot(id).node; node != kNone)
        where.slots.emplace_back(id, node);
    };
    workloads_.for_each_slot(*candidate->workload, add_slot);
    for (const WorkloadId id : workloads_.increments_of(candidate->id))
      workloads_.for_each_slot(*workloads_.find(id), add_slot);
    gain -= room_under(where, domain_);
    if (!dry_run_.has(*candidate) && !dry_run_.take(*candidate)) {
      dry_run_.put_back_to(before);
      return 0;
    }
    gain += room_under(where, domain_);
  }
  return gain;
}

// Orders the candidates that violate no budget first, and then by cost.
GreedyVictimPicker::CandidateList GreedyVictimPicker::candidates_on(NodeId node,
                                                                    const VictimWindow& window) {
  absl::InlinedVector<std::pair<int, const PreemptionCandidate*>, 8> ranked;
  for (const SlotId slot : ledger_.slots_on(node)) {
    if (const PreemptionCandidate* candidate = window.owner_of(slot))
      ranked.emplace_back(disruptions_.violated_with(candidate->workload->spec), candidate);
  }
  const ByPreemptionCost cheaper{dry_run_.now()};
  std::ranges::sort(ranked, [&](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first
                                     : cheaper(left.second, right.second);
  });
  CandidateList victims;
  for (const auto& [broken, candidate] : ranked) {
    if (victims.empty() || victims.back() != candidate) victims.push_back(candidate);
  }
  steps_ += 1 + std::ssize(ranked);
  return victims;
}

// The fewest of the victims whose eviction lets one more pod fit, considering only this node.
GreedyVictimPicker::CandidateList GreedyVictimPicker::fewest_for_one_more(
    NodeId node, const CandidateList& victims) {
  const int32_t before = fit_.copies(node);
  absl::InlinedVector<std::pair<SlotId, WorkloadId>, 8> slots;
  for (const SlotId slot : ledger_.slots_on(node)) {
    slots.emplace_back(slot, workloads_.owner_of(ledger_.slot(slot)));
  }
  Transaction without(ledger_);
  const auto move = [&](const PreemptionCandidate* candidate, void (Transaction::*step)(SlotId)) {
    for (const auto& [slot, owner] : slots) {
      if (owner == candidate->id) (without.*step)(slot);
    }
  };
  CandidateList taken;
  for (const auto* next = victims.begin(); fit_.copies(node) == before; ++next) {
    if (next == victims.end()) return {};
    move(taken.emplace_back(*next), &Transaction::release);
  }
  // The cheap victims were taken first, and a larger one may have made them unnecessary.
  const auto is_like_last = [&](const PreemptionCandidate* candidate) {
    return candidate->thousandths > 0 && candidate->thousandths == taken.back()->thousandths;
  };
  // On a node with devices, it also matters which devices a victim frees.
  const bool only_count_matters = shape_.exclusive_resources.empty() && !ledger_.node(node).devices;
  if (taken.size() == 1 || (only_count_matters && std::ranges::all_of(taken, is_like_last)))
    return taken;
  for (auto* spared = taken.end() - 1; spared-- != taken.begin();) {
    move(*spared, &Transaction::restore);
    if (fit_.copies(node) > before) {
      spared = taken.erase(spared);
    } else {
      move(*spared, &Transaction::release);
    }
    if (spared == taken.begin()) break;
  }
  return taken;
}

// A lower bound on the cost of any victim set on the node, so that most nodes are never examined
// closely.
std::optional<GreedyVictimPicker::VictimSet> GreedyVictimPicker::cost_bound_at(
    NodeId node, const VictimWindow& window) {
  absl::InlinedVector<int64_t, 8> ranks;
  // Each victim's lost work per thousandth, and its thousandths.
  absl::InlinedVector<std::pair<double, Amount>, 8> rates;
  Amount largest = 0;
  bool is_countable = takes_whole_cards();
  for (const SlotId slot : ledger_.slots_on(node)) {
    const PreemptionCandidate* owner = window.owner_of(slot);
    if (!owner) continue;
    const PreemptionCandidate& candidate = *owner;
    ranks.push_back(candidate.rank());
    largest = std::max(largest, candidate.thousandths);
    is_countable &= candidate.pods == 1 && candidate.thousandths >= kWholeCard;
    if (!is_countable) continue;
    rates.emplace_back(
        candidate.cost(dry_run_.now()).lost_work / static_cast<double>(candidate.thousandths),
        candidate.thousandths);
  }
  steps_ += std::ssize(ranks);
  if (ranks.empty()) return std::nullopt;

  const Amount wanted = (fit_.copies(node) + 1) * thousandths_;
  Amount lacking = is_countable ? std::max<Amount>(0, wanted - idle_thousandths(node)) : 0;
  const size_t fewest =
      lacking == 0 ? 1 : std::min<size_t>((lacking + largest - 1) / largest, ranks.size());
  std::ranges::sort(ranks);
  std::ranges::sort(rates);
  PreemptionCost least{.rank = ranks[fewest - 1], .victims = fewest};
  lacking = std::min(lacking, thousandths_);
  for (const auto& [rate, thousandths] : rates) {
    const Amount part = std::min(lacking, thousandths);
    least.lost_work += rate * static_cast<double>(part);
    lacking -= part;
  }
  return VictimSet{least, node};
}

std::optional<GreedyVictimPicker::VictimSet> GreedyVictimPicker::victim_set_at(
    NodeId node, const VictimWindow& window) {
  const CandidateList victims = candidates_on(node, window);
  if (victims.empty() || !is_allowed(node)) return std::nullopt;
  VictimSet victim_set{.node = node, .victims = fewest_for_one_more(node, victims)};
  if (victim_set.victims.empty()) return std::nullopt;

  int64_t gain = 1;
  bool may_gain_more = false;
  for (const PreemptionCandidate* candidate : victim_set.victims) {
    may_gain_more |= candidate->pods > 1 || candidate->thousandths > thousandths_;
    victim_set.cost += candidate->cost(dry_run_.now());
    disruptions_.count(candidate->workload->spec, 1);
  }
  victim_set.cost.violated_budgets = disruptions_.violated();
  for (const PreemptionCandidate* candidate : victim_set.victims)
    disruptions_.count(candidate->workload->spec, -1);
  if (may_gain_more) {
    const auto [known, added] = gains_.try_emplace(victim_set.victims);
    if (added) {
      const size_t before = dry_run_.victims().size();
      known->second = take(victim_set.victims);
      dry_run_.put_back_to(before);
    }
    gain = known->second;
  }
  if (gain == 0) return std::nullopt;
  victim_set.cost.lost_work /= static_cast<double>(std::min(gain, missing_));
  victim_set.cost.weight = 0;  // the bounds do not include the weight
  return victim_set;
}

}  // namespace muster::engine
