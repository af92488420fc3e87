#include "engine/preemption/clearing.h"

#include <algorithm>

namespace muster::engine {

int32_t Clearing::copies(NodeId node) {
  const int32_t copies = fit_.copies(node);
  return copies > 0 && fit_.fits(node) ? copies : 0;
}

int64_t Clearing::room_in(DomainId domain) {
  int64_t room = 0;
  for (const DomainId leaf : ground_.tree.below(domain, ground_.tree.node_level())) {
    room += copies(ground_.tree.node_at(leaf));
  }
  return room;
}

int64_t Clearing::room_under(const Victim& victim, DomainId domain) {
  absl::InlinedVector<NodeId, 4> nodes;
  for (const auto& [slot, node] : victim.slots) nodes.push_back(node);
  std::ranges::sort(nodes);
  int64_t room = 0;
  for (const NodeId node : std::span(nodes.begin(), std::ranges::unique(nodes).begin())) {
    const DomainId leaf = ground_.tree.leaf_of(node);
    if (leaf != kNone && ground_.tree.contains(domain, leaf)) room += copies(node);
  }
  steps_ += std::ssize(nodes);
  return room;
}

bool Clearing::clear(DomainId domain, const Candidates& candidates) {
  domain_ = domain;
  gains_.clear();
  const DomainRange leaves = ground_.tree.below(domain, ground_.tree.node_level());
  for (const DomainId leaf : leaves) ground_.trial.clear_leaving(ground_.tree.node_at(leaf));
  missing_ = need_ - room_in(domain);
  if (missing_ <= 0) return true;

  Bundles bundles;
  for (const DomainId leaf : leaves) {
    if (std::optional<Bundle> bound = least_bundle_at(ground_.tree.node_at(leaf), candidates))
      bundles.push(*bound);
  }
  while (missing_ > 0 && !bundles.empty()) {
    // It was only a bound, or what was taken since has made it dearer.
    const std::optional<Bundle> bundle = bundle_at(bundles.top().node, candidates);
    bundles.pop();
    if (bundle && !bundles.empty() && *bundle > bundles.top()) {
      bundles.push(*bundle);
    } else if (bundle) {
      take_and_look_again(bundle->runners, candidates, bundles);
    }
  }
  return missing_ <= 0;
}

// The nodes that the victims leave may now offer cheaper bundles.
void Clearing::take_and_look_again(const Runs& runners, const Candidates& candidates,
                                   Bundles& bundles) {
  const size_t before = ground_.trial.victims().size();
  missing_ -= take(runners);
  gains_.clear();
  NodeSet touched;
  for (const Victim& victim : std::span(ground_.trial.victims()).subspan(before)) {
    for (const auto& [slot, node] : victim.slots) touched.insert(node);
  }
  for (const NodeId node : touched) {
    const DomainId leaf = ground_.tree.leaf_of(node);
    if (missing_ <= 0 || leaf == kNone || !ground_.tree.contains(domain_, leaf)) continue;
    if (std::optional<Bundle> bundle = bundle_at(node, candidates))
      bundles.push(std::move(*bundle));
  }
}

// Takes all or none, and returns the pods gained.
int64_t Clearing::take(const Runs& runners) {
  Trial& trial = ground_.trial;
  const size_t before = trial.victims().size();
  int64_t gain = 0;
  for (const Runner* runner : runners) {
    Victim where;
    const auto add_slot = [&](SlotId id) {
      if (const NodeId node = ground_.ledger.slot(id).node; node != kNone)
        where.slots.emplace_back(id, node);
    };
    ground_.works.for_each_slot(*runner->work, add_slot);
    for (const WorkloadId id : ground_.works.increments_of(runner->id))
      ground_.works.for_each_slot(*ground_.works.find(id), add_slot);
    gain -= room_under(where, domain_);
    if (!trial.has(*runner) && !trial.take(*runner)) {
      trial.put_back_to(before);
      return 0;
    }
    gain += room_under(where, domain_);
  }
  return gain;
}

// Those that break no budget first, and then the smallest loss.
Clearing::Runs Clearing::runners_on(NodeId node, const Candidates& candidates) {
  absl::InlinedVector<std::pair<int, const Runner*>, 8> ranked;
  for (const SlotId slot : ground_.ledger.slots_on(node)) {
    const auto found = candidates.find(ground_.works.owner_of(ground_.ledger.slot(slot)));
    if (found == candidates.end()) continue;
    ranked.emplace_back(ground_.disruptions.broken_with(found->second->work->spec), found->second);
  }
  const Cheaper cheaper{ground_.trial.now()};
  std::ranges::sort(ranked, [&](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first
                                     : cheaper(left.second, right.second);
  });
  Runs runners;
  for (const auto& [broken, runner] : ranked) {
    if (runners.empty() || runners.back() != runner) runners.push_back(runner);
  }
  steps_ += 1 + std::ssize(ranked);
  return runners;
}

// Tries them on this node alone.
Clearing::Runs Clearing::fewest_for_one_more(NodeId node, const Runs& runners) {
  Ledger& ledger = ground_.ledger;
  const int32_t before = fit_.copies(node);
  absl::InlinedVector<std::pair<SlotId, WorkloadId>, 8> slots;
  for (const SlotId slot : ledger.slots_on(node)) {
    slots.emplace_back(slot, ground_.works.owner_of(ledger.slot(slot)));
  }
  Transaction without(ledger);
  const auto move = [&](const Runner* runner, void (Transaction::*step)(SlotId)) {
    for (const auto& [slot, owner] : slots) {
      if (owner == runner->id) (without.*step)(slot);
    }
  };
  Runs taken;
  for (const auto* next = runners.begin(); fit_.copies(node) == before; ++next) {
    if (next == runners.end()) return {};
    move(taken.emplace_back(*next), &Transaction::release);
  }
  // The cheap ones came first, and a larger one may have made them needless.
  const auto is_like_last = [&](const Runner* runner) {
    return runner->thousandths > 0 && runner->thousandths == taken.back()->thousandths;
  };
  // Where a node has devices, it also matters which of them a victim frees.
  const bool only_count_matters = shape_.exclusives.empty() && !ledger.node(node).devices;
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

// No bundle there costs less, so most nodes are never looked at closely.
std::optional<Clearing::Bundle> Clearing::least_bundle_at(NodeId node,
                                                          const Candidates& candidates) {
  const Ledger& ledger = ground_.ledger;
  absl::InlinedVector<int64_t, 8> worths;
  absl::InlinedVector<std::pair<double, Amount>, 8> rates;  // with their thousandths
  Amount largest = 0;
  // Shares and shared claims may fit where no whole accelerator is free.
  bool is_countable =
      thousandths_ > 0 && thousandths_ % kWholeCard == 0 && shape_.shared_claims.empty();
  for (const SlotId slot : ledger.slots_on(node)) {
    const auto found = candidates.find(ground_.works.owner_of(ledger.slot(slot)));
    if (found == candidates.end()) continue;
    const Runner& runner = *found->second;
    worths.push_back(runner.worth());
    largest = std::max(largest, runner.thousandths);
    is_countable &= runner.pods == 1 && runner.thousandths >= kWholeCard;
    if (!is_countable) continue;
    rates.emplace_back(
        runner.loss(ground_.trial.now()).work / static_cast<double>(runner.thousandths),
        runner.thousandths);
  }
  steps_ += std::ssize(worths);
  if (worths.empty()) return std::nullopt;

  const Amount wanted = (fit_.copies(node) + 1) * thousandths_;
  const Amount idle = kWholeCard * std::clamp<Amount>(ledger.columns().free_accelerators(node),
                                                      -kMaxWorkloadPods, kMaxWorkloadPods);
  Amount lacking = is_countable ? std::max<Amount>(0, wanted - idle) : 0;
  const size_t fewest =
      lacking == 0 ? 1 : std::min<size_t>((lacking + largest - 1) / largest, worths.size());
  std::ranges::sort(worths);
  std::ranges::sort(rates);
  Loss least{.worth = worths[fewest - 1], .victims = fewest};
  lacking = std::min(lacking, thousandths_);
  for (const auto& [rate, thousandths] : rates) {
    const Amount part = std::min(lacking, thousandths);
    least.work += rate * static_cast<double>(part);
    lacking -= part;
  }
  return Bundle{least, node};
}

std::optional<Clearing::Bundle> Clearing::bundle_at(NodeId node, const Candidates& candidates) {
  const Runs runners = runners_on(node, candidates);
  if (runners.empty() || !NodeFit::eligible(shape_.node_rules, ground_.ledger.node(node))) {
    return std::nullopt;
  }
  Bundle bundle{.node = node, .runners = fewest_for_one_more(node, runners)};
  if (bundle.runners.empty()) return std::nullopt;

  int64_t gain = 1;
  bool may_gain_more = false;
  for (const Runner* runner : bundle.runners) {
    may_gain_more |= runner->pods > 1 || runner->thousandths > thousandths_;
    bundle.loss += runner->loss(ground_.trial.now());
    ground_.disruptions.count(runner->work->spec, 1);
  }
  bundle.loss.broken_budgets = ground_.disruptions.broken();
  for (const Runner* runner : bundle.runners) ground_.disruptions.count(runner->work->spec, -1);
  if (may_gain_more) {
    const auto [known, added] = gains_.try_emplace(bundle.runners);
    if (added) {
      const size_t before = ground_.trial.victims().size();
      known->second = take(bundle.runners);
      ground_.trial.put_back_to(before);
    }
    gain = known->second;
  }
  if (gain == 0) return std::nullopt;
  bundle.loss.work /= static_cast<double>(std::min(gain, missing_));
  bundle.loss.weight = 0;  // which the bounds do not know
  return bundle;
}

}  // namespace muster::engine
