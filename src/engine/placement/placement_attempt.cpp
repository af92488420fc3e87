#include "engine/placement/placement_attempt.h"

#include <algorithm>
#include <functional>

namespace muster::engine {
namespace {

// Splits each single-term selector into its requirements, so that those which two shapes have in
// common can be found.
std::vector<NodeSelector> split(const std::vector<NodeSelector>& required) {
  std::vector<NodeSelector> parts;
  for (const NodeSelector& selector : required) {
    if (selector.size() != 1 || !selector[0].name.empty()) {
      parts.push_back(selector);
      continue;
    }
    for (const Requirement& one : selector[0].labels) parts.push_back({NodeTerm{{one}}});
  }
  return parts;
}

void loosen(PodShape& shape, const PodShape& other) {
  shape.requests.lower_to(other.requests);
  if (shape.exclusive_resources != other.exclusive_resources) shape.exclusive_resources.clear();
  if (shape.devices != other.devices) shape.devices = {};
  NodeRules& rules = shape.node_rules;
  const std::vector<NodeSelector> required = split(other.node_rules.required);
  std::erase_if(rules.required,
                [&](const NodeSelector& one) { return std::ranges::count(required, one) == 0; });
  for (const Toleration& one : other.node_rules.tolerations) {
    if (std::ranges::count(rules.tolerations, one) == 0) rules.tolerations.push_back(one);
  }
}

// A shape that fits wherever any of the pods does. It keeps the requirements that all of them have;
// otherwise a slice would be tried in domains that only seem to have room.
ShapeRef loosest_shape(std::span<const PodToPlace> pods) {
  const PodShape& first = *pods[0].member->profile->shape;
  PodShape shape{.requests = first.requests,
                 .exclusive_resources = first.exclusive_resources,
                 .node_rules = {.required = split(first.node_rules.required)},
                 .devices = first.devices};
  const PodShape* last = nullptr;
  for (const PodToPlace& pod : pods) {
    const PodShape* own = pod.member->profile->shape.get();
    if (std::exchange(last, own) != own) loosen(shape, *own);
  }
  return std::make_shared<PodShape>(std::move(shape));
}

std::unique_ptr<InterPodFit> make_inter_pod_fit(PlacementCaches& caches,
                                                const PlacementRequest& request) {
  if (std::ranges::none_of(request.pods, [&](const PodToPlace& pod) {
        return InterPodFit::concerns(caches.ledger, *pod.member->profile);
      })) {
    return nullptr;
  }
  std::vector<const PodProfile*> pods;
  for (const PodToPlace& pod : request.pods) pods.push_back(pod.member->profile.get());
  return std::make_unique<InterPodFit>(caches.ledger, caches.labels, pods);
}

bool mixes_shares(const PlacementRequest& request) {
  const DeviceRequest* first = nullptr;
  const PodShape* last = nullptr;
  return std::ranges::any_of(request.pods, [&](const PodToPlace& pod) {
    const PodShape* shape = pod.member->profile->shape.get();
    if (std::exchange(last, shape) == shape || !is_for_shares(shape->devices)) return false;
    if (!first) first = &shape->devices;
    return first != &shape->devices && *first != shape->devices;
  });
}

}  // namespace

PlacementAttempt::PlacementAttempt(PlacementCaches& caches, const PlacementRequest& request,
                                   const AvoidedNodes& avoided)
    : caches_(caches),
      request_(request),
      avoided_(avoided),
      transaction_(caches.ledger),
      inter_pod_fit_(make_inter_pod_fit(caches, request)),
      packer_(mixes_shares(request) ? std::make_unique<SharePacker>(caches.ledger) : nullptr) {
  if (inter_pod_fit_ && inter_pod_fit_->has_too_many_terms()) return;
  for (const DomainId leaf : request.placed) used_domains_.enter(tree(), leaf);
  for (const SameDomain& same_domain : request.same_domains)
    pins_.push_back({same_domain.pin, same_domain.pin == kNone ? 0 : 1});
  has_surcharges_ = (inter_pod_fit_ || !avoided.names.empty() || avoided.ranks) &&
                    request.groups.size() == 1 && request.pods.size() == 1 &&
                    request.placed.empty() && request.groups[0].slices.empty();
  for (const GroupToPlace& group : request.groups)
    sets_.push_back(group.is_pod_set() && group.pod_count > 0 ? prepare_pod_set(group)
                                                              : PodSetState{});
}

DomainId PlacementAttempt::best_node() {
  const NodeRanks* ranks = avoided_.ranks;
  const auto surcharge_of = [&](NodeId node) -> std::optional<NodeSurcharge> {
    if ((inter_pod_fit_ && inter_pod_fit_->obstacle(0, node)) ||
        std::ranges::count(avoided_.names, ledger().node(node).name) > 0)
      return std::nullopt;
    return NodeSurcharge{inter_pod_fit_ ? inter_pod_fit_->penalty(0, node) : 0,
                         ranks ? ranks->of(node) : 0};
  };
  const NodeSurcharge least{inter_pod_fit_ ? inter_pod_fit_->least_penalty(0) : 0, ranks ? 1 : 0};
  RankedCapacity& ranked = ranked_capacity(request_.groups[0]);
  return ranked.best_domains.best_node(
      ranked.capacity, {surcharge_of, least, ranks ? ranks->first : std::span<const NodeId>()},
      steps_);
}

void PlacementAttempt::count_exactly() {
  if (std::exchange(has_surcharges_, false)) sets_[0] = prepare_pod_set(request_.groups[0]);
}

PlacementAttempt::PodSetState PlacementAttempt::prepare_pod_set(const GroupToPlace& group) {
  const std::span pods(&request_.pods[group.first_pod], group.pod_count);
  bool alike = group.one_shape;
  const auto is_like = group.has_exclusive_slices() ? &InterPodFit::in_equivalent_groups
                                                    : &InterPodFit::are_equivalent;
  for (uint32_t next = 1; inter_pod_fit_ && alike && next < pods.size(); ++next) {
    alike = std::invoke(is_like, *inter_pod_fit_, group.first_pod, group.first_pod + next);
  }
  PodSetState set{.countable = alike && group.whole_slices};
  const bool wants_labels =
      group.needs_labels || (group.prefers_labels && avoided_.unlabelled_nodes);
  DomainCapacity::Spec spec{
      .shape = group.one_shape ? profile(group.first_pod).shape : loosest_shape(pods),
      .tree = &tree(),
      .labelled_only = wants_labels && !tree().all_labelled()};

  if (has_surcharges_) return {caches_.capacities.shared(std::move(spec)), set.countable};

  DomainCapacity::Overlay overlay;
  if (inter_pod_fit_ && alike) {
    const std::shared_ptr<RankedCapacity> plain = caches_.capacities.shared(spec);
    caches_.forest.update(caches_.ledger);
    plain->capacity.refresh();
    overlay = inter_pod_overlay(group, plain->capacity);
  }
  for (const std::string& name : avoided_.names) {
    overlay.limits.resize(ledger().node_limit(), INT32_MAX);
    if (const NodeId node = ledger().find_node(name); node != kNone) overlay.limits[node] = 0;
  }
  if (set.countable) spec.slices = group.slices;
  steps_ += std::ssize(overlay.limits);
  overlay.ranks = avoided_.ranks;
  set.capacity = group.one_shape && overlay.limits.empty() && !overlay.ranks
                     ? caches_.capacities.shared(std::move(spec))
                     : caches_.capacities.for_one_attempt(std::move(spec), std::move(overlay));
  return set;
}

DomainCapacity::Overlay PlacementAttempt::inter_pod_overlay(const GroupToPlace& group,
                                                            const DomainCapacity& capacity) {
  DomainCapacity::Overlay overlay{.limits = std::vector<int32_t>(ledger().node_limit()),
                                  .penalties = std::vector<int32_t>(ledger().node_limit())};
  for (const DomainId leaf : tree().below(TopologyTree::kRoot, tree().node_level())) {
    if (capacity[leaf].pods == 0) continue;
    const NodeId node = tree().node_at(leaf);
    overlay.limits[node] = capacity[leaf].pods;
    overlay.penalties[node] = inter_pod_fit_->penalty(group.first_pod, node);
  }
  max_together_ = inter_pod_fit_->bound(group.first_pod, group.pod_count, overlay.limits);
  overlay.has_exclusive_conflict = [inter_pod_fit = inter_pod_fit_.get(), pod = group.first_pod,
                                    slices = group.spec->topology_request.slices](NodeId node) {
    const std::string* level = inter_pod_fit->conflicting_level(pod, node);
    return level && std::ranges::count(slices, *level, &SliceRequest::level) > 0;
  };
  return overlay;
}

RankedCapacity& PlacementAttempt::ranked_capacity(const GroupToPlace& pod_set) {
  caches_.forest.update(caches_.ledger);
  RankedCapacity& ranked = *sets_[pod_set.index].capacity;
  ranked.capacity.refresh();
  return ranked;
}

const NodeFit& PlacementAttempt::fit(uint32_t pod) {
  const PodShape& shape = *profile(pod).shape;
  return fits_.try_emplace(&shape, ledger(), shape).first->second;
}

bool PlacementAttempt::allows(uint32_t pod, DomainId leaf) {
  ++steps_;
  const NodeId node = tree().node_at(leaf);
  const auto keeps = [&](uint32_t same_domain) {
    return pin(same_domain) == kNone || tree().contains(pin(same_domain), leaf);
  };
  return std::ranges::all_of(request_.pods[pod].same_domains, keeps) &&
         !(inter_pod_fit_ && inter_pod_fit_->obstacle(pod, node)) &&
         (fit(pod).fits(node) || (packer_ && packer_->could_add(node, *profile(pod).shape)));
}

std::optional<Obstacle> PlacementAttempt::obstacle(uint32_t pod, DomainId leaf) {
  if (request_.groups[request_.pods[pod].group].needs_labels && !tree().labelled(leaf)) {
    return Obstacle{Obstacle::Kind::Unlabelled};
  }
  const NodeId node = tree().node_at(leaf);
  if (std::optional<Obstacle> on_node = fit(pod).obstacle(node)) return on_node;
  const auto kind = inter_pod_fit_ ? inter_pod_fit_->obstacle(pod, node) : std::nullopt;
  if (kind == Obstacle::Kind::ExclusiveTopology)
    return Obstacle{*kind, *inter_pod_fit_->conflicting_level(pod, node)};
  return kind ? std::optional(Obstacle{*kind}) : std::nullopt;
}

int32_t PlacementAttempt::penalty(uint32_t pod, DomainId leaf) const {
  const NodeId node = tree().node_at(leaf);
  return profile(pod).shape->node_rules.penalty(ledger().node(node)) +
         (inter_pod_fit_ ? inter_pod_fit_->penalty(pod, node) : 0);
}

void PlacementAttempt::put(uint32_t pod, DomainId leaf) {
  ++steps_;
  const NodeId node = tree().node_at(leaf);
  moves_.push_back({pod, leaf, penalty(pod, leaf)});
  const SlotId slot =
      transaction_.add({.node = node, .profile = request_.pods[pod].member->profile});
  if (packer_) packer_->add(slot);
  if (inter_pod_fit_) inter_pod_fit_->count(pod, node, 1);
  used_domains_.enter(tree(), leaf);
  for (const uint32_t same_domain : request_.pods[pod].same_domains) {
    if (pins_[same_domain].pods++ == 0)
      pins_[same_domain].domain = tree().above(leaf, request_.same_domains[same_domain].level);
  }
}

void PlacementAttempt::put(const GroupToPlace& group, const Proposal& proposal) {
  uint32_t pod = group.first_pod;
  for (const DomainId leaf : proposal.leaves) put(pod++, leaf);
}

// Returns the cost of the move that was undone.
PlacementCost PlacementAttempt::undo_last() {
  const auto [pod, leaf, penalty] = moves_.back();
  moves_.pop_back();
  if (packer_) packer_->remove_last(tree().node_at(leaf));
  transaction_.undo_last();
  if (inter_pod_fit_) inter_pod_fit_->count(pod, tree().node_at(leaf), -1);
  for (const uint32_t same_domain : request_.pods[pod].same_domains) {
    if (--pins_[same_domain].pods == 0) pins_[same_domain].domain = kNone;
  }
  PlacementCost cost = used_domains_.leave(tree(), leaf);
  cost.penalty = penalty;
  return cost;
}

void PlacementAttempt::undo_to(size_t mark) {
  while (moves_.size() > mark) undo_last();
}

Proposal PlacementAttempt::take_back(const GroupToPlace& group, size_t mark) {
  Proposal proposal;
  proposal.leaves.resize(group.pod_count);
  while (moves_.size() > mark) {
    proposal.leaves[moves_.back().pod - group.first_pod] = moves_.back().leaf;
    proposal.cost += undo_last();
  }
  return proposal;
}

}  // namespace muster::engine
