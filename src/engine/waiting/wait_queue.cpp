#include "engine/waiting/wait_queue.h"

#include <algorithm>
#include <tuple>

namespace muster::engine {
namespace {

std::vector<ShapeRef> shapes_of(const Workload& workload) {
  std::vector<ShapeRef> shapes;
  (workload.tree ? *workload.tree : workload.root).for_each_member([&](const Member& member) {
    if (shapes.empty() || shapes.back() != member.profile->shape) {
      shapes.push_back(member.profile->shape);
    }
  });
  return shapes;
}

int32_t preempting_priority(const Workload& workload) {
  return workload.preempts ? workload.pod_priority : INT32_MIN;
}

Duration stay_of(const Timing& timing) {
  if (timing.backfills) return {};
  return timing.limit ? *timing.limit + timing.grace_period : Duration::max();
}

// Saying nothing must not be better than giving a long limit.
Duration length_of(const Timing& timing) {
  constexpr Duration kShortest = std::chrono::minutes(1);
  constexpr Duration kLongest = std::chrono::weeks(1);
  return std::clamp(timing.limit.value_or(kLongest), kShortest, kLongest);
}

bool is_uniform(const Group& group) {
  if (!group.children.empty() || group.members.empty()) return false;
  // Where members have finished, the slices that are left may be of any size.
  const bool has_gaps = group.members.back().position + 1 != std::ssize(group.members);
  return (group.wish.slices.empty() || !has_gaps) &&
         std::ranges::all_of(group.members, [&](const Member& member) {
           return member.profile->shape == group.members[0].profile->shape;
         });
}

}  // namespace

// Increments are named by their numbers, and "worker-2" goes before "worker-10".
bool Ticket::operator<(const Ticket& other) const {
  const size_t letters = is_increment ? name->size() : 0;
  const size_t other_letters = other.is_increment ? other.name->size() : 0;
  return std::tie(fresh, other.priority, is_increment, created, letters, *name, id) <
         std::tie(other.fresh, priority, other.is_increment, other.created, other_letters,
                  *other.name, other.id);
}

WaitQueue::Ask WaitQueue::ask_of(WorkloadId id, const Workload& workload, Standing standing) {
  const Group& group = workload.root;
  if (standing != Standing::Unplaced || !is_uniform(group) || workload.timing.due != kNever ||
      workload.tree)
    return {.alone = id};
  const Boxed<Enrolment>& enrolment = workload.enrolment;
  const bool is_limited = enrolment && std::ranges::any_of(enrolment->tabs.all, &Tab::limits);
  return {.shape = group.members[0].profile->shape,
          .count = group.members.size(),
          .priority = workload.priority,
          .pod_priority = preempting_priority(workload),
          .minimum = enrolment ? enrolment->fewest : group.minimum,
          .wish = group.wish,
          .caps = enrolment ? enrolment->caps : std::vector<CapUse>(),
          .anchors = group.anchors,
          .is_increment = workload.is_increment(),
          .flavors = enrolment->flavors,
          .waived = enrolment->waived,
          .limits = is_limited ? enrolment->tabs : Tabs{}};
}

WaitQueue::Place WaitQueue::join(WorkloadId id, const Workload& workload, Standing standing) {
  const Ticket ticket{standing != Standing::Entitled,
                      workload.is_increment(),
                      workload.priority,
                      workload.created,
                      &workload.name,
                      id,
                      stay_of(workload.timing),
                      length_of(workload.timing),
                      workload.is_under_way ? workload.created : workload.timing.due};
  const auto [entry, added] = lines_.try_emplace(ask_of(id, workload, standing));
  Line& line = entry->second;
  if (added) {
    line.shapes = shapes_of(workload);
    line.pods = workload.root.size();
    line.priority = workload.priority;
    line.pod_priority = preempting_priority(workload);
    line.has_choice = static_cast<bool>(workload.tree);
  }
  if (added || ticket < line.head()) {
    if (!added) heads_for(line).erase(line.head());
    if (line.parked || &line == offered_up_to_) rewind();
    heads_for(line).emplace(ticket, &line);
  }
  line.tickets.insert(line.tickets.end(), ticket);
  if (ticket.stay == Duration::max()) return {entry, ticket};
  line.bounded.insert(ticket);
  const bool is_shortest = line.bounded.begin()->id == id;
  if (is_shortest && line.parked && !line.shelved && !line.lacks_only_room) wake(line);
  return {entry, ticket};
}

void WaitQueue::leave(const Place& place) {
  Line& line = place.line();
  if (place.ticket.stay != Duration::max()) line.bounded.erase(place.ticket);
  if (line.head().id != place.ticket.id) {
    line.tickets.erase(place.ticket);
    return;
  }
  if (&line == offered_up_to_) rewind();
  line.tickets.erase(line.tickets.begin());
  heads_for(line).erase(place.ticket);
  if (line.tickets.empty()) {
    stop_watching(line);
    lines_.erase(place.entry);
  } else {
    heads_for(line).emplace(line.head(), &line);
  }
}

Line& WaitQueue::first() const {
  Line* first = nullptr;
  for (const Heads* heads : {&awake_, &parked_, &shelved_}) {
    if (!heads->empty() && (!first || heads->begin()->first < first->head()))
      first = heads->begin()->second;
  }
  return *first;
}

Line* WaitQueue::first_gang() const {
  Line* first = nullptr;
  for (const Heads* heads : {&awake_, &parked_, &shelved_}) {
    const auto gang =
        std::ranges::find_if(*heads, [](const auto& head) { return !head.first.is_increment; });
    if (gang != heads->end() && (!first || gang->first < first->head())) first = gang->second;
  }
  return first;
}

void WaitQueue::for_each_parked(absl::FunctionRef<bool(const Line&)> visit) const {
  for (const auto& [ticket, line] : parked_) {
    if (!visit(*line)) return;
  }
}

// An offer goes only as far as the first line that is awake, since that one may use it up.
Line* WaitQueue::next(uint64_t offer, absl::FunctionRef<bool(Line&)> has_hope, int64_t& budget) {
  auto head = first_unoffered();
  for (; head != parked_.end() && (awake_.empty() || head->first < awake_.begin()->first); ++head) {
    if (budget <= 0) return nullptr;
    --budget;
    Line& line = *head->second;
    if (line.last_offer < offer && has_hope(line)) return &line;
    line.last_offer = std::max(line.last_offer, offer);
    offered_up_to_ = &line;
  }
  return next_awake();
}

void WaitQueue::park(Line& line, uint64_t offer,
                     const std::vector<std::shared_ptr<const Tally>>& tallies) {
  if (!std::exchange(line.parked, true)) parked_.insert(awake_.extract(line.head()));
  line.last_offer = offer;
  stop_watching(line);
  for (const auto& tally : tallies) line.watched.emplace_back(tally, tally->fingerprint);
  watching_lines_ += line.watched.empty() ? 0 : 1;
}

void WaitQueue::shelve(Line& line) {
  if (!std::exchange(line.shelved, true)) shelved_.insert(parked_.extract(line.head()));
  stop_watching(line);
}

void WaitQueue::stop_watching(Line& line) {
  watching_lines_ -= line.watched.empty() ? 0 : 1;
  line.watched.clear();
}

void WaitQueue::wake(Line& line) {
  awake_.insert(heads_for(line).extract(line.head()));
  line.parked = line.shelved = false;
  stop_watching(line);
}

void WaitQueue::wake_all() {
  while (!parked_.empty()) wake(*parked_.begin()->second);
}

void WaitQueue::wake_shelved(absl::FunctionRef<bool(const Line&)> has_hope) {
  std::vector<Line*> hopeful;
  for (const auto& [ticket, line] : shelved_) {
    if (has_hope(*line)) hopeful.push_back(line);
  }
  for (Line* line : hopeful) wake(*line);
}

bool WaitQueue::wake_for_tallies() {
  if (watching_lines_ == 0) return false;
  const auto changed = [](const auto& watch) { return watch.first->fingerprint != watch.second; };
  std::vector<Line*> stirred;
  for (const auto& [ticket, line] : parked_) {
    if (std::ranges::any_of(line->watched, changed)) stirred.push_back(line);
  }
  for (Line* line : stirred) wake(*line);
  return !stirred.empty();
}

}  // namespace muster::engine
