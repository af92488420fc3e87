#include "engine/wait_queue.h"

#include <algorithm>
#include <tuple>

namespace muster::engine {
namespace {

std::vector<ShapeRef> shapes_of(const Workload& workload) {
  std::vector<ShapeRef> shapes;
  workload.root.for_each_member([&](const Member& member) {
    if (shapes.empty() || shapes.back() != member.profile->shape)
      shapes.push_back(member.profile->shape);
  });
  return shapes;
}

}  // namespace

bool WaitQueue::Ticket::operator<(const Ticket& other) const {
  return std::tie(fresh, other.priority, created, *name, id) <
         std::tie(other.fresh, priority, other.created, *other.name, other.id);
}

WaitQueue::Ask WaitQueue::ask_of(WorkloadId id, const Workload& workload, Standing standing) {
  const Group& group = workload.root;
  const auto like_the_first = [&](const Member& member) {
    return member.profile->shape == group.members[0].profile->shape;
  };
  // Where members have finished, the slices that are left may be of any size.
  const bool has_gaps = !group.wish.slices.empty() && !group.members.empty() &&
                        group.members.back().position + 1 != std::ssize(group.members);
  if (standing != Standing::Unplaced || !group.children.empty() || has_gaps ||
      !std::ranges::all_of(group.members, like_the_first)) {
    return {.alone = id};
  }
  return {.shape = group.members[0].profile->shape,
          .count = group.members.size(),
          .priority = workload.priority,
          .minimum = group.minimum,
          .wish = group.wish};
}

WaitQueue::Place WaitQueue::join(WorkloadId id, const Workload& workload, Standing standing) {
  const Ticket ticket{standing != Standing::Broken, workload.priority, workload.created,
                      &workload.name, id};
  const auto [entry, added] = lines_.try_emplace(ask_of(id, workload, standing));
  Line& line = entry->second;
  if (added) line.shapes = shapes_of(workload);
  if (added || ticket < *line.tickets.begin()) {
    if (!added) heads_for(line).erase(*line.tickets.begin());
    heads_for(line).emplace(ticket, &line);
  }
  line.tickets.insert(line.tickets.end(), ticket);
  return {entry, ticket};
}

void WaitQueue::leave(const Place& place) {
  Line& line = place.line->second;
  if (line.tickets.begin()->id != place.ticket.id) {
    line.tickets.erase(place.ticket);
    return;
  }
  line.tickets.erase(line.tickets.begin());
  heads_for(line).erase(place.ticket);
  if (line.tickets.empty()) {
    watching_lines_ -= line.watched.empty() ? 0 : 1;
    lines_.erase(place.line);
  } else {
    heads_for(line).emplace(*line.tickets.begin(), &line);
  }
}

WaitQueue::Place WaitQueue::set_apart(const Place& place, const Workload& workload) {
  leave(place);
  return join(place.ticket.id, workload, place.ticket.fresh ? Standing::Unique : Standing::Broken);
}

void WaitQueue::begin_round(const NodeSet& freed) {
  offered_up_to_.reset();
  if (freed.empty()) return;
  ++offer_;
  for (const NodeId node : freed) on_offer_.insert(node);
}

WorkloadId WaitQueue::next() {
  if (!on_offer_.empty()) offer_room();
  return awake_.empty() ? WorkloadId::None : awake_.begin()->first.id;
}

// Goes only as far as the first line that is awake, since that one may use the room up.
void WaitQueue::offer_room() {
  auto head = offered_up_to_ ? parked_.upper_bound(*offered_up_to_) : parked_.begin();
  for (; head != parked_.end(); ++head) {
    if (!awake_.empty() && awake_.begin()->first < head->first) return;
    offered_up_to_ = head->first;
    Line& line = *head->second;
    if (std::exchange(line.last_offer, offer_) != offer_ && gains_room(line)) return wake(line);
  }
  on_offer_.clear();
}

bool WaitQueue::gains_room(Line& line) const {
  if (line.fits.empty() || line.fits_revision != ledger_.columns().revision()) {
    line.fits.clear();
    for (const ShapeRef& shape : line.shapes) line.fits.emplace_back(ledger_, *shape);
    line.fits_revision = ledger_.columns().revision();
  }
  return std::ranges::any_of(line.fits, [&](const NodeFit& fit) {
    return std::ranges::any_of(on_offer_, [&](NodeId node) { return fit.fits(node); });
  });
}

void WaitQueue::park(const Place& place, const std::vector<std::shared_ptr<const Tally>>& tallies) {
  Line& line = place.line->second;
  parked_.insert(awake_.extract(*line.tickets.begin()));
  line.parked = true;
  line.last_offer = offer_;
  for (const auto& tally : tallies) line.watched.emplace_back(tally, tally->fingerprint);
  watching_lines_ += line.watched.empty() ? 0 : 1;
}

void WaitQueue::wake(Line& line) {
  awake_.insert(parked_.extract(*line.tickets.begin()));
  line.parked = false;
  watching_lines_ -= line.watched.empty() ? 0 : 1;
  line.watched.clear();
}

void WaitQueue::wake_all() {
  while (!parked_.empty()) wake(*parked_.begin()->second);
}

void WaitQueue::wake_for_tallies() {
  if (watching_lines_ == 0) return;
  const auto changed = [](const auto& watch) { return watch.first->fingerprint != watch.second; };
  std::vector<Line*> stirred;
  for (const auto& [ticket, line] : parked_) {
    if (std::ranges::any_of(line->watched, changed)) stirred.push_back(line);
  }
  for (Line* line : stirred) wake(*line);
}

}  // namespace muster::engine
