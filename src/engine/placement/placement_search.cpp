#include "engine/placement/placement_search.h"

#include <algorithm>

#include "engine/placement/node_selection.h"

namespace muster::engine {
namespace {

// After the first fit at a level, this much work may go into finding a cheaper one.
constexpr int64_t kImprovementSteps = 50'000;
// The bound for a group of groups leaves out the nodes of all but its largest, and so is seldom
// met. Once only fewer nodes could be gained, this many more domains are tried.
constexpr int kMaxTriesForFewerNodes = 8;

void keep_cheaper(std::optional<Proposal>& best, std::optional<Proposal> other) {
  if (other && (!best || other->cost < best->cost)) best = std::move(other);
}

bool names_a_level(const GroupToPlace& group) {
  return !group.spec->topology_request.level.empty() || !group.slices.empty();
}

}  // namespace

std::optional<Proposal> PlacementSearch::run() {
  const GroupToPlace& root = request_.groups[0];
  if (attempt_.has_surcharges()) {
    const DomainId leaf = attempt_.best_node();
    return leaf == kNone ? std::nullopt : fill(root, leaf);
  }
  if (!root.is_pod_set() && !may_hold(root, TopologyTree::kRoot)) return std::nullopt;
  std::optional<Proposal> best = place(root, TopologyTree::kRoot);
  // If the workload requests no level, its explicit preferences matter more than closeness.
  if (best && root.pod_count > 1 && std::ranges::none_of(request_.groups, names_a_level) &&
      best->cost.penalty > least_penalty(root, TopologyTree::kRoot)) {
    std::optional<Proposal> other = backtracking_.fill(root, TopologyTree::kRoot);
    if (other && other->cost.penalty < best->cost.penalty) return other;
  }
  return best;
}

std::optional<Proposal> PlacementSearch::place(const GroupToPlace& group, DomainId scope) {
  if (const DomainId pin = group.same_domain == kNone ? kNone : attempt_.pin(group.same_domain);
      pin != kNone) {
    if (!tree_.contains(pin, scope) && !tree_.contains(scope, pin)) return std::nullopt;
    scope = std::max(scope, pin);
  }
  const bool scatters = group.spec->topology_request.kind == TopologyRequest::Kind::Unconstrained &&
                        group.slices.empty();
  if (scatters && scope == TopologyTree::kRoot && group.pod_count > 1 && counting_is_exact(group)) {
    return scatter(group);
  }

  const int widest = std::max(tree_.level_of(scope), request_.required_level(group));
  // A gang with placed members starts at the widest level, since one new rack costs more than two
  // that it uses already.
  const bool narrow_first = attempt_.used_domains().empty() && (!scatters || group.pod_count == 1);
  std::optional<Proposal> best;
  for (int level = narrow_first ? tree_.node_level() : widest; level >= widest; --level) {
    if (&group == request_.groups.data()) backtracking_.renew_budget(group, level == widest);
    keep_cheaper(best, place_at_level(group, scope, level, level == widest));
    // A single node can be beaten only by several nodes of one rack that have a lower penalty.
    if (best && (level < tree_.node_level() || best->cost.penalty <= least_penalty(group, scope)))
      break;
  }
  return best;
}

std::optional<Proposal> PlacementSearch::place_at_level(const GroupToPlace& group, DomainId scope,
                                                        int level, bool is_widest) {
  if (level == tree_.level_of(scope)) return fill(group, scope);
  const GroupToPlace& largest = request_.largest_pod_set(group);
  RankedCapacity& ranked = attempt_.ranked_capacity(largest);
  const DomainCapacity& capacity = ranked.capacity;

  std::optional<Proposal> best;
  DomainId tried = kNone;
  if (scope == TopologyTree::kRoot && attempt_.used_domains().empty()) {
    tried = ranked.best_domains.best(capacity, level, largest.pod_count);
    if (tried == kNone) return std::nullopt;
    const PlacementCost bound =
        cost_bound(capacity, attempt_.used_domains(), tried, largest.pod_count);
    best = fill(group, tried);
    if (best && best->cost <= bound) return best;
  }

  attempt_.steps() += tree_.below(scope, level).size();
  // A wider level is left to try, unless this is the widest.
  int64_t last_step = best || !is_widest ? attempt_.steps() + kImprovementSteps : INT64_MAX;
  int tries_for_fewer_nodes = 0;
  for (const auto& [domain, bound] : list_candidates(
           attempt_.capacity(largest), attempt_.used_domains(), scope, level, largest.pod_count)) {
    if ((best && bound >= best->cost) || attempt_.steps() > last_step) break;
    if (best && !group.is_pod_set() && bound.domains == best->cost.domains &&
        bound.penalty == best->cost.penalty && ++tries_for_fewer_nodes > kMaxTriesForFewerNodes)
      break;
    if (domain != tried) keep_cheaper(best, fill(group, domain));
    if (best) last_step = std::min(last_step, attempt_.steps() + kImprovementSteps);
  }
  return best;
}

std::optional<Proposal> PlacementSearch::scatter(const GroupToPlace& pod_set) {
  if (attempt_.capacity(pod_set)[TopologyTree::kRoot].pods < pod_set.pod_count) return std::nullopt;
  const size_t mark = attempt_.mark();
  for (int32_t pod = 0; pod < pod_set.pod_count; ++pod) {
    RankedCapacity& ranked = attempt_.ranked_capacity(pod_set);
    attempt_.put(pod_set.first_pod + pod,
                 ranked.best_domains.best(ranked.capacity, tree_.node_level(), 1));
  }
  Proposal proposal = attempt_.take_back(pod_set, mark);
  std::ranges::sort(proposal.leaves);
  return proposal;
}

std::optional<Proposal> PlacementSearch::fill(const GroupToPlace& group, DomainId domain) {
  ++attempt_.steps();
  if (!may_hold(group, domain)) return std::nullopt;
  std::optional<Proposal> best;
  if (!group.is_pod_set()) {
    best = fill_in_order(group, domain, group.children);
    if (group.children.size() == 1) return best;
    keep_cheaper(best, fill_as_one(group, domain));
    if (!best) best = fill_in_order(group, domain, scarcest_first(group, domain));
  } else if (attempt_.countable(group)) {
    best = fill_by_count(group, domain);
  }
  if (best && group.is_pod_set()) return best;
  if (!best) best = backtracking_.fill(group, domain);
  if (best && &group == request_.groups.data() && !meets_bound(group, domain, *best)) {
    backtracking_.tighten(group, domain, *best);
  }
  return best;
}

bool PlacementSearch::meets_bound(const GroupToPlace& group, DomainId domain,
                                  const Proposal& proposal) {
  const GroupToPlace& largest = request_.largest_pod_set(group);
  return proposal.cost.domains <=
         cost_bound(attempt_.capacity(largest), attempt_.used_domains(), domain, largest.pod_count)
             .domains;
}

std::optional<Proposal> PlacementSearch::fill_by_count(const GroupToPlace& pod_set,
                                                       DomainId domain) {
  const InterPodFit* inter_pod_fit = attempt_.inter_pod_fit();
  if (inter_pod_fit && pod_set.pod_count > 1 &&
      inter_pod_fit->has_changing_penalty(pod_set.first_pod))
    return std::nullopt;
  const NodeSelection selection = select_nodes(attempt_.capacity(pod_set), attempt_.used_domains(),
                                               domain, pod_set.pod_count, attempt_.steps());
  Proposal proposal{.cost = selection.cost};
  for (const auto& [leaf, pods] : selection.shares)
    proposal.leaves.insert(proposal.leaves.end(), pods, leaf);
  if (!inter_pod_fit) return proposal;

  const size_t mark = attempt_.mark();
  uint32_t pod = pod_set.first_pod;
  for (const DomainId leaf : proposal.leaves) {
    if (!attempt_.allows(pod, leaf)) {
      attempt_.undo_to(mark);
      return std::nullopt;
    }
    attempt_.put(pod++, leaf);
  }
  return attempt_.take_back(pod_set, mark);
}

std::optional<Proposal> PlacementSearch::fill_in_order(const GroupToPlace& group, DomainId domain,
                                                       std::span<const uint32_t> children) {
  const size_t mark = attempt_.mark();
  for (const uint32_t index : children) {
    const GroupToPlace& child = request_.groups[index];
    const std::optional<Proposal> proposal = place(child, domain);
    if (!proposal) {
      attempt_.undo_to(mark);
      return std::nullopt;
    }
    attempt_.put(child, *proposal);
  }
  return attempt_.take_back(group, mark);
}

// The order to try when the largest first has failed: by how many times over each child would fit
// alone, or else the reverse.
std::vector<uint32_t> PlacementSearch::scarcest_first(const GroupToPlace& group, DomainId domain) {
  std::vector<uint32_t> order(group.children.rbegin(), group.children.rend());
  std::ranges::stable_sort(order, {}, [&](uint32_t child) {
    const GroupToPlace& largest = request_.largest_pod_set(request_.groups[child]);
    return static_cast<double>(attempt_.capacity(largest)[domain].pods) / largest.pod_count;
  });
  if (order == group.children) std::ranges::reverse(order);
  return order;
}

// Five workers alone would fill racks of 3 and 2, and leave their leader a third rack. So choose
// nodes as if all six were workers, and assign them in rank order if every pod fits.
std::optional<Proposal> PlacementSearch::fill_as_one(const GroupToPlace& group, DomainId domain) {
  const DomainCapacity& capacity = attempt_.capacity(request_.largest_pod_set(group));
  const auto needs_labelled_node = [&](uint32_t pod) {
    const GroupToPlace& pod_set = request_.groups[request_.pods[pod].group];
    return (pod_set.needs_labels || pod_set.prefers_labels) && !capacity.spec().labelled_only &&
           !tree_.all_labelled();
  };
  if (capacity[domain].pods < group.pod_count || !capacity.spec().slices.empty())
    return std::nullopt;
  const NodeSelection selection =
      select_nodes(capacity, attempt_.used_domains(), domain, group.pod_count, attempt_.steps());
  const size_t mark = attempt_.mark();
  uint32_t pod = group.first_pod;
  for (const auto& [leaf, pods] : selection.shares) {
    for (int32_t placed = 0; placed < pods; ++placed) {
      if (needs_labelled_node(pod) || !attempt_.allows(pod, leaf)) {
        attempt_.undo_to(mark);
        return std::nullopt;
      }
      attempt_.put(pod++, leaf);
    }
  }
  return attempt_.take_back(group, mark);
}

// Checks bounds that are cheap compared with filling the domain: capacity for each pod set, and
// resources for their sum.
bool PlacementSearch::may_hold(const GroupToPlace& group, DomainId domain) {
  if (group.is_pod_set()) {
    if (attempt_.capacity(group)[domain].pods < group.pod_count) return false;
    if (group.one_shape) return true;
  }
  for (const uint32_t child : group.children) {
    if (!may_hold(request_.groups[child], domain)) return false;
  }
  std::map<uint32_t, Amount> wanted;
  for (int32_t pod = 0; pod < group.pod_count; ++pod) {
    for (const auto& [column, amount] : attempt_.fit(group.first_pod + pod).demands()) {
      wanted[column] = std::min(wanted[column] + amount, kMaxAmount);
    }
  }
  return std::ranges::all_of(wanted, [&](const auto& entry) {
    ResourceDemand left{entry.first, entry.second};
    for (const DomainId leaf : tree_.below(domain, tree_.node_level())) {
      left.amount -=
          std::max<Amount>(0, attempt_.ledger().free_resources().free(left, tree_.node_at(leaf)));
      if (left.amount <= 0) return true;
    }
    return false;
  });
}

int64_t PlacementSearch::least_penalty(const GroupToPlace& group, DomainId scope) {
  if (group.is_pod_set()) return int64_t{attempt_.capacity(group)[scope].penalty} * group.pod_count;
  int64_t sum = 0;
  for (const uint32_t child : group.children) sum += least_penalty(request_.groups[child], scope);
  return sum;
}

bool PlacementSearch::counting_is_exact(const GroupToPlace& group) const {
  return group.is_pod_set() && attempt_.countable(group) && !attempt_.inter_pod_fit();
}

}  // namespace muster::engine
