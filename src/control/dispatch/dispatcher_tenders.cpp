// How the dispatcher gives each job its turn with the workers.
#include <algorithm>

#include "control/dispatch/dispatcher.h"
#include "dialects/dispatch/passport.h"

namespace muster::control::dispatch {
namespace {

using Want = Leg::Want;
using namespace std::chrono_literals;

constexpr size_t kMostRounds = 16;
constexpr Duration kShortestLookInterval = 10s;
constexpr Duration kLookIntervalPerJob = 250ms;
constexpr Duration kTimeToMove = 10s;

}  // namespace

Duration Dispatcher::look_interval() const {
  return std::max(kShortestLookInterval, kLookIntervalPerJob * second_looks_.size());
}

void Dispatcher::set_want(CaseId id, Want want, Time now) {
  Case& known = cases_.at(id);
  if (std::exchange(known.want, want) == want) return;
  second_looks_.erase(id);
  std::erase_if(rounds_, [&](const auto& entry) { return entry.second.id == id; });
  tenders_wake_ = kAtOnce;
  if (want == Want::Nothing) return;
  // A cluster that has just turned it away, against its own bid, might do so again.
  const bool has_had_turn = !known.log.excuse.empty() || !known.log.refusal.empty();
  if (want == Want::BetterCluster || has_had_turn)
    return second_looks_.set(id, now + look_interval());
  const assembly::Assembly& assembly = *surroundings_.cache.assembly(known.job);
  first_looks_.emplace(-int64_t{assembly.record->terms.priority}, assembly.object()->created, id);
}

std::optional<Write> Dispatcher::hold_tenders(Time now) {
  tenders_wake_ = kNever;
  for (auto entry = rounds_.begin(); entry != rounds_.end();) {
    const bool is_over = entry->second.tender.is_settled(now);
    if (is_over) end_round(entry->second, now);
    entry = is_over ? rounds_.erase(entry) : std::next(entry);
  }
  can_begin_ =
      rounds_.size() < kMostRounds &&
      std::ranges::none_of(
          rounds_, [&](const auto& one) { return one.second.tender.holds_others_up(now); });
  if (const std::optional<CaseId> id = can_begin_ ? next_in_line(now) : std::nullopt) {
    begin_round(*id, now);
    tenders_wake_ = kAtOnce;
  }
  for (auto& [number, round] : rounds_) {
    tenders_wake_ = std::min(tenders_wake_, round.tender.wake(now));
    if (std::optional<WriteAbroad> question = round.tender.next_question(now)) {
      tenders_wake_ = kAtOnce;
      return Write{.action = std::move(*question), .ticket = number};
    }
  }
  return std::nullopt;
}

std::optional<Dispatcher::CaseId> Dispatcher::next_in_line(Time now) {
  if (!first_looks_.empty()) return std::get<2>(first_looks_.extract(first_looks_.begin()).value());
  return now < quiet_until_ ? std::nullopt : second_looks_.take_due(now);
}

void Dispatcher::begin_round(CaseId id, Time now) {
  const auto known = cases_.find(id);
  const auto has_it = [&](const auto& entry) { return entry.second.id == id; };
  if (known == cases_.end() || known->second.want == Want::Nothing ||
      std::ranges::any_of(rounds_, has_it))
    return;
  const Want want = known->second.want;
  const assembly::Assembly* assembly = surroundings_.cache.assembly(known->second.job);
  // It has changed since its last review, which may have to wait for a write.
  if (!assembly || !assembly->may_travel || !assembly->record)
    return second_looks_.set(id, now + look_interval());
  const dialects::Submission& work = *assembly->submission();
  WriteAbroad question{
      .object = work.metadata,
      .verb = WriteAbroad::Verb::Ask,
      .endpoint = work.endpoint,
      .json = dialects::copy_manifest(work, {assembly->queue, surroundings_.settings.origin})};
  rounds_.emplace(++last_id_,
                  Round{id, want,
                        Tender(surroundings_.workers, std::move(question),
                               bidders_for(*assembly, now), want == Want::BetterCluster, now)});
}

// The cheapest first, and then in the order of the list.
std::vector<Tender::Bidder> Dispatcher::bidders_for(const assembly::Assembly& assembly,
                                                    Time now) const {
  const assembly::QueueBook& book = surroundings_.cache.queues();
  const assembly::Shelf& shelf = surroundings_.cache.shelf();
  const dialects::CheckState* check = book.dispatch_check(*assembly.record);
  const auto list =
      check ? shelf.worker_lists.find(*book.dispatching_of(check->name)) : shelf.worker_lists.end();
  if (list == shelf.worker_lists.end()) return {};
  const dialects::Submission& work = *assembly.submission();
  std::multimap<double, Tender::Bidder> by_price;
  for (const std::string& name : list->second.clusters) {
    const auto worker = shelf.workers.find(name);
    if (worker == shelf.workers.end() || name == assembly.record->status.cluster ||
        !matches(work.passport->clusters, worker->second.labels))
      continue;
    Tender::Bidder bidder{name};
    if (const Outage* outage = surroundings_.workers.outage(name, work.type(), now)) {
      bidder.bid = {.reason = outage->cause.empty() ? "the first lists are not in yet"
                                                    : "nothing can be seen: " + outage->cause};
    } else if (!worker->second.flaw.empty()) {
      bidder.bid = {.reason = worker->second.flaw};
    }
    by_price.emplace(worker->second.price.value_or(HUGE_VAL), std::move(bidder));
  }
  std::vector<Tender::Bidder> bidders;
  bidders.reserve(by_price.size());
  for (auto& [price, bidder] : by_price) bidders.push_back(std::move(bidder));
  return bidders;
}

void Dispatcher::end_round(Round& round, Time now) {
  Logbook& log = cases_.at(round.id).log;
  const std::string winner = round.tender.close(now);
  agenda_.set_by(round.id, now);
  second_looks_.set(round.id, now + look_interval());
  if (round.want == Want::BetterCluster) {
    if (winner.empty() || now < quiet_until_) return;
    log.is_moving = true;
    mover_ = round.id;
    quiet_until_ = now + kTimeToMove;
    return;
  }
  if (round.id == mover_) quiet_until_ = {};
  log.choice = winner;
  log.refusal.clear();
  if (!winner.empty()) {
    surroundings_.workers.manner(winner).expects_copy_until = now + Tender::kLongest;
    return;
  }
  const std::string refusals = round.tender.refusals();
  log.excuse = refusals.empty()
                   ? "has no cluster to go to: none is listed that its selector matches"
                   : "can start in no cluster: " + refusals;
}

}  // namespace muster::control::dispatch
