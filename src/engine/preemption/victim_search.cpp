#include "engine/preemption/victim_search.h"

#include <algorithm>
#include <deque>
#include <map>

#include <absl/container/flat_hash_set.h>

namespace muster::engine {
namespace {

constexpr size_t kMaxCandidatesForSubsets = 10;
constexpr size_t kMaxCandidatesForBound = 256;
// With more victims than this, a count of capacity decides which may be reprieved before the placer
// is asked.
constexpr size_t kFewVictims = 16;
// Once there is a plan, this much work may go into finding a cheaper one.
constexpr int64_t kStepsToSpareVictims = 200'000;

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
      conflicts_(context.ledger, context.placer.label_domains(), request_),
      rules_(context, preemptor),
      queues_(rules_.victim_queues()),
      disruptions_(context.budgets, context.ledger, context.workloads),
      dry_run_(context.ledger, context.quota_tracker.quotas(), context.workloads, rules_,
               disruptions_, constraints.mask),
      picker_(context.ledger, context.workloads, *request_.tree, disruptions_, dry_run_,
              shape_of(request_, largest_pod_set_),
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
  } else if (!context_.brake.pauses().evictions && !try_the_cheapest_alone()) {
    if (const CandidateList all = list_candidates(); could_suffice(all)) search_in_stages(all);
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

bool VictimSearch::is_candidate(const PreemptionCandidate& candidate) {
  return candidate.id != workload_.id && rules_.may_consider(candidate) &&
         !dry_run_.is_reserved(candidate);
}

// No set of victims costs less than the cheapest candidate alone, so this avoids most searches.
bool VictimSearch::try_the_cheapest_alone() {
  if (rules_.is_fair() && !charges_.empty()) return false;
  const ByPreemptionCost cheaper{rules_.now()};
  const PreemptionCandidate* cheapest = nullptr;
  const auto look_in = [&](QueueId queue) {
    const PreemptionCandidate* first = context_.candidates.cheapest_in(
        queue, rules_.now(),
        [&](const PreemptionCandidate& candidate) { return is_candidate(candidate); });
    if (first && (!cheapest || cheaper(first, cheapest))) cheapest = first;
  };
  for (const QueueId queue : queues_) {
    if (!rules_.is_own(queue)) look_in(queue);
  }
  for (const QueueId queue : queues_) {
    if (!cheapest && rules_.is_own(queue)) look_in(queue);
  }
  if (!cheapest || !dry_run_.take(*cheapest)) return false;
  if (disruptions_.violated() == 0 &&
      spec_.root.topology_request.kind != TopologyRequest::Kind::Preferred) {
    if (Placement placement = place(); placement.found()) keep(std::move(placement));
  }
  dry_run_.put_back_to(0);
  return best_.has_value();
}

// Most searches that fail would fail even with every candidate gone. The test does not hold with
// inter-pod terms, since affinity may need some candidates to stay.
bool VictimSearch::could_suffice(const CandidateList& candidates) {
  if (has_inter_pod_terms_ || candidates.size() > kMaxCandidatesForBound) return true;
  for (const PreemptionCandidate* candidate : candidates) dry_run_.assume_gone(*candidate);
  const bool fits = place().found();
  could_have_quota_ |= !fits && rules_.has_quota();
  dry_run_.put_back_to(0);
  return fits;
}

VictimSearch::CandidateList VictimSearch::list_candidates() {
  std::vector<std::tuple<int64_t, double, uint64_t, const PreemptionCandidate*>> ranked;
  for (const QueueId queue : queues_) {
    for (const PreemptionCandidate& candidate : context_.candidates.in(queue)) {
      if (!is_candidate(candidate)) continue;
      ranked.emplace_back(candidate.rank(), candidate.cost(rules_.now()).lost_work,
                          ~static_cast<uint64_t>(candidate.id), &candidate);
    }
  }
  steps_ += std::ssize(ranked);
  if (!std::ranges::is_sorted(ranked)) std::ranges::sort(ranked);
  const auto candidates = ranked | std::views::elements<3>;
  return {candidates.begin(), candidates.end()};
}

// A queue reclaims what it lent before it evicts its own workloads, which would only return and
// reclaim the same quota. Under fair sharing it looks first in the queue with the highest share.
void VictimSearch::search_in_stages(const CandidateList& all) {
  CandidateList others = all;
  std::erase_if(others,
                [&](const PreemptionCandidate* candidate) { return rules_.is_own(*candidate); });
  if (const CandidateList fairest = of_highest_share(others); fairest.size() < others.size()) {
    search(fairest);
    if (best_) cost_of_fairer_ = best_->cost;
  }
  search(others);
  if (!best_ && others.size() < all.size()) search(all);
}

VictimSearch::CandidateList VictimSearch::of_highest_share(const CandidateList& candidates) const {
  if (!rules_.is_fair()) return candidates;
  std::map<QueueId, std::vector<double>> shares;
  std::vector<double> highest;
  for (const PreemptionCandidate* candidate : candidates) {
    if (!shares.contains(candidate->queue))
      highest = std::max(highest, shares[candidate->queue] = rules_.shares_of(candidate->queue));
  }
  CandidateList narrower = candidates;
  std::erase_if(narrower, [&](const PreemptionCandidate* candidate) {
    return shares[candidate->queue] != highest;
  });
  return narrower;
}

// The domains to search: those of the required level, or else those of the preferred level followed
// by the whole cluster.
std::vector<DomainId> VictimSearch::domains() const {
  const TopologyTree& tree = *request_.tree;
  const auto& same_domains = request_.pods[largest_pod_set_.first_pod].same_domains;
  std::optional<int> level;
  for (const uint32_t index :
       std::span(same_domains).first(same_domains.size() - largest_pod_set_.slices.size())) {
    if (request_.same_domains[index].pin != kNone) return {request_.same_domains[index].pin};
    level = std::max(level, std::optional(request_.same_domains[index].level));
  }
  const bool required = level.has_value();
  if (!required) level = tree.find_level(largest_pod_set_.spec->topology_request.level);
  if (!level) return {TopologyTree::kRoot};
  const DomainRange range = tree.below(TopologyTree::kRoot, *level);
  std::vector<DomainId> domains(range.begin(), range.end());
  if (!required) domains.push_back(TopologyTree::kRoot);
  return domains;
}

void VictimSearch::search(const CandidateList& candidates) {
  if (candidates.empty()) return;
  CandidatesById by_id;
  by_id.reserve(candidates.size());
  for (const PreemptionCandidate* candidate : candidates) by_id.emplace(candidate->id, candidate);
  order_for_quota(candidates);
  int64_t last_step = INT64_MAX;
  const std::vector<DomainId> places = domains();
  for (const DomainId domain : places) {
    if (steps() > last_step) break;
    best_is_closer_ = best_ && domain == TopologyTree::kRoot && places.size() > 1;
    search_domain(domain, candidates, by_id);
    dry_run_.put_back_to(0);
    if (best_) last_step = std::min(last_step, steps() + kStepsToSpareVictims);
  }
  best_is_closer_ = best_ && places.size() > 1 && places.back() == TopologyTree::kRoot;
  if (candidates.size() > kMaxCandidatesForSubsets) return;
  // Workloads of the preemptor's own queue may have to go before it has the right to evict others.
  CandidateList own_first = candidates;
  std::ranges::stable_partition(
      own_first, [&](const PreemptionCandidate* one) { return rules_.is_own(*one); });
  search_subsets(own_first);
}

void VictimSearch::search_domain(DomainId domain, const CandidateList& candidates,
                                 const CandidatesById& by_id) {
  if (conflicts_.may_exist() && domain != TopologyTree::kRoot &&
      !take_exclusive_conflicts(domain, by_id))
    return;
  Placement placement;
  if (picker_.free_domain(domain, by_id)) {
    if (!free_quota() || (dry_run_.victims().size() > kFewVictims && !improves(dry_run_.cost())))
      return;
    placement = place();
  }
  if (!placement.found()) {
    // Counting is not enough if the pods differ or have terms, or if victims depend on each other.
    take_all_in(domain, candidates);
    if (picker_.room_in(domain) < picker_.need() || !free_quota()) return;
    placement = place();
    if (!placement.found()) return;
  }
  reprieve_victims(domain, placement);
  if (dry_run_.is_justified() && improves(dry_run_.cost())) keep(std::move(placement));
}

// Evicts the workloads with which the largest pod set may not share this domain. Returns whether
// all of them are candidates, and together cost less than the best plan.
bool VictimSearch::take_exclusive_conflicts(DomainId domain, const CandidatesById& by_id) {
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
    const auto candidate = by_id.find(context_.workloads.owner_of(slot));
    if (candidate == by_id.end() || !improves(candidate->second->cost(rules_.now()))) return false;
    dry_run_.take(*candidate->second);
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
  return rules_.has_quota();
}

void VictimSearch::take_all_in(DomainId domain, const CandidateList& candidates) {
  const TopologyTree& tree = *request_.tree;
  absl::flat_hash_set<WorkloadId> inside;
  for (const DomainId leaf : tree.below(domain, tree.node_level())) {
    for (const SlotId slot : context_.ledger.slots_on(tree.node_at(leaf))) {
      inside.insert(context_.workloads.owner_of(context_.ledger.slot(slot)));
    }
  }
  if (conflicts_.may_exist()) {
    conflicts_.restrict_to(nodes_in(tree, domain));
    for (const SlotId slot : conflicts_.conflicting_slots())
      inside.insert(context_.workloads.owner_of(context_.ledger.slot(slot)));
  }
  // The preemptor's other pod sets, and the pods that its terms select, may be outside the domain.
  const bool anywhere = has_inter_pod_terms_ ||
                        (request_.groups.size() > 1 && request_.groups[0].same_domain == kNone);
  for (const bool own : {true, false}) {
    for (const PreemptionCandidate* candidate : candidates) {
      if (rules_.is_own(*candidate) == own && (anywhere || inside.contains(candidate->id))) {
        dry_run_.take(*candidate);
      }
    }
  }
  steps_ += std::ssize(candidates);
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
      return used.contains(node) || conflicts_.conflicts(node, *context_.ledger.slot(id).profile);
    };
    if (spared && (has_inter_pod_terms_ || std::ranges::any_of(victim.slots, in_the_way))) {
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
