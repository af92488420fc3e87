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

// The first flavor that quota allows, or else the first.
Charges likely_charges(const Price& price, const QuotaForest& quotas) {
  Charges sum;
  for (const Price::Need& need : price.needs) {
    if (need.options.empty()) continue;
    const auto fitting = std::ranges::find_if(
        need.options, [&](const Price::Option& option) { return quotas.fits(option.charges); });
    add_to(sum, (fitting == need.options.end() ? need.options[0] : *fitting).charges);
  }
  return sum;
}

}  // namespace

bool Lobby::Claim::operator>(const Claim& other) const {
  if (fresh != other.fresh) return fresh;
  // A level that is missing borrows nothing.
  for (size_t level = 0; level < std::max(borrowing.size(), other.borrowing.size()); ++level) {
    const double mine = level < borrowing.size() ? borrowing[level] : 0;
    const double theirs = level < other.borrowing.size() ? other.borrowing[level] : 0;
    if (mine != theirs) return mine > theirs;
  }
  return past_usage != other.past_usage ? past_usage > other.past_usage : other.ticket < ticket;
}

Lobby::Place Lobby::join(WorkloadId id, const Workload& workload, WaitQueue::Standing standing,
                         QueueId queue) {
  if (queue == kNone) return {&unqueued_, unqueued_.lines.join(id, workload, standing)};
  const Queue& spec = treasury_.quotas().queue(queue);
  const std::string& account = spec.by_past_usage ? workload.enrolment->account : std::string();
  Lane& lane =
      lanes_.try_emplace({queue, account}, Lane{queue, account, spec.strict}).first->second;
  const Place place{&lane, lane.lines.join(id, workload, standing)};
  if (Line& line = place.line(); !line.price) {
    line.price = Price::of(workload.enrolment->fewest ? smallest_part_of(workload) : workload,
                           queue, treasury_.quotas(), settings_.charging);
    add_ask(lane, line);
  }
  contend(lane);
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
  if (line.price->needs.empty() || asks.size() > kMaxLeastAsks) return add({});
  for (const Price::Option& option : line.price->needs[0].options) add(option.charges);
}

void Lobby::leave(const Place& place) {
  place.lane->lines.leave(place.place);
  if (place.lane->strict) contend(*place.lane);
}

void Lobby::forget_queues() {
  claims_.clear();
  unclaimed_.clear();
  lanes_.clear();
}

const std::string* Lobby::blocked_by(const Place& place) {
  if (!place.lane->strict) return nullptr;
  const Ticket& first = place.lane->lines.first().head();
  return first.id == place.place.ticket.id ? nullptr : first.name;
}

void Lobby::contend(Lane& lane) {
  if (!std::exchange(lane.contending, true)) unclaimed_.push_back(&lane);
}

void Lobby::offer(const NodeSet& freed) {
  ++offer_;
  for (const NodeId node : freed) on_offer_.insert(node);
  unqueued_.lines.rewind();
  for (auto& [key, lane] : lanes_) {
    lane.lines.rewind();
    if (!lane.lines.empty()) contend(lane);
  }
}

void Lobby::wake_all() {
  unqueued_.lines.wake_all();
  for (auto& [key, lane] : lanes_) {
    lane.lines.wake_all();
    contend(lane);
  }
}

void Lobby::wake_for_tallies() {
  unqueued_.lines.wake_for_tallies();
  if (!std::exchange(watches_tallies_, false)) return;
  for (auto& [key, lane] : lanes_) {
    if (lane.lines.wake_for_tallies()) contend(lane);
    watches_tallies_ |= lane.lines.watches_tallies();
  }
}

void Lobby::begin_round(Time now) {
  now_ = now;
  for (const Claim& claim : std::exchange(claims_, {})) unclaimed_.push_back(claim.lane);
  unqueued_.lines.rewind();
  for (Lane* lane : unclaimed_) lane->lines.rewind();
}

// A claim only grows weaker as a round goes on, unless a branch's share changes. So it is enough to
// look again at the one on top.
void Lobby::reorder_around(QueueId queue) {
  const QuotaForest& quotas = treasury_.quotas();
  if (!settings_.fair_sharing || quotas.parent(queue) == kNone ||
      quotas.parent(queue) == quotas.root(queue)) {
    return;
  }
  for (const Claim& claim : std::exchange(claims_, {})) unclaimed_.push_back(claim.lane);
}

WorkloadId Lobby::next() {
  const auto enter = [&](Lane& lane) {
    std::optional<Claim> claim = claim_of(lane);
    lane.contending = claim.has_value();
    if (!claim) return false;
    claims_.push_back(std::move(*claim));
    std::ranges::push_heap(claims_, std::greater());
    return true;
  };
  for (Lane* lane : unclaimed_) enter(*lane);
  unclaimed_.clear();
  while (!claims_.empty()) {
    std::ranges::pop_heap(claims_, std::greater());
    Lane& lane = *claims_.back().lane;
    claims_.pop_back();
    if (enter(lane) && claims_.front().lane == &lane) break;
  }

  const Line* line = next_line(unqueued_);
  if (line &&
      (claims_.empty() || claims_.front() > Claim{line->head().fresh, {}, 0, line->head()})) {
    return line->head().id;
  }
  if (!claims_.empty()) return claims_.front().ticket.id;
  on_offer_.clear();
  on_offer_since_ = offer_;
  return WorkloadId::None;
}

std::optional<Lobby::Claim> Lobby::claim_of(Lane& lane) {
  const Line* line = next_line(lane);
  if (!line) return std::nullopt;
  Claim claim{.ticket = line->head(), .lane = &lane};
  weigh_borrowing(lane, *line, claim);
  if (!lane.account.empty()) claim.past_usage = treasury_.accounts().score(lane.account, now_);
  return claim;
}

// The lanes of one queue must differ by past usage alone, so theirs do not count the newcomer.
void Lobby::weigh_borrowing(const Lane& lane, const Line& line, Claim& claim) {
  QuotaForest& quotas = treasury_.quotas();
  if (quotas.parent(lane.queue) == kNone) return;
  const Charges charges = lane.account.empty() ? likely_charges(*line.price, quotas) : Charges{};
  if (!settings_.fair_sharing) return claim.borrowing.push_back(quotas.borrowing_height(charges));
  claim.borrowing.push_back(quotas.share_with(lane.queue, charges));
  if (claim.borrowing[0] == 0) return;
  for (QueueId above = quotas.parent(lane.queue); quotas.parent(above) != kNone;
       above = quotas.parent(above)) {
    claim.borrowing.insert(claim.borrowing.begin(), quotas.share(above));
  }
}

Line* Lobby::next_line(Lane& lane) {
  if (lane.lines.empty()) return nullptr;
  const auto hope = [&](Line& line) { return has_hope(lane, line); };
  if (lane.strict) {
    Line& first = lane.lines.first();
    if (!first.parked || (first.last_offer != offer_ && hope(first))) return &first;
    first.last_offer = offer_;
    return nullptr;
  }
  if (lane.last_offer == offer_) return lane.lines.next_awake();

  const auto within_reach = [&](const Charges& ask) {
    return is_within_reach(lane, lane.lines.first().priority, ask);
  };
  if (lane.queue != kNone && std::ranges::none_of(lane.least_asks, within_reach)) {
    lane.last_offer = offer_;
    return lane.lines.next_awake();
  }
  if (Line* line = lane.lines.next(offer_, hope)) return line;
  lane.last_offer = offer_;
  if (lane.queue != kNone) {
    // The smallest asks may have left, and have let it in for nothing.
    lane.least_asks.clear();
    lane.lines.for_each_line([&](const Line& line) { add_ask(lane, line); });
  }
  return nullptr;
}

bool Lobby::is_within_reach(const Lane& lane, int32_t priority, const Charges& charges) const {
  return treasury_.quotas().fits(charges, Tense::Future) ||
         runners_.may_yield_quota_to(lane.queue, priority, charges);
}

bool Lobby::has_hope(const Lane& lane, Line& line) {
  bool may_evict = runners_.may_yield_to(lane.queue, line.pod_priority);
  if (line.price) {
    for (const Price::Need& need : line.price->needs) {
      if (std::ranges::none_of(need.options, [&](const Price::Option& option) {
            return is_within_reach(lane, line.priority, option.charges);
          })) {
        line.lacks_only_room = false;
        return false;
      }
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
                 const std::vector<std::shared_ptr<const Tally>>& tallies) {
  place.line().lacks_only_room = lacks_only_room;
  if (place.lane->queue != kNone) place.line().prospects = runners_.prospects(place.lane->queue);
  place.lane->lines.park(place.line(), offer_, tallies);
  watches_tallies_ |= !tallies.empty();
}

}  // namespace muster::engine
