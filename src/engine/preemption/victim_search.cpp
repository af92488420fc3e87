#include "engine/preemption/victim_search.h"

#include <algorithm>
#include <deque>
#include <map>

#include <absl/container/flat_hash_set.h>

namespace muster::engine {
namespace {

constexpr size_t kMostCandidatesForSubsets = 10;
constexpr size_t kMostCandidatesForBound = 256;
// With more victims than this, counting decides which may be spared.
constexpr size_t kFewVictims = 16;
// Once there is a plan, the work that may go into finding a cheaper one.
constexpr int64_t kStepsToSpareVictims = 200'000;

const PodShape& shape_of(const Request& request, const Part& pod_set) {
  return *request.seats[pod_set.first_seat].member->profile->shape;
}

NodeSet nodes_in(const Tree& tree, DomainId domain) {
  NodeSet nodes;
  for (const DomainId leaf : tree.below(domain, tree.node_level()))
    nodes.insert(tree.node_at(leaf));
  return nodes;
}

}  // namespace

VictimSearch::VictimSearch(const Scene& scene, const Work& work, const Rights::Asker& asker,
                           const Terms& terms)
    : scene_(scene),
      work_(work),
      spec_(asker.side.spec),
      charges_(asker.charges),
      terms_(terms),
      request_(scene.placer.read(
          spec_, [&](const Member& member) { return scene.works.node_of(work, member); })),
      guide_(request_.largest_pod_set(request_.parts[0])),
      rivals_(scene.ledger, scene.placer.label_domains(), request_),
      rights_(scene, asker),
      queues_(rights_.queues_in_reach()),
      disruptions_(scene.budgets, scene.ledger, scene.works),
      trial_(scene.ledger, scene.treasury.quotas(), scene.works, rights_, disruptions_,
             terms.shield),
      clearing_({scene.ledger, scene.works, *request_.tree, disruptions_, trial_},
                shape_of(request_, guide_),
                guide_.one_shape && !spec_.is_remote() ? guide_.seats : 0) {
  const PodProfile* last = nullptr;
  has_peers_ = std::ranges::any_of(request_.seats, [&](const Seat& seat) {
    const PodProfile* pod = seat.member->profile.get();
    return std::exchange(last, pod) != pod && PeerFit::has_plain_terms(scene.ledger, *pod);
  });
}

std::optional<Preemption> VictimSearch::run() {
  could_have_quota_ = rights_.has_quota();
  count_on_leaving();
  if (Placement placement = place(); placement.found()) {
    keep(std::move(placement));
  } else if (!scene_.brake.pauses().evictions && !try_the_cheapest_alone()) {
    if (const Roll all = list_candidates(); could_suffice(all)) search_in_stages(all);
  }
  return std::move(best_);
}

// Most nodes that are being cleared are promised to another already, and are passed over.
void VictimSearch::count_on_leaving() {
  const Ledger& ledger = scene_.ledger;
  const PodShape& shape = shape_of(request_, guide_);
  const Demands demands = ledger.columns().demands(shape.requests);
  const bool only_room_matters =
      !has_peers_ && !rivals_.may_exist() && request_.parts.size() == 1 && guide_.one_shape;
  std::vector<NodeId> nodes;
  for (const auto& [node, amounts] : ledger.leaving()) {
    const Demand* demand = demands.data();
    bool helps = true;
    for (const auto& [resource, amount] : shape.requests) {
      const Amount free = ledger.columns().free(*demand++, node);
      helps = helps && (free >= amount || free + amounts[resource] >= amount);
    }
    // A share that leaves may give a whole card back.
    if (helps || !only_room_matters || ledger.node(node).devices) nodes.push_back(node);
  }
  for (const NodeId node : nodes) trial_.clear_leaving(node);
}

bool VictimSearch::is_candidate(const Runner& runner) {
  return runner.id != work_.id && rights_.may_consider(runner) && !trial_.is_spoken_for(runner);
}

// No set of victims costs less than the cheapest of them, so this spares most searches.
bool VictimSearch::try_the_cheapest_alone() {
  if (rights_.is_fair() && !charges_.empty()) return false;
  const Cheaper cheaper{rights_.now()};
  const Runner* cheapest = nullptr;
  const auto look_in = [&](QueueId queue) {
    const Runner* first = scene_.runners.cheapest_in(
        queue, rights_.now(), [&](const Runner& runner) { return is_candidate(runner); });
    if (first && (!cheapest || cheaper(first, cheapest))) cheapest = first;
  };
  for (const QueueId queue : queues_) {
    if (!rights_.is_own(queue)) look_in(queue);
  }
  for (const QueueId queue : queues_) {
    if (!cheapest && rights_.is_own(queue)) look_in(queue);
  }
  if (!cheapest || !trial_.take(*cheapest)) return false;
  if (disruptions_.broken() == 0 && spec_.root.wish.kind != TopologyWish::Kind::Preferred) {
    if (Placement placement = place(); placement.found()) keep(std::move(placement));
  }
  trial_.put_back_to(0);
  return best_.has_value();
}

// Most searches that fail would fail with every candidate gone. Affinity may need some to stay.
bool VictimSearch::could_suffice(const Roll& roll) {
  if (has_peers_ || roll.size() > kMostCandidatesForBound) return true;
  for (const Runner* runner : roll) trial_.assume_gone(*runner);
  const bool fits = place().found();
  could_have_quota_ |= !fits && rights_.has_quota();
  trial_.put_back_to(0);
  return fits;
}

VictimSearch::Roll VictimSearch::list_candidates() {
  std::vector<std::tuple<int64_t, double, uint64_t, const Runner*>> ranked;
  for (const QueueId queue : queues_) {
    for (const Runner& runner : scene_.runners.in(queue)) {
      if (!is_candidate(runner)) continue;
      ranked.emplace_back(runner.worth(), runner.loss(rights_.now()).work,
                          ~static_cast<uint64_t>(runner.id), &runner);
    }
  }
  steps_ += std::ssize(ranked);
  if (!std::ranges::is_sorted(ranked)) std::ranges::sort(ranked);
  const auto runners = ranked | std::views::elements<3>;
  return {runners.begin(), runners.end()};
}

// A queue takes back what it lent before it turns on its own work, which would only come back for
// the same. Under fair sharing it looks first to the queue with the highest share.
void VictimSearch::search_in_stages(const Roll& all) {
  Roll others = all;
  std::erase_if(others, [&](const Runner* runner) { return rights_.is_own(*runner); });
  if (const Roll fairest = of_highest_share(others); fairest.size() < others.size()) {
    search(fairest);
    if (best_) loss_of_fairer_ = best_->loss;
  }
  search(others);
  if (!best_ && others.size() < all.size()) search(all);
}

VictimSearch::Roll VictimSearch::of_highest_share(const Roll& roll) const {
  if (!rights_.is_fair()) return roll;
  std::map<QueueId, std::vector<double>> shares;
  std::vector<double> highest;
  for (const Runner* runner : roll) {
    if (!shares.contains(runner->queue))
      highest = std::max(highest, shares[runner->queue] = rights_.shares_of(runner->queue));
  }
  Roll narrower = roll;
  std::erase_if(narrower, [&](const Runner* runner) { return shares[runner->queue] != highest; });
  return narrower;
}

// Those of its required level; or those of its preferred level, and then the whole cluster.
std::vector<DomainId> VictimSearch::domains() const {
  const Tree& tree = *request_.tree;
  const auto& ties = request_.seats[guide_.first_seat].ties;
  std::optional<int> level;
  for (const uint32_t index : std::span(ties).first(ties.size() - guide_.slices.size())) {
    if (request_.ties[index].pin != kNone) return {request_.ties[index].pin};
    level = std::max(level, std::optional(request_.ties[index].level));
  }
  const bool required = level.has_value();
  if (!required) level = tree.find_level(guide_.group->wish.level);
  if (!level) return {Tree::kRoot};
  const DomainRange range = tree.below(Tree::kRoot, *level);
  std::vector<DomainId> domains(range.begin(), range.end());
  if (!required) domains.push_back(Tree::kRoot);
  return domains;
}

void VictimSearch::search(const Roll& roll) {
  if (roll.empty()) return;
  Candidates candidates;
  candidates.reserve(roll.size());
  for (const Runner* runner : roll) candidates.emplace(runner->id, runner);
  order_for_quota(roll);
  int64_t last_step = INT64_MAX;
  const std::vector<DomainId> places = domains();
  for (const DomainId domain : places) {
    if (steps() > last_step) break;
    best_is_closer_ = best_ && domain == Tree::kRoot && places.size() > 1;
    search_domain(domain, roll, candidates);
    trial_.put_back_to(0);
    if (best_) last_step = std::min(last_step, steps() + kStepsToSpareVictims);
  }
  best_is_closer_ = best_ && places.size() > 1 && places.back() == Tree::kRoot;
  if (roll.size() > kMostCandidatesForSubsets) return;
  // Its own work may have to go before it has a right to that of others.
  Roll own_first = roll;
  std::ranges::stable_partition(own_first, [&](const Runner* one) { return rights_.is_own(*one); });
  search_subsets(own_first);
}

void VictimSearch::search_domain(DomainId domain, const Roll& roll, const Candidates& candidates) {
  if (rivals_.may_exist() && domain != Tree::kRoot && !take_rivals(domain, candidates)) return;
  Placement placement;
  if (clearing_.clear(domain, candidates)) {
    if (!make_up_quota() || (trial_.victims().size() > kFewVictims && !improves(trial_.loss())))
      return;
    placement = place();
  }
  if (!placement.found()) {
    // Counting is not enough where pods differ, or have terms, or victims depend on each other.
    take_all_in(domain, roll);
    if (clearing_.room_in(domain) < clearing_.need() || !make_up_quota()) return;
    placement = place();
    if (!placement.found()) return;
  }
  spare_needless(domain, placement);
  if (trial_.is_justified() && improves(trial_.loss())) keep(std::move(placement));
}

// Those with which its largest pod set may not share this very domain. Returns whether all of them
// are candidates, and cost less than the best plan.
bool VictimSearch::take_rivals(DomainId domain, const Candidates& candidates) {
  const Ledger& ledger = scene_.ledger;
  const Tree& tree = *request_.tree;
  const PodProfile& own = *request_.seats[guide_.first_seat].member->profile;
  const std::string& level = tree.topology().levels[tree.level_of(domain)];
  rivals_.keep_to(nodes_in(tree, domain));
  for (const SlotId id : rivals_.slots_in_the_way()) {
    ++steps_;
    const Slot& slot = ledger.slot(id);
    // A slot with no node has gone with an earlier victim.
    if (slot.node == kNone || !ledger.census().are_rivals(own, *slot.profile, level)) continue;
    const auto runner = candidates.find(scene_.works.owner_of(slot));
    if (runner == candidates.end() || !improves(runner->second->loss(rights_.now()))) return false;
    trial_.take(*runner->second);
  }
  return improves(trial_.loss());
}

// What a runner gives back beyond all that the preemptor asks for is of no use.
void VictimSearch::order_for_quota(const Roll& roll) {
  quota_roll_.clear();
  if (rights_.has_quota()) return;
  const int64_t wanted = size_of(spec_).weight;
  std::vector<std::tuple<int64_t, double, size_t>> ranked;
  for (size_t index = 0; index < roll.size(); ++index) {
    const Runner& runner = *roll[index];
    const auto useful = static_cast<double>(std::min(runner.weight, wanted));
    if (rights_.relieves(runner))
      ranked.emplace_back(runner.worth(), runner.loss(rights_.now()).work / useful, index);
  }
  if (!std::ranges::is_sorted(ranked)) std::ranges::sort(ranked);
  for (const size_t index : ranked | std::views::elements<2>) quota_roll_.push_back(roll[index]);
}

// Taking the preemptor's own work may give it the right to a cheaper one that was refused.
bool VictimSearch::make_up_quota() {
  for (const bool may_break_budgets : {false, true}) {
    const auto is_refused = [&](const Runner* runner) {
      ++steps_;
      return rights_.relieves(*runner) && !trial_.has(*runner) &&
             (may_break_budgets ||
              disruptions_.broken_with(runner->work->spec) == disruptions_.broken()) &&
             !trial_.take(*runner);
    };
    std::deque<const Runner*> refused;
    for (const Runner* runner : quota_roll_) {
      if (rights_.has_quota()) return true;
      if (is_refused(runner)) refused.push_back(runner);
      while (trial_.has(*runner) && !refused.empty() && !is_refused(refused.front()))
        refused.pop_front();
    }
    for (const Runner* runner : refused) is_refused(runner);
  }
  return rights_.has_quota();
}

void VictimSearch::take_all_in(DomainId domain, const Roll& roll) {
  const Tree& tree = *request_.tree;
  absl::flat_hash_set<WorkloadId> inside;
  for (const DomainId leaf : tree.below(domain, tree.node_level())) {
    for (const SlotId slot : scene_.ledger.slots_on(tree.node_at(leaf))) {
      inside.insert(scene_.works.owner_of(scene_.ledger.slot(slot)));
    }
  }
  if (rivals_.may_exist()) {
    rivals_.keep_to(nodes_in(tree, domain));
    for (const SlotId slot : rivals_.slots_in_the_way())
      inside.insert(scene_.works.owner_of(scene_.ledger.slot(slot)));
  }
  // Its other pod sets, and the pods that its terms are about, may be anywhere.
  const bool anywhere = has_peers_ || (request_.parts.size() > 1 && request_.parts[0].tie == kNone);
  for (const bool own : {true, false}) {
    for (const Runner* runner : roll) {
      if (rights_.is_own(*runner) == own && (anywhere || inside.contains(runner->id))) {
        trial_.take(*runner);
      }
    }
  }
  steps_ += std::ssize(roll);
}

// The dearest get the first chance. The placer is asked only when the count allows it, and the
// victim is on a node of the placement in hand.
void VictimSearch::spare_needless(DomainId domain, Placement& placement) {
  std::vector<std::pair<bool, const Runner*>> order;
  for (const Victim& victim : trial_.victims()) {
    disruptions_.count(victim.runner->work->spec, -1);
    order.emplace_back(disruptions_.broken_with(victim.runner->work->spec) > disruptions_.broken(),
                       victim.runner);
    disruptions_.count(victim.runner->work->spec, 1);
  }
  const Cheaper cheaper{rights_.now()};
  std::ranges::sort(order, [&](const auto& left, const auto& right) {
    return left.first != right.first ? left.first : cheaper(right.second, left.second);
  });

  int64_t room = clearing_.room_in(domain);
  NodeSet used = keep_to(placement);
  for (const auto& [breaks, runner] : order) {
    const size_t index = trial_.index_of(*runner);
    const int64_t room_without = clearing_.room_under(trial_.victims()[index], domain);
    Victim victim = trial_.put_back(index);
    const int64_t left = room - room_without + clearing_.room_under(victim, domain);
    bool spared = (left >= clearing_.need() || order.size() <= kFewVictims) && rights_.has_quota();
    const auto in_the_way = [&](const auto& slot) {
      const auto [id, node] = slot;
      return used.contains(node) || rivals_.is_in_the_way(node, *scene_.ledger.slot(id).profile);
    };
    if (spared && (has_peers_ || std::ranges::any_of(victim.slots, in_the_way))) {
      Placement other = place();
      spared = other.found();
      if (spared) used = keep_to(placement = std::move(other));
    }
    if (spared) {
      room = left;
    } else {
      trial_.take_again(index, std::move(victim));
    }
  }
}

void VictimSearch::search_subsets(std::span<const Runner* const> rest) {
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const size_t before = trial_.victims().size();
    if (!trial_.take(*rest.front())) continue;
    if (improves(trial_.loss())) {
      Placement placement = place();
      if (!placement.found()) {
        search_subsets(rest.subspan(1));
      } else if (needs_every_victim()) {
        keep(std::move(placement));
      }
    }
    trial_.put_back_to(before);
  }
}

// Its own work must not go merely to give it a better claim on that of others.
bool VictimSearch::needs_every_victim() {
  for (size_t index = 0; index < trial_.victims().size(); ++index) {
    Victim victim = trial_.put_back(index);
    const bool needless = place().found();
    trial_.take_again(index, std::move(victim));
    if (needless) return false;
  }
  return true;
}

// A preferred level is worth more than sparing older work, and the fairer victims a small loss.
bool VictimSearch::improves(const Loss& loss) const {
  constexpr double kFairerUnlessBelow = 0.75;
  if (!best_) return true;
  const Loss& best = best_->loss;
  if (loss.broken_budgets != best.broken_budgets) return loss.broken_budgets < best.broken_budgets;
  if (loss_of_fairer_ && loss.work >= kFairerUnlessBelow * loss_of_fairer_->work) return false;
  if (best_is_closer_)
    return std::pair(loss.worth, loss.weight) < std::pair(best.worth, best.weight);
  return loss < best;
}

Placement VictimSearch::place() {
  if (!rights_.has_quota()) return {};
  Placement placement = scene_.placer.place(
      spec_, [&](const Member& member) { return scene_.works.node_of(work_, member); });
  steps_ += placement.steps;
  return placement;
}

// Returns its nodes. Only the rivals around those count from now on.
NodeSet VictimSearch::keep_to(const Placement& placement) {
  NodeSet nodes;
  for (const Assignment& assignment : placement.assignments) nodes.insert(assignment.node);
  rivals_.keep_to(nodes);
  return nodes;
}

// Such a pod may be in the way from a node that the placement does not use.
bool VictimSearch::is_peer(NodeId node, const Slot& other) const {
  if (rivals_.is_in_the_way(node, *other.profile)) return true;
  const PodProfile* last = nullptr;
  return has_peers_ && std::ranges::any_of(request_.seats, [&](const Seat& seat) {
           const PodProfile* pod = seat.member->profile.get();
           return std::exchange(last, pod) != pod && PeerFit::may_concern(*pod, *other.profile);
         });
}

void VictimSearch::keep(Placement placement) {
  if (!terms_.accepts(trial_.victims(), placement)) return;
  Preemption plan;
  const NodeSet used = keep_to(placement);
  for (const Victim& victim : trial_.victims()) {
    plan.victims.emplace_back(victim.runner->id, victim.cause);
    for (const auto& [slot, node] : victim.slots) {
      if (used.contains(node) || is_peer(node, scene_.ledger.slot(slot)))
        plan.awaited.push_back(scene_.ledger.slot(slot).pod);
    }
  }
  for (const auto& [pod, node] : trial_.cleared()) {
    if (used.contains(node) || is_peer(node, *scene_.works.slot_of(pod)))
      plan.awaited.push_back(pod);
  }
  Charges nothing_more = charges_;
  for (Charge& charge : nothing_more) charge.amount = 0;
  plan.borrowing_height = scene_.treasury.quotas().borrowing_height(nothing_more);
  plan.placement = std::move(placement);
  plan.loss = trial_.loss();
  best_ = std::move(plan);
}

}  // namespace muster::engine
