#include "engine/waiting/lobby.h"

#include <algorithm>
#include <tuple>

namespace muster::engine {
namespace {

// Past this many, comparing them costs more than it saves.
constexpr size_t kMaxLeastAsks = 16;

bool asks_no_more(const Charges& small, const Charges& large) {
  return std::ranges::all_of(small, [&](const Charge& charge) {
    const auto* same = std::ranges::find(large, charge.cell, &Charge::cell);
    return same != large.end() && charge.amount <= same->amount;
  });
}

Workload smallest_part_of(Workload workload) {
  std::vector<Member>& members = workload.root.members;
  members.resize(std::min<size_t>(members.size(), *workload.enrolment->fewest));
  return workload;
}

bool is_of_use(const Ledger& ledger, NodeId node, const Line& line) {
  return std::ranges::any_of(line.shapes, [&](const ShapeRef& shape) {
    return NodeFit::could_ever_hold(ledger.node(node), *shape);
  });
}

// No namespace has the name that stands for entitled work.
const std::string& tenant_of(const Workload& workload, WaitQueue::Standing standing) {
  static const std::string entitled = "/";
  const std::string* space = &entitled;
  if (standing == WaitQueue::Standing::Entitled) return *space;
  workload.root.for_each_pod_set([&](const Group& set) { space = &set.members[0].profile->space; });
  return *space;
}

}  // namespace

Lobby::Place Lobby::join(WorkloadId id, const Workload& workload, WaitQueue::Standing standing,
                         QueueId queue) {
  Lane& lane = queue == kNone ? unqueued_lane(tenant_of(workload, standing))
                              : lane_for(queue, *workload.enrolment);
  const Place place{&lane, lane.lines.join(id, workload, standing)};
  if (Line& line = place.line(); queue != kNone && !line.price) {
    line.price = Price::of(workload.enrolment->fewest ? smallest_part_of(workload) : workload,
                           queue, treasury_.quotas(), settings_.charging);
    add_ask(lane, line);
  }
  // Its claim may have grown stronger.
  if (queue == kNone && lane.contending) top_.reopen();
  lane.contend();
  return place;
}

void Lobby::add_ask(Lane& lane, const Line& line) {
  std::vector<Charges>& asks = lane.least_asks;
  const auto add = [&](const Charges& ask) {
    if (std::ranges::any_of(asks, [&](const Charges& known) { return asks_no_more(known, ask); })) {
      return;
    }
    std::erase_if(asks, [&](const Charges& known) { return asks_no_more(ask, known); });
    asks.push_back(ask);
  };
  if (line.has_choice || line.price->needs.empty() || asks.size() > kMaxLeastAsks) return add({});
  for (const Price::Option& option : line.price->needs[0].options) add(option.charges);
}

void Lobby::leave(const Place& place) {
  place.lane->lines.leave(place.place);
  if (place.lane->strict) place.lane->contend();
}

void Lobby::forget_queues() {
  clear_bench(true);
  top_ = {};
  branches_.clear();
  std::erase_if(lanes_, [](const auto& entry) { return entry.second.queue != kNone; });
  for (auto& [key, lane] : lanes_) {
    ++top_.below;
    lane.contending = false;
    lane.contend();
  }
}

const std::string* Lobby::blocked_by(const Place& place) {
  if (!place.lane->strict) return nullptr;
  const Line* first = place.lane->lines.first_gang();
  return first && first->head() < place.place.ticket ? first->head().name : nullptr;
}

WorkloadId Lobby::shorter_than(const Place& place) {
  const auto& bounded = place.line().bounded;
  const bool has_one =
      !place.lane->strict && !bounded.empty() && bounded.begin()->stay < place.place.ticket.stay;
  return has_one ? bounded.begin()->id : WorkloadId::None;
}

void Lobby::for_each_queue(absl::FunctionRef<void(const WaitQueue&, bool)> visit) const {
  for (const auto& [key, lane] : lanes_) {
    if (!lane.lines.empty()) visit(lane.lines, lane.strict);
  }
}

std::vector<std::vector<Ticket>> Lobby::files() const {
  std::vector<std::vector<Ticket>> files;
  for_each_queue([&](const WaitQueue& lines, bool strict) {
    const Line* first = strict ? lines.first_gang() : nullptr;
    std::vector<Ticket> in_strict_order;
    lines.for_each_line([&](const Line& line) {
      if (!line.head().fresh) return;
      std::vector<Ticket>& file =
          first && !(line.head() < first->head()) ? in_strict_order : files.emplace_back();
      file.insert(file.end(), line.tickets.begin(), line.tickets.end());
    });
    std::ranges::sort(in_strict_order, std::less());
    if (!in_strict_order.empty()) files.push_back(std::move(in_strict_order));
  });
  return files;
}

void Lobby::offer(const NodeSet& freed) {
  ++offer_;
  for (const NodeId node : freed) on_offer_.insert(node);
  for (auto& [key, lane] : lanes_) {
    if (lane.is_benched) continue;
    lane.lines.rewind();
    if (!lane.lines.empty() && !is_starved(lane)) lane.contend();
  }
  top_.reopen_all();
}

void Lobby::wake_all() {
  for (auto& [key, lane] : lanes_) {
    lane.lines.wake_all();
    lane.contend();
  }
}

void Lobby::wake_shelved(const NodeSet& changed) {
  constexpr std::ptrdiff_t kMostChecked = 16;
  if (changed.empty()) return;
  const auto may_gain = [&](const Line& line) {
    return std::ranges::distance(changed) > kMostChecked ||
           std::ranges::any_of(changed,
                               [&](NodeId node) { return is_of_use(ledger_, node, line); });
  };
  for (auto& [key, lane] : lanes_) {
    lane.lines.wake_shelved(may_gain);
    lane.contend();
  }
}

void Lobby::wake_for_tallies() {
  if (!std::exchange(watches_tallies_, false)) return;
  for (auto& [key, lane] : lanes_) {
    if (lane.lines.wake_for_tallies()) lane.contend();
    watches_tallies_ |= lane.lines.watches_tallies();
  }
}

Line* Lobby::next_in_strict_order(Lane& lane) {
  Line* first = lane.lines.first_gang();
  if (first != &lane.lines.first()) {
    int64_t budget = INT64_MAX;
    Line* next = lane.lines.next(offer_, [&](Line& line) { return has_hope(lane, line); }, budget);
    if (!first || (next && next->head() < first->head())) return next;
  }
  if (!first->parked || (!first->shelved && first->last_offer != offer_ && has_hope(lane, *first)))
    return first;
  first->last_offer = offer_;
  return nullptr;
}

Line* Lobby::next_line(Lane& lane) {
  if (lane.lines.empty() || must_sit_out(lane)) return nullptr;
  if (lane.strict) return next_in_strict_order(lane);
  if (lane.last_offer == offer_ || is_starved(lane)) return lane.lines.next_awake();

  const auto within_reach = [&](const Charges& ask) {
    return is_within_reach(lane, lane.lines.first().priority, ask);
  };
  if (lane.queue != kNone && std::ranges::none_of(lane.least_asks, within_reach)) {
    lane.last_offer = offer_;
    lane.starved_at = quota_revision(lane);
    return lane.lines.next_awake();
  }
  if (Line* line = offer_around(lane)) return line;
  if (must_sit_out(lane)) return nullptr;
  lane.last_offer = offer_;
  if (lane.queue != kNone) note_refusal_of_all(lane);
  return nullptr;
}

// The smallest asks may have left, and have let the offer in for nothing.
void Lobby::note_refusal_of_all(Lane& lane) {
  lane.least_asks.clear();
  bool could_have_quota = false;
  lane.lines.for_each_parked([&](const Line& line) {
    add_ask(lane, line);
    could_have_quota = could_have_quota || is_within_reach(lane, line);
    return true;
  });
  if (!could_have_quota) lane.starved_at = quota_revision(lane);
}

uint64_t Lobby::quota_revision(const Lane& lane) const {
  return treasury_.revision(lane.queue) + runners_.prospects(lane.queue);
}

bool Lobby::is_starved(const Lane& lane) const {
  return lane.starved_at && *lane.starved_at == quota_revision(lane);
}

bool Lobby::is_within_reach(const Lane& lane, const Line& line) const {
  return line.has_choice || std::ranges::all_of(line.price->needs, [&](const Price::Need& need) {
           return std::ranges::any_of(need.options, [&](const Price::Option& option) {
             return is_within_reach(lane, line.priority, option.charges);
           });
         });
}

bool Lobby::is_within_reach(const Lane& lane, int32_t priority, const Charges& charges) const {
  return treasury_.quotas().fits(charges, Tense::Future) ||
         runners_.may_yield_quota_to(lane.queue, priority, charges);
}

bool Lobby::has_hope(const Lane& lane, Line& line) {
  bool may_evict = runners_.may_yield_to(lane.queue, line.pod_priority);
  if (line.price) {
    if (!is_within_reach(lane, line)) {
      line.lacks_only_room = false;
      return false;
    }
    may_evict = may_evict || std::ranges::any_of(line.price->needs, [&](const Price::Need& need) {
                  return std::ranges::any_of(need.options, [&](const Price::Option& option) {
                    return runners_.may_yield_quota_to(lane.queue, line.priority, option.charges);
                  });
                });
  }
  if (lane.queue != kNone && line.lacks_only_room)
    may_evict &= line.prospects != runners_.prospects(lane.queue);
  const bool saw_all_room = line.last_offer >= on_offer_since_;
  return may_evict || !line.lacks_only_room || !saw_all_room || gains_room(lane, line);
}

// A flavor may bring tolerations, so a queued shape is not held to its own rules.
bool Lobby::gains_room(const Lane& lane, Line& line) const {
  if (line.fits.empty() || line.fits_revision != ledger_.columns().revision()) {
    line.fits.clear();
    for (const ShapeRef& shape : line.shapes) line.fits.emplace_back(ledger_, *shape);
    line.fits_revision = ledger_.columns().revision();
  }
  const bool flavored = lane.queue != kNone || !line.head().fresh;
  return std::ranges::any_of(line.fits, [&](const NodeFit& fit) {
    return std::ranges::any_of(
        on_offer_, [&](NodeId node) { return flavored ? fit.copies(node) > 0 : fit.fits(node); });
  });
}

void Lobby::park(const Place& place, bool lacks_only_room,
                 const std::vector<std::shared_ptr<const Tally>>& tallies, int64_t steps) {
  Lane& lane = *place.lane;
  Line& line = place.line();
  line.lacks_only_room = lacks_only_room;
  lane.starved_at.reset();
  if (lane.queue != kNone) {
    line.prospects = runners_.prospects(lane.queue);
    add_ask(lane, line);
  }
  lane.lines.park(line, offer_, tallies);
  watches_tallies_ |= !tallies.empty();
  if (lacks_only_room && !line.suits_a_node) {
    line.suits_a_node = suits_any_node(line, steps);
    if (!line.suits_a_node) lane.lines.shelve(line);
  }
  if (!lane.is_benched) lane.refusals.spend(kStepsPerRefusal + steps, now_);
}

bool Lobby::suits_any_node(const Line& line, int64_t& steps) const {
  const Columns& columns = ledger_.columns();
  const auto is_oversized = [&](const ShapeRef& shape) {
    return columns.is_oversized(columns.demands(shape->requests));
  };
  if (std::ranges::all_of(line.shapes, is_oversized)) return false;
  for (NodeId node = 0; node < ledger_.node_limit(); ++node, ++steps) {
    if (is_of_use(ledger_, node, line)) return true;
  }
  return false;
}

}  // namespace muster::engine
