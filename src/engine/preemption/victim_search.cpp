#include "engine/preemption/victim_search.h"

#include <algorithm>
#include <deque>

namespace muster::engine {
namespace {

constexpr size_t kMaxCandidatesForSubsets = 10;
constexpr size_t kMaxCandidatesForBound = 512;
constexpr int64_t kStepsPerVictim = 16;
// With more victims than this, a count of capacity decides which may be reprieved before the placer
// is asked.
constexpr size_t kFewVictims = 16;
// Once there is a plan, this much work may go into finding a cheaper one.
constexpr int64_t kStepsToSpareVictims = 200'000;
constexpr int64_t kFewStepsToSpareVictims = 1'000;
// Quota that cannot be freed for one domain seldom can for another.
constexpr int64_t kMaxStepsWithoutQuota = 50'000;

const PodShape& shape_of(const PlacementRequest& request, const GroupToPlace& pod_set) {
  return *request.pods[pod_set.first_pod].member->profile->shape;
}

NodeSet nodes_in(const TopologyTree& tree, DomainId domain) {
  NodeSet nodes;
  for (const DomainId leaf : tree.below(domain, tree.node_level()))
    nodes.insert(tree.node_at(leaf));
  return nodes;
}

}  // namespace

VictimSearch::VictimSearch(const SchedulingContext& context, const WorkloadInfo& workload,
                           const PreemptionRules::Preemptor& preemptor,
                           const Constraints& constraints)
    : context_(context),
      workload_(workload),
      spec_(preemptor.party.spec),
      charges_(preemptor.charges),
      constraints_(constraints),
      request_(context.placer.read(
          spec_,
          [&](const Member& member) { return context.workloads.node_of(workload, member); })),
      largest_pod_set_(request_.largest_pod_set(request_.groups[0])),
      eligibility_(context.placer.eligibility(shape_of(request_, largest_pod_set_).node_rules)),
      conflicts_(context.ledger, context.placer.label_domains(), request_),
      rules_(context, preemptor),
      disruptions_(context.budgets, context.ledger, context.workloads),
      dry_run_(context.ledger, context.quota_tracker.quotas(), context.workloads, rules_,
               disruptions_, constraints.mask),
      picker_(context.ledger, context.workloads, *request_.tree, disruptions_, dry_run_,
              shape_of(request_, largest_pod_set_), *eligibility_,
              largest_pod_set_.one_shape && !spec_.is_remote() ? largest_pod_set_.pod_count : 0) {
  const PodProfile* last = nullptr;
  has_inter_pod_terms_ = std::ranges::any_of(request_.pods, [&](const PodToPlace& to_place) {
    const PodProfile* pod = to_place.member->profile.get();
    return std::exchange(last, pod) != pod && InterPodFit::has_ordinary_terms(context.ledger, *pod);
  });
}

std::optional<Preemption> VictimSearch::run() {
  could_have_quota_ = rules_.has_quota();
  count_on_leaving();
  if (Placement placement = place(); placement.found()) {
    keep(std::move(placement));
  } else if (!context_.brake.pauses().evictions) {
    search_fairest_first();
  }
  return std::move(best_);
}

// Treats leaving pods as gone. Most nodes that are being cleared are promised to another preemptor,
// and are skipped.
void VictimSearch::count_on_leaving() {
  const Ledger& ledger = context_.ledger;
  const PodShape& shape = shape_of(request_, largest_pod_set_);
  const ResourceDemands demands = ledger.free_resources().demands(shape.requests);
  const bool only_room_matters = !has_inter_pod_terms_ && !conflicts_.may_exist() &&
                                 request_.groups.size() == 1 && largest_pod_set_.one_shape;
  std::vector<NodeId> nodes;
  for (const auto& [node, amounts] : ledger.leaving()) {
    const ResourceDemand* demand = demands.data();
    bool helps = true;
    for (const auto& [resource, amount] : shape.requests) {
      const Amount free = ledger.free_resources().free(*demand++, node);
      helps = helps && (free >= amount || free + amounts[resource] >= amount);
    }
    // A leaving share may free a whole card.
    if (helps || !only_room_matters || ledger.node(node).devices) nodes.push_back(node);
  }
  for (const NodeId node : nodes) dry_run_.clear_leaving(node);
}

bool VictimSearch::may_consider(const PreemptionCandidate& candidate) {
  return candidate.id != workload_.id && rules_.may_consider(candidate, takes_own_work_) &&
         !dry_run_.is_reserved(candidate);
}

// The same, remembered. No victim may have been taken.
bool VictimSearch::is_candidate(const PreemptionCandidate& candidate) {
  const auto [known, added] = verdicts_[takes_own_work_ ? 1 : 0].try_emplace(candidate.id);
  if (added) known->second = may_consider(candidate);
  return known->second;
}

VictimSearch::CandidateList VictimSearch::cheapest_in(std::span<const QueueId> queues,
                                                      size_t most) {
  CandidateList found;
  CandidateStream stream(context_.candidates, queues, rules_.now());
  for (const PreemptionCandidate* next = nullptr; found.size() < most && (next = stream.next());) {
    if (is_candidate(*next)) found.push_back(next);
  }
  return found;
}

// Work that borrows has no guarantee, and so gets a short search while no steps are to spare.
bool VictimSearch::is_hurried() const {
  return context_.retry_budget.is_empty(rules_.now()) && rules_.is_borrower();
}

// A search of all queues costs as much as the cluster is large, and seldom finds what one of the
// fairest victims does not.
void VictimSearch::search_fairest_first() {
  if (std::optional<std::vector<QueueId>> fairest = rules_.fairest_victim_queues()) {
    search_in_stages(std::move(*fairest));
    if (best_ || is_hurried()) return;
  }
  search_in_stages(rules_.victim_queues());
}

// A queue reclaims what it lent before it evicts its own workloads, which would only return and
// reclaim the same quota. Under fair sharing it looks first in the queue with the highest share.
void VictimSearch::search_in_stages(std::vector<QueueId> queues) {
  std::vector<QueueId> others = rules_.with_ground(queues);
  const bool has_own = std::erase_if(others, [&](QueueId one) { return rules_.is_own(one); }) > 0;
  const std::vector<QueueId> all =
      has_own ? with_own_work(std::move(queues)) : std::vector<QueueId>();
  if (try_the_cheapest_alone(others, all) || !could_suffice(all.empty() ? others : all)) return;

  if (std::vector<QueueId> fairest = of_highest_share(others); fairest.size() < others.size()) {
    search(std::move(fairest));
    if (best_) cost_of_fairer_ = best_->cost;
  }
  search(std::move(others));
  if (best_ || all.empty()) return;
  takes_own_work_ = true;
  search(all);
  takes_own_work_ = false;
}

// The queues in which there may be victims once work of the preemptor's own queue has gone, or none
// if no such work can go.
std::vector<QueueId> VictimSearch::with_own_work(std::vector<QueueId> queues) {
  constexpr size_t kMaxOwnVictimsTried = 64;
  const auto own = std::ranges::find_if(queues, [&](QueueId one) { return rules_.is_own(one); });
  const CandidateList victims = cheapest_in({&*own, 1}, kMaxOwnVictimsTried);
  if (victims.empty()) return {};
  if (victims.size() == kMaxOwnVictimsTried) return queues;
  for (const PreemptionCandidate* victim : victims) dry_run_.assume_gone(*victim);
  queues = rules_.with_ground(std::move(queues));
  dry_run_.put_back_to(0);
  return queues;
}

// No set of victims costs less than the cheapest candidate alone, so this avoids most searches.
bool VictimSearch::try_the_cheapest_alone(std::span<const QueueId> others,
                                          std::span<const QueueId> all) {
  if (rules_.is_fair() && !charges_.empty()) return false;
  CandidateList cheapest = cheapest_in(others, 1);
  if (cheapest.empty()) cheapest = cheapest_in(all, 1);
  if (cheapest.empty() || !dry_run_.take(*cheapest[0])) return false;
  if (disruptions_.violated() == 0 &&
      spec_.root.topology_request.kind != TopologyRequest::Kind::Preferred) {
    if (Placement placement = place(); placement.found()) keep(std::move(placement));
  }
  dry_run_.put_back_to(0);
  return best_.has_value();
}

// Most searches that fail would fail even with every candidate gone. The test does not hold with
// inter-pod terms, since affinity may need some candidates to stay.
bool VictimSearch::could_suffice(std::span<const QueueId> queues) {
  freeable_domains_.reset();
  size_t most = 0;
  for (const QueueId queue : queues) most += context_.candidates.in(queue).size();
  if (has_inter_pod_terms_ || most > kMaxCandidatesForBound) return true;
  // The preemptor has the most rights against others once its own queue's candidates have gone.
  for (const bool is_own : {true, false}) {
    CandidateList gone;
    for (const QueueId queue : queues) {
      if (rules_.is_own(queue) != is_own) continue;
      for (const PreemptionCandidate& candidate : context_.candidates.in(queue)) {
        if (may_consider(candidate)) gone.push_back(&candidate);
      }
    }
    for (const PreemptionCandidate* candidate : gone) dry_run_.assume_gone(*candidate);
  }
  steps_ += kStepsPerVictim * std::ssize(dry_run_.victims());
  const bool fits = place().found();
  if (fits && request_.narrowest_same_domain(largest_pod_set_) && !conflicts_.may_exist() &&
      !may_need_victims_anywhere())
    freeable_domains_ = domains_with_room_under_victims();
  could_have_quota_ |= !fits && rules_.has_quota();
  dry_run_.put_back_to(0);
  return fits;
}

std::vector<DomainId> VictimSearch::domains_with_room_under_victims() {
  const TopologyTree& tree = *request_.tree;
  std::vector<DomainId> domains;
  for (const Victim& victim : dry_run_.victims()) {
    for (const auto& [slot, node] : victim.slots) {
      if (const DomainId leaf = tree.leaf_of(node); leaf != kNone)
        domains.push_back(tree.above(leaf, *level()));
    }
  }
  std::ranges::sort(domains);
  domains.erase(std::ranges::unique(domains).begin(), domains.end());
  std::erase_if(domains, [&](DomainId one) { return picker_.room_in(one) < picker_.need(); });
  return domains;
}

// Of the queues that have a candidate, those with the highest share. Returns all of them if no
// other queue has one.
std::vector<QueueId> VictimSearch::of_highest_share(std::vector<QueueId> queues) {
  if (!rules_.is_fair()) return queues;
  const auto has_candidate = [&](QueueId queue) {
    return std::ranges::any_of(context_.candidates.in(queue),
                               [&](const PreemptionCandidate& one) { return is_candidate(one); });
  };
  absl::InlinedVector<double, 4> highest;
  std::vector<QueueId> found;
  bool has_lower = false;
  for (const QueueId queue : queues) {
    const absl::InlinedVector<double, 4> shares = rules_.shares_of(queue);
    if (!found.empty() && shares == highest) {
      found.push_back(queue);
    } else if (!found.empty() && shares < highest) {
      has_lower = has_lower || has_candidate(queue);
    } else if (has_candidate(queue)) {
      has_lower |= !found.empty();
      highest = shares;
      found = {queue};
    }
  }
  return has_lower ? found : queues;
}

// The required level, or else the preferred one.
std::optional<int> VictimSearch::level() const {
  const SameDomain* required = request_.narrowest_same_domain(largest_pod_set_);
  return required ? required->level
                  : request_.tree->find_level(largest_pod_set_.spec->topology_request.level);
}

// The preemptor's other pod sets, and the pods that its terms select, may be outside the domain of
// its largest pod set.
bool VictimSearch::may_need_victims_anywhere() const {
  return has_inter_pod_terms_ ||
         (request_.groups.size() > 1 && request_.groups[0].same_domain == kNone);
}

// The domains to search: those of the required level, or else those of the preferred level followed
// by the whole cluster.
std::vector<DomainId> VictimSearch::domains(const VictimWindow& window) {
  const TopologyTree& tree = *request_.tree;
  for (const uint32_t index : request_.same_domains_of(largest_pod_set_)) {
    if (request_.same_domains[index].pin != kNone) return {request_.same_domains[index].pin};
  }
  const std::optional<int> level = this->level();
  if (!level) return {TopologyTree::kRoot};
  std::vector<DomainId> domains;
  if (conflicts_.may_exist() && window.is_complete()) {
    std::ranges::copy(tree.below(TopologyTree::kRoot, *level), std::back_inserter(domains));
  } else {
    for (const DomainId leaf : window.leaves_in(TopologyTree::kRoot))
      domains.push_back(tree.above(leaf, *level));
    // Of the domains that need no victim, one is as good as another.
    if (!rules_.has_quota() || may_need_victims_anywhere()) {
      if (const DomainId free = picker_.first_with_room(*level); free != kNone)
        domains.insert(std::ranges::lower_bound(domains, free), free);
    }
    domains.erase(std::ranges::unique(domains).begin(), domains.end());
  }
  if (!request_.narrowest_same_domain(largest_pod_set_)) domains.push_back(TopologyTree::kRoot);
  return domains;
}

void VictimSearch::search(std::vector<QueueId> queues) {
  const TopologyTree& tree = *request_.tree;
  const bool needs_only_room = rules_.has_quota() && request_.groups.size() == 1 &&
                               largest_pod_set_.one_shape && !has_inter_pod_terms_ &&
                               !conflicts_.may_exist();
  const auto accepts = [&](const PreemptionCandidate& one) { return is_candidate(one); };
  VictimWindow window(context_,
                      {tree, level().value_or(tree.node_level()), std::ssize(request_.pods),
                       *eligibility_, freeable_domains_, needs_only_room},
                      std::move(queues), accepts, rules_.now());
  do {
    window.widen();
    if (!window.candidates().empty()) search_window(window);
  } while (!window.is_complete() && may_improve_beyond(window));
  steps_ += window.steps();
}

// The cheapest candidates may free nothing of use, and so lead only to costly neighbours.
bool VictimSearch::may_improve_beyond(const VictimWindow& window) const {
  constexpr double kCostlyNeighbour = 2;
  if (!best_ || best_->cost.violated_budgets > 0) return true;
  const PreemptionCost outside = window.last_taken()->cost(rules_.now());
  if (is_hurried() || best_->cost.rank < outside.rank ||
      steps() + window.steps() > kStepsToSpareVictims)
    return false;
  return std::ranges::any_of(best_->victims, [&](const auto& victim) {
    const auto& [id, cause] = victim;
    return context_.workloads.find(id)->candidate->cost(rules_.now()).lost_work >
           kCostlyNeighbour * outside.lost_work;
  });
}

void VictimSearch::search_window(const VictimWindow& window) {
  const CandidateList& candidates = window.candidates();
  order_for_quota(candidates);
  const std::optional<InterPodFit> terms = fixed_terms(window);
  picker_.obey(terms ? &*terms : nullptr);
  steps_without_quota_ = 0;
  int64_t last_step = INT64_MAX;
  const std::vector<DomainId> places = domains(window);
  const bool has_preferred = level() && !request_.narrowest_same_domain(largest_pod_set_) &&
                             places.back() == TopologyTree::kRoot;
  for (const DomainId domain : places) {
    if (steps() > last_step || steps_without_quota_ > kMaxStepsWithoutQuota) break;
    best_is_closer_ = best_ && has_preferred && domain == TopologyTree::kRoot;
    search_domain(domain, window);
    dry_run_.put_back_to(0);
    if (best_)
      last_step = std::min(
          last_step, steps() + (is_hurried() ? kFewStepsToSpareVictims : kStepsToSpareVictims));
  }
  picker_.obey(nullptr);
  best_is_closer_ = best_ && has_preferred;
  if (candidates.size() > kMaxCandidatesForSubsets || is_hurried()) return;
  // Workloads of the preemptor's own queue may have to go before it has the right to evict others.
  CandidateList own_first = candidates;
  std::ranges::stable_partition(
      own_first, [&](const PreemptionCandidate* one) { return rules_.is_own(*one); });
  search_subsets(own_first);
}

// The terms of a lone pod, if no eviction in the window can change what they allow.
std::optional<InterPodFit> VictimSearch::fixed_terms(const VictimWindow& window) const {
  if (!has_inter_pod_terms_ || request_.pods.size() > 1 || conflicts_.may_exist())
    return std::nullopt;
  bool may_change = false;
  const auto test = [&](SlotId id) {
    may_change = may_change || is_related(kNone, context_.ledger.slot(id));
  };
  for (const PreemptionCandidate* candidate : window.candidates()) {
    context_.workloads.for_each_slot(*candidate->workload, test);
    for (const WorkloadId id : context_.workloads.increments_of(candidate->id))
      context_.workloads.for_each_slot(*context_.workloads.find(id), test);
  }
  if (may_change) return std::nullopt;
  const PodProfile* pod = request_.pods[0].member->profile.get();
  std::optional<InterPodFit> terms(std::in_place, context_.ledger, context_.placer.label_domains(),
                                   std::span(&pod, 1));
  if (terms->has_too_many_terms()) terms.reset();
  return terms;
}

void VictimSearch::search_domain(DomainId domain, const VictimWindow& window) {
  if (domain != TopologyTree::kRoot && !picker_.could_free(domain, window)) return;
  if (conflicts_.may_exist() && domain != TopologyTree::kRoot &&
      !take_exclusive_conflicts(domain, window))
    return;
  Placement placement;
  if (picker_.free_domain(domain, window)) {
    if (!free_quota() || (dry_run_.victims().size() > kFewVictims && !improves(dry_run_.cost())))
      return;
    placement = place();
  }
  if (!placement.found()) {
    // Counting is not enough if the pods differ or have terms, or if victims depend on each other.
    take_all_in(domain, window);
    if (picker_.room_in(domain) < picker_.need() || !free_quota()) return;
    placement = place();
    if (!placement.found()) return;
  }
  reprieve_victims(domain, placement);
  if (dry_run_.is_justified() && improves(dry_run_.cost())) keep(std::move(placement));
}

// Evicts the workloads with which the largest pod set may not share this domain. Returns whether
// all of them are candidates, and together cost less than the best plan.
bool VictimSearch::take_exclusive_conflicts(DomainId domain, const VictimWindow& window) {
  const Ledger& ledger = context_.ledger;
  const TopologyTree& tree = *request_.tree;
  const PodProfile& own = *request_.pods[largest_pod_set_.first_pod].member->profile;
  const std::string& level = tree.topology().levels[tree.level_of(domain)];
  conflicts_.restrict_to(nodes_in(tree, domain));
  for (const SlotId id : conflicts_.conflicting_slots()) {
    ++steps_;
    const Slot& slot = ledger.slot(id);
    // A slot with no node was released with an earlier victim.
    if (slot.node == kNone ||
        !ledger.pod_count_index().exclude_each_other(own, *slot.profile, level))
      continue;
    const PreemptionCandidate* candidate = window.owner_of(id);
    if (!candidate || !improves(candidate->cost(rules_.now()))) return false;
    dry_run_.take(*candidate);
  }
  return improves(dry_run_.cost());
}

// Orders the candidates by cost per unit of useful quota. Quota that a candidate frees beyond the
// preemptor's whole request is not useful.
void VictimSearch::order_for_quota(const CandidateList& candidates) {
  quota_candidates_.clear();
  if (rules_.has_quota()) return;
  const int64_t wanted = size_of(spec_).weight;
  std::vector<std::tuple<int64_t, double, size_t>> ranked;
  for (size_t index = 0; index < candidates.size(); ++index) {
    const PreemptionCandidate& candidate = *candidates[index];
    const auto useful = static_cast<double>(std::min(candidate.weight, wanted));
    if (rules_.frees_needed_quota(candidate))
      ranked.emplace_back(candidate.rank(), candidate.cost(rules_.now()).lost_work / useful, index);
  }
  if (!std::ranges::is_sorted(ranked)) std::ranges::sort(ranked);
  for (const size_t index : ranked | std::views::elements<2>)
    quota_candidates_.push_back(candidates[index]);
}

// Evicting a workload of the preemptor's own queue may permit a cheaper victim that was refused
// before, so those are retried.
bool VictimSearch::free_quota() {
  const int64_t first_step = steps_;
  for (const bool may_break_budgets : {false, true}) {
    const auto is_refused = [&](const PreemptionCandidate* candidate) {
      ++steps_;
      return rules_.frees_needed_quota(*candidate) && !dry_run_.has(*candidate) &&
             (may_break_budgets ||
              disruptions_.violated_with(candidate->workload->spec) == disruptions_.violated()) &&
             !dry_run_.take(*candidate);
    };
    std::deque<const PreemptionCandidate*> refused;
    for (const PreemptionCandidate* candidate : quota_candidates_) {
      if (rules_.has_quota()) return true;
      if (is_refused(candidate)) refused.push_back(candidate);
      while (dry_run_.has(*candidate) && !refused.empty() && !is_refused(refused.front()))
        refused.pop_front();
    }
    for (const PreemptionCandidate* candidate : refused) is_refused(candidate);
  }
  if (!rules_.has_quota()) steps_without_quota_ += steps_ - first_step;
  return rules_.has_quota();
}

void VictimSearch::take_all_in(DomainId domain, const VictimWindow& window) {
  const TopologyTree& tree = *request_.tree;
  CandidateList inside;
  const auto add_owner = [&](SlotId slot) {
    if (const PreemptionCandidate* owner = window.owner_of(slot)) inside.push_back(owner);
  };
  if (may_need_victims_anywhere()) {
    inside = window.candidates();
  } else {
    for (const DomainId leaf : window.leaves_in(domain))
      std::ranges::for_each(context_.ledger.slots_on(tree.node_at(leaf)), add_owner);
    if (conflicts_.may_exist()) {
      conflicts_.restrict_to(nodes_in(tree, domain));
      std::ranges::for_each(conflicts_.conflicting_slots(), add_owner);
    }
    std::ranges::sort(inside, ByPreemptionCost{rules_.now()});
    inside.erase(std::ranges::unique(inside).begin(), inside.end());
  }
  std::ranges::stable_partition(
      inside, [&](const PreemptionCandidate* one) { return rules_.is_own(*one); });
  for (const PreemptionCandidate* candidate : inside) dry_run_.take(*candidate);
  steps_ += std::ssize(inside);
}

// Puts back every victim that is not needed, the most costly first. The placer is asked only if the
// count allows it and the victim is in the way of the current placement.
void VictimSearch::reprieve_victims(DomainId domain, Placement& placement) {
  std::vector<std::pair<bool, const PreemptionCandidate*>> order;
  for (const Victim& victim : dry_run_.victims()) {
    disruptions_.count(victim.candidate->workload->spec, -1);
    order.emplace_back(
        disruptions_.violated_with(victim.candidate->workload->spec) > disruptions_.violated(),
        victim.candidate);
    disruptions_.count(victim.candidate->workload->spec, 1);
  }
  const ByPreemptionCost cheaper{rules_.now()};
  std::ranges::sort(order, [&](const auto& left, const auto& right) {
    return left.first != right.first ? left.first : cheaper(right.second, left.second);
  });

  int64_t room = picker_.room_in(domain);
  NodeSet used = restrict_to(placement);
  for (const auto& [breaks, candidate] : order) {
    const size_t index = dry_run_.index_of(*candidate);
    const int64_t room_without = picker_.room_under(dry_run_.victims()[index], domain);
    Victim victim = dry_run_.put_back(index);
    const int64_t left = room - room_without + picker_.room_under(victim, domain);
    bool spared = (left >= picker_.need() || order.size() <= kFewVictims) && rules_.has_quota();
    const auto in_the_way = [&](const auto& slot) {
      const auto [id, node] = slot;
      return used.contains(node) || is_related(node, context_.ledger.slot(id));
    };
    if (spared && std::ranges::any_of(victim.slots, in_the_way)) {
      Placement other = place();
      spared = other.found();
      if (spared) used = restrict_to(placement = std::move(other));
    }
    if (spared) {
      room = left;
    } else {
      dry_run_.take_again(index, std::move(victim));
    }
  }
}

void VictimSearch::search_subsets(std::span<const PreemptionCandidate* const> rest) {
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const size_t before = dry_run_.victims().size();
    if (!dry_run_.take(*rest.front())) continue;
    if (improves(dry_run_.cost())) {
      Placement placement = place();
      if (!placement.found()) {
        search_subsets(rest.subspan(1));
      } else if (needs_every_victim()) {
        keep(std::move(placement));
      }
    }
    dry_run_.put_back_to(before);
  }
}

// A workload of the preemptor's own queue must not be evicted merely to gain the right to evict
// others.
bool VictimSearch::needs_every_victim() {
  for (size_t index = 0; index < dry_run_.victims().size(); ++index) {
    Victim victim = dry_run_.put_back(index);
    const bool needless = place().found();
    dry_run_.take_again(index, std::move(victim));
    if (needless) return false;
  }
  return true;
}

// Meeting a preferred level matters more than saving older work, and the fairer victims are kept
// unless others lose much less.
bool VictimSearch::improves(const PreemptionCost& cost) const {
  constexpr double kFairerUnlessBelow = 0.75;
  if (!best_) return true;
  const PreemptionCost& best = best_->cost;
  if (cost.violated_budgets != best.violated_budgets)
    return cost.violated_budgets < best.violated_budgets;
  if (cost_of_fairer_ && cost.lost_work >= kFairerUnlessBelow * cost_of_fairer_->lost_work)
    return false;
  if (best_is_closer_) return std::pair(cost.rank, cost.weight) < std::pair(best.rank, best.weight);
  return cost < best;
}

Placement VictimSearch::place() {
  if (!rules_.has_quota()) return {};
  Placement placement = context_.placer.place(
      spec_, [&](const Member& member) { return context_.workloads.node_of(workload_, member); });
  steps_ += placement.steps;
  return placement;
}

// Limits the exclusive conflicts to the placement's domains, and returns its nodes.
NodeSet VictimSearch::restrict_to(const Placement& placement) {
  NodeSet nodes;
  for (const Assignment& assignment : placement.assignments) nodes.insert(assignment.node);
  conflicts_.restrict_to(nodes);
  return nodes;
}

// Whether an inter-pod term links the other pod to the preemptor. Such a pod can be in the way from
// a node that the placement does not use.
bool VictimSearch::is_related(NodeId node, const Slot& other) const {
  if (conflicts_.conflicts(node, *other.profile)) return true;
  const PodProfile* last = nullptr;
  return has_inter_pod_terms_ &&
         std::ranges::any_of(request_.pods, [&](const PodToPlace& to_place) {
           const PodProfile* pod = to_place.member->profile.get();
           return std::exchange(last, pod) != pod && InterPodFit::may_concern(*pod, *other.profile);
         });
}

void VictimSearch::keep(Placement placement) {
  if (!constraints_.accepts(dry_run_.victims(), placement)) return;
  Preemption plan;
  const NodeSet used = restrict_to(placement);
  for (const Victim& victim : dry_run_.victims()) {
    plan.victims.emplace_back(victim.candidate->id, victim.cause);
    for (const auto& [slot, node] : victim.slots) {
      if (used.contains(node) || is_related(node, context_.ledger.slot(slot)))
        plan.awaited.push_back(context_.ledger.slot(slot).pod);
    }
  }
  for (const auto& [pod, node] : dry_run_.cleared()) {
    if (used.contains(node) || is_related(node, *context_.workloads.slot_of(pod)))
      plan.awaited.push_back(pod);
  }
  Charges nothing_more = charges_;
  for (Charge& charge : nothing_more) charge.amount = 0;
  plan.borrowing_height = context_.quota_tracker.quotas().borrowing_height(nothing_more);
  plan.placement = std::move(placement);
  plan.cost = dry_run_.cost();
  best_ = std::move(plan);
}

}  // namespace muster::engine
