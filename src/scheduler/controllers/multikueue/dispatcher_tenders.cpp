// How the dispatcher gives each job its turn with the workers.
#include <algorithm>

#include "dialects/multikueue/dispatch_source.h"
#include "scheduler/controllers/multikueue/dispatcher.h"

namespace muster::controllers::multikueue {
namespace {

using Want = DispatchAction::Want;
using namespace std::chrono_literals;

constexpr size_t kMaxRounds = 16;
constexpr Duration kMinRebidInterval = 10s;
constexpr Duration kRebidIntervalPerJob = 250ms;
constexpr Duration kTimeToMove = 10s;

}  // namespace

Duration Dispatcher::rebid_interval() const {
  return std::max(kMinRebidInterval, kRebidIntervalPerJob * rebids_.size());
}

void Dispatcher::set_want(JobId id, Want want, Time now) {
  DispatchedJob& state = jobs_.at(id);
  if (std::exchange(state.want, want) == want) return;
  rebids_.erase(id);
  std::erase_if(rounds_, [&](const auto& entry) { return entry.second.id == id; });
  rounds_due_ = kAtOnce;
  if (want == Want::Nothing) return;
  // A cluster that has just turned it away, against its own bid, might do so again.
  const bool has_had_turn = !state.state.no_cluster_message.empty() || !state.state.refusal.empty();
  if (want == Want::BetterCluster || has_had_turn) return rebids_.set(id, now + rebid_interval());
  const cache::WorkloadEntry& assembly = *context_.cache.workload(state.job);
  first_bids_.emplace(-int64_t{assembly.kueue_workload->spec.priority},
                      assembly.metadata()->created, id);
}

std::optional<Write> Dispatcher::run_bid_rounds(Time now) {
  rounds_due_ = kNever;
  for (auto entry = rounds_.begin(); entry != rounds_.end();) {
    const bool is_over = entry->second.bidding.is_decided(now);
    if (is_over) end_round(entry->second, now);
    entry = is_over ? rounds_.erase(entry) : std::next(entry);
  }
  can_begin_ =
      rounds_.size() < kMaxRounds &&
      std::ranges::none_of(
          rounds_, [&](const auto& one) { return one.second.bidding.blocks_other_rounds(now); });
  if (const std::optional<JobId> id = can_begin_ ? next_job_to_bid(now) : std::nullopt) {
    begin_round(*id, now);
    rounds_due_ = kAtOnce;
  }
  for (auto& [number, round] : rounds_) {
    rounds_due_ = std::min(rounds_due_, round.bidding.next_deadline(now));
    if (std::optional<dialects::WorkerWrite> request = round.bidding.next_request(now)) {
      rounds_due_ = kAtOnce;
      return Write{.any_write = std::move(*request), .ticket = number};
    }
  }
  return std::nullopt;
}

std::optional<Dispatcher::JobId> Dispatcher::next_job_to_bid(Time now) {
  if (!first_bids_.empty()) return std::get<2>(first_bids_.extract(first_bids_.begin()).value());
  return now < quiet_until_ ? std::nullopt : rebids_.take_due(now);
}

void Dispatcher::begin_round(JobId id, Time now) {
  const auto state = jobs_.find(id);
  const auto has_it = [&](const auto& entry) { return entry.second.id == id; };
  if (state == jobs_.end() || state->second.want == Want::Nothing ||
      std::ranges::any_of(rounds_, has_it))
    return;
  const Want want = state->second.want;
  const cache::WorkloadEntry* assembly = context_.cache.workload(state->second.job);
  // It has changed since its last review, which may have to wait for a write.
  if (!assembly || !assembly->is_dispatchable || !assembly->kueue_workload)
    return rebids_.set(id, now + rebid_interval());
  const dialects::OwnerObject& work = *assembly->owner_object();
  dialects::WorkerWrite request{
      .object = work.metadata,
      .verb = dialects::WorkerWrite::Verb::RequestBid,
      .endpoint = work.endpoint,
      .json = dialects::copy_manifest(work, {assembly->queue, context_.settings.origin})};
  rounds_.emplace(++last_id_, OpenRound{id, want,
                                        BidRound(context_.worker_cache, std::move(request),
                                                 bidders_for(*assembly, now),
                                                 want == Want::BetterCluster, now)});
}

// The cheapest first, and then in the order of the list.
std::vector<BidRound::Bidder> Dispatcher::bidders_for(const cache::WorkloadEntry& entry,
                                                      Time now) const {
  const dialects::KueueQueues& book = context_.cache.queues();
  const cache::ControllerObjects& controller_objects = context_.cache.controller_objects();
  const dialects::AdmissionCheckState* check = book.dispatch_check(*entry.kueue_workload);
  const auto list =
      check ? controller_objects.multikueue_configs.find(*book.multikueue_config_of(check->name))
            : controller_objects.multikueue_configs.end();
  if (list == controller_objects.multikueue_configs.end()) return {};
  const dialects::OwnerObject& work = *entry.owner_object();
  std::multimap<double, BidRound::Bidder> by_price;
  for (const std::string& name : list->second.clusters) {
    const auto worker = controller_objects.multikueue_clusters.find(name);
    if (worker == controller_objects.multikueue_clusters.end() ||
        name == entry.kueue_workload->status.cluster ||
        !matches(work.dispatch_source->clusters, worker->second.labels))
      continue;
    BidRound::Bidder bidder{name};
    if (const WatchOutage* outage = context_.worker_cache.outage(name, work.type(), now)) {
      bidder.bid = {.reason = outage->cause.empty() ? "the first lists are not in yet"
                                                    : "nothing can be seen: " + outage->cause};
    } else if (!worker->second.metadata_error.empty()) {
      bidder.bid = {.reason = worker->second.metadata_error};
    }
    by_price.emplace(worker->second.price.value_or(HUGE_VAL), std::move(bidder));
  }
  std::vector<BidRound::Bidder> bidders;
  bidders.reserve(by_price.size());
  for (auto& [price, bidder] : by_price) bidders.push_back(std::move(bidder));
  return bidders;
}

void Dispatcher::end_round(OpenRound& round, Time now) {
  DispatchState& state = jobs_.at(round.id).state;
  const std::string winner = round.bidding.close(now);
  timer_queue_.set_no_later_than(round.id, now);
  rebids_.set(round.id, now + rebid_interval());
  if (round.want == Want::BetterCluster) {
    if (winner.empty() || now < quiet_until_) return;
    state.is_moving = true;
    moving_job_ = round.id;
    quiet_until_ = now + kTimeToMove;
    return;
  }
  if (round.id == moving_job_) quiet_until_ = {};
  state.chosen_cluster = winner;
  state.refusal.clear();
  if (!winner.empty()) {
    context_.worker_cache.latency(winner).expects_copy_until = now + BidRound::kTimeout;
    return;
  }
  const std::string refusals = round.bidding.refusals();
  state.no_cluster_message =
      refusals.empty() ? "has no cluster to go to: none is listed that its selector matches"
                       : "can start in no cluster: " + refusals;
}

}  // namespace muster::controllers::multikueue
