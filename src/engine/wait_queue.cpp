#include "engine/wait_queue.h"

#include <algorithm>
#include <tuple>

#include "engine/fit/node_fit.h"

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
  if (standing != Standing::Unplaced || !group.children.empty() || !group.wish.slices.empty() ||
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
  if (!line.parked && (added || ticket < *line.tickets.begin())) {
    if (!added) heads_.erase(*line.tickets.begin());
    heads_.insert(ticket);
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
  if (!line.parked) heads_.erase(place.ticket);
  if (line.tickets.empty()) {
    watching_lines_ -= line.watched.empty() ? 0 : 1;
    lines_.erase(place.line);
  } else if (!line.parked) {
    heads_.insert(*line.tickets.begin());
  }
}

WaitQueue::Place WaitQueue::set_apart(const Place& place, const Workload& workload) {
  leave(place);
  return join(place.ticket.id, workload, place.ticket.fresh ? Standing::Unique : Standing::Broken);
}

void WaitQueue::park(const Place& place, const std::vector<std::shared_ptr<const Tally>>& tallies) {
  Line& line = place.line->second;
  heads_.erase(*line.tickets.begin());
  line.parked = true;
  for (const auto& tally : tallies) line.watched.emplace_back(tally, tally->fingerprint);
  watching_lines_ += line.watched.empty() ? 0 : 1;
}

void WaitQueue::wake(Line& line) {
  if (!line.parked) return;
  line.parked = false;
  watching_lines_ -= line.watched.empty() ? 0 : 1;
  line.watched.clear();
  heads_.insert(*line.tickets.begin());
}

// Lines are in order of address, which `heads_` sorts away.
void WaitQueue::wake_all() {
  for (auto& [ask, line] : lines_) wake(line);
}

void WaitQueue::wake_for_room(const Ledger& ledger, const NodeSet& freed) {
  if (freed.begin() == freed.end()) return;
  const auto gains = [&](const ShapeRef& shape) {
    const NodeFit fit(ledger, *shape);
    return std::ranges::any_of(freed, [&](NodeId node) { return fit.fits(node); });
  };
  for (auto& [ask, line] : lines_) {
    if (line.parked && std::ranges::any_of(line.shapes, gains)) wake(line);
  }
}

void WaitQueue::wake_for_tallies() {
  if (watching_lines_ == 0) return;
  const auto changed = [](const auto& watch) { return watch.first->fingerprint != watch.second; };
  for (auto& [ask, line] : lines_) {
    if (std::ranges::any_of(line.watched, changed)) wake(line);
  }
}

}  // namespace muster::engine
