#include "engine/placement/attempt.h"

#include <algorithm>
#include <functional>

namespace muster::engine {
namespace {

// Each requirement of a plain node selector by itself, so that what two selectors share is found.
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
  if (shape.exclusives != other.exclusives) shape.exclusives.clear();
  if (shape.devices != other.devices) shape.devices = {};
  NodeRules& rules = shape.node_rules;
  const std::vector<NodeSelector> required = split(other.node_rules.required);
  std::erase_if(rules.required,
                [&](const NodeSelector& one) { return std::ranges::count(required, one) == 0; });
  for (const Toleration& one : other.node_rules.tolerations) {
    if (std::ranges::count(rules.tolerations, one) == 0) rules.tolerations.push_back(one);
  }
}

// A shape that fits wherever any of the seats does. It keeps what they all ask for, or a slice
// would be tried in domains that only seem to have room.
ShapeRef loosest_shape(std::span<const Seat> seats) {
  const PodShape& first = *seats[0].member->profile->shape;
  PodShape shape{.requests = first.requests,
                 .exclusives = first.exclusives,
                 .node_rules = {.required = split(first.node_rules.required)},
                 .devices = first.devices};
  const PodShape* last = nullptr;
  for (const Seat& seat : seats) {
    const PodShape* own = seat.member->profile->shape.get();
    if (std::exchange(last, own) != own) loosen(shape, *own);
  }
  return std::make_shared<PodShape>(std::move(shape));
}

std::unique_ptr<PeerFit> survey_peers(Terrain& terrain, const Request& request) {
  if (std::ranges::none_of(request.seats, [&](const Seat& seat) {
        return PeerFit::concerns(terrain.ledger, *seat.member->profile);
      })) {
    return nullptr;
  }
  std::vector<const PodProfile*> pods;
  for (const Seat& seat : request.seats) pods.push_back(seat.member->profile.get());
  return std::make_unique<PeerFit>(terrain.ledger, terrain.labels, pods);
}

bool mixes_shares(const Request& request) {
  const DeviceWish* first = nullptr;
  const PodShape* last = nullptr;
  return std::ranges::any_of(request.seats, [&](const Seat& seat) {
    const PodShape* shape = seat.member->profile->shape.get();
    if (std::exchange(last, shape) == shape || !is_for_shares(shape->devices)) return false;
    if (!first) first = &shape->devices;
    return first != &shape->devices && *first != shape->devices;
  });
}

}  // namespace

Attempt::Attempt(Terrain& terrain, const Request& request, const Reluctance& reluctance)
    : terrain_(terrain),
      request_(request),
      transaction_(terrain.ledger),
      peers_(survey_peers(terrain, request)),
      packer_(mixes_shares(request) ? std::make_unique<SharePacker>(terrain.ledger) : nullptr) {
  if (peers_ && peers_->has_too_many_terms()) return;
  for (const DomainId leaf : request.placed) footing_.enter(tree(), leaf);
  for (const Tie& tie : request.ties) pins_.push_back({tie.pin, tie.pin == kNone ? 0 : 1});
  for (const Part& part : request.parts) {
    sets_.push_back(part.is_pod_set() && part.seats > 0 ? survey(part, reluctance) : PodSet{});
  }
}

Attempt::PodSet Attempt::survey(const Part& part, const Reluctance& reluctance) {
  const std::span seats(&request_.seats[part.first_seat], part.seats);
  bool alike = part.one_shape;
  const auto is_like = part.has_exclusive_slices() ? &PeerFit::in_like_groups : &PeerFit::alike;
  for (uint32_t next = 1; peers_ && alike && next < seats.size(); ++next) {
    alike = std::invoke(is_like, *peers_, part.first_seat, part.first_seat + next);
  }
  PodSet set{.countable = alike && part.whole_slices};
  const bool wants_labels =
      part.needs_labels || (part.prefers_labels && reluctance.unlabelled_nodes);
  Room::Spec spec{.shape = part.one_shape ? profile(part.first_seat).shape : loosest_shape(seats),
                  .tree = &tree(),
                  .labelled_only = wants_labels && !tree().all_labelled()};

  Room::Overlay overlay;
  if (peers_ && alike) {
    const std::shared_ptr<RankedRoom> plain = terrain_.rooms.shared(spec);
    terrain_.forest.update(terrain_.ledger);
    plain->room.refresh();
    overlay = peer_overlay(part, plain->room);
  }
  for (const std::string& name : reluctance.shunned_nodes) {
    overlay.limits.resize(ledger().node_limit(), INT32_MAX);
    if (const NodeId node = ledger().find_node(name); node != kNone) overlay.limits[node] = 0;
  }
  if (set.countable) spec.slices = part.slices;
  steps_ += std::ssize(overlay.limits);
  overlay.ranks = reluctance.ranks;
  set.room = part.one_shape && overlay.limits.empty() && overlay.ranks.empty()
                 ? terrain_.rooms.shared(std::move(spec))
                 : terrain_.rooms.for_one_attempt(std::move(spec), std::move(overlay));
  return set;
}

Room::Overlay Attempt::peer_overlay(const Part& part, const Room& room) {
  Room::Overlay overlay{.limits = std::vector<int32_t>(ledger().node_limit()),
                        .penalties = std::vector<int32_t>(ledger().node_limit())};
  for (const DomainId leaf : tree().below(Tree::kRoot, tree().node_level())) {
    if (room[leaf].pods == 0) continue;
    const NodeId node = tree().node_at(leaf);
    overlay.limits[node] = room[leaf].pods;
    overlay.penalties[node] = peers_->penalty(part.first_seat, node);
  }
  most_together_ = peers_->bound(part.first_seat, part.seats, overlay.limits);
  overlay.has_rivals = [peers = peers_.get(), seat = part.first_seat,
                        slices = part.group->wish.slices](NodeId node) {
    const std::string* level = peers->level_of_rivals(seat, node);
    return level && std::ranges::count(slices, *level, &SliceWish::level) > 0;
  };
  return overlay;
}

RankedRoom& Attempt::room(const Part& pod_set) {
  terrain_.forest.update(terrain_.ledger);
  RankedRoom& ranked = *sets_[pod_set.index].room;
  ranked.room.refresh();
  return ranked;
}

const NodeFit& Attempt::fit(uint32_t seat) {
  const PodShape& shape = *profile(seat).shape;
  return fits_.try_emplace(&shape, ledger(), shape).first->second;
}

bool Attempt::allows(uint32_t seat, DomainId leaf) {
  ++steps_;
  const NodeId node = tree().node_at(leaf);
  const auto keeps = [&](uint32_t tie) {
    return pin(tie) == kNone || tree().contains(pin(tie), leaf);
  };
  return std::ranges::all_of(request_.seats[seat].ties, keeps) &&
         !(peers_ && peers_->obstacle(seat, node)) &&
         (fit(seat).fits(node) || (packer_ && packer_->could_add(node, *profile(seat).shape)));
}

std::optional<Obstacle> Attempt::obstacle(uint32_t seat, DomainId leaf) {
  if (request_.parts[request_.seats[seat].part].needs_labels && !tree().labelled(leaf)) {
    return Obstacle{Obstacle::Kind::Unlabelled};
  }
  const NodeId node = tree().node_at(leaf);
  if (std::optional<Obstacle> on_node = fit(seat).obstacle(node)) return on_node;
  const auto kind = peers_ ? peers_->obstacle(seat, node) : std::nullopt;
  if (kind == Obstacle::Kind::Rivals) return Obstacle{*kind, *peers_->level_of_rivals(seat, node)};
  return kind ? std::optional(Obstacle{*kind}) : std::nullopt;
}

int32_t Attempt::penalty(uint32_t seat, DomainId leaf) const {
  const NodeId node = tree().node_at(leaf);
  return profile(seat).shape->node_rules.penalty(ledger().node(node)) +
         (peers_ ? peers_->penalty(seat, node) : 0);
}

void Attempt::put(uint32_t seat, DomainId leaf) {
  ++steps_;
  const NodeId node = tree().node_at(leaf);
  moves_.push_back({seat, leaf, penalty(seat, leaf)});
  const SlotId slot =
      transaction_.add({.node = node, .profile = request_.seats[seat].member->profile});
  if (packer_) packer_->add(slot);
  if (peers_) peers_->count(seat, node, 1);
  footing_.enter(tree(), leaf);
  for (const uint32_t tie : request_.seats[seat].ties) {
    if (pins_[tie].seats++ == 0) pins_[tie].domain = tree().above(leaf, request_.ties[tie].level);
  }
}

void Attempt::put(const Part& part, const Proposal& proposal) {
  uint32_t seat = part.first_seat;
  for (const DomainId leaf : proposal.leaves) put(seat++, leaf);
}

// Returns what the move had cost.
Cost Attempt::undo_last() {
  const auto [seat, leaf, penalty] = moves_.back();
  moves_.pop_back();
  if (packer_) packer_->remove_last(tree().node_at(leaf));
  transaction_.undo_last();
  if (peers_) peers_->count(seat, tree().node_at(leaf), -1);
  for (const uint32_t tie : request_.seats[seat].ties) {
    if (--pins_[tie].seats == 0) pins_[tie].domain = kNone;
  }
  Cost cost = footing_.leave(tree(), leaf);
  cost.penalty = penalty;
  return cost;
}

void Attempt::undo_to(size_t mark) {
  while (moves_.size() > mark) undo_last();
}

Proposal Attempt::take_back(const Part& part, size_t mark) {
  Proposal proposal;
  proposal.leaves.resize(part.seats);
  while (moves_.size() > mark) {
    proposal.leaves[moves_.back().seat - part.first_seat] = moves_.back().leaf;
    proposal.cost += undo_last();
  }
  return proposal;
}

}  // namespace muster::engine
