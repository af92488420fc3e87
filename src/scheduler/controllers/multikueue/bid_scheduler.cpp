#include "scheduler/controllers/multikueue/bid_scheduler.h"

#include <cmath>
#include <iterator>
#include <utility>

#include "dialects/multikueue/dispatch_source.h"

namespace muster::controllers::multikueue {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxRounds = 16;
constexpr Duration kMinRebidInterval = 10s;
constexpr Duration kRebidIntervalPerJob = 250ms;
constexpr Duration kTimeToMove = 10s;

}  // namespace

Duration BidScheduler::rebid_interval() const {
  return std::max(kMinRebidInterval, kRebidIntervalPerJob * rebids_.size());
}

void BidScheduler::set_want(JobId id, const cache::WorkloadKey& key, Want want, bool was_refused,
                            Time now) {
  const auto known = applicants_.find(id);
  if (want == (known == applicants_.end() ? Want::Nothing : known->second.want)) return;
  applicants_.erase(id);
  rebids_.erase(id);
  std::erase_if(rounds_, [&](const auto& open) { return open.second.job == id; });
  mark_dirty();
  if (want == Want::Nothing) return;
  applicants_.emplace(id, Applicant{key, want});
  if (want == Want::BetterCluster || was_refused) return rebids_.set(id, now + rebid_interval());
  const cache::WorkloadEntry& entry = *context_.cache.workload(key);
  first_bids_.emplace(-int64_t{entry.kueue_workload->spec.priority}, entry.metadata()->created, id);
}

void BidScheduler::rebid_unassigned(Time now) {
  for (const auto& [id, applicant] : applicants_) {
    if (applicant.want == Want::Cluster && rebids_.due(id) != kNever) rebids_.set(id, now);
  }
}

std::vector<BidScheduler::RoundResult> BidScheduler::close_rounds(Time now) {
  std::vector<RoundResult> results;
  for (auto open = rounds_.begin(); open != rounds_.end();) {
    const bool is_decided = open->second.round.is_decided(now);
    if (is_decided) results.push_back(close_round(open->second, now));
    open = is_decided ? rounds_.erase(open) : std::next(open);
  }
  return results;
}

BidScheduler::RoundResult BidScheduler::close_round(OpenRound& open, Time now) {
  RoundResult result{open.job, open.want, open.round.close(now)};
  rebids_.set(open.job, now + rebid_interval());
  if (open.want == Want::BetterCluster) {
    if (now < quiet_until_) result.winner.clear();
    if (result.winner.empty()) return result;
    moving_job_ = open.job;
    quiet_until_ = now + kTimeToMove;
    return result;
  }
  if (open.job == moving_job_) quiet_until_ = {};
  if (result.winner.empty()) {
    result.refusals = open.round.refusals();
  } else {
    context_.worker_cache.latency(result.winner).expects_copy_until = now + BidRound::kTimeout;
  }
  return result;
}

std::optional<Write> BidScheduler::next_request(Time now) {
  due_ = kNever;
  const auto blocks = [&](const auto& open) { return open.second.round.blocks_other_rounds(now); };
  can_begin_ = rounds_.size() < kMaxRounds && std::ranges::none_of(rounds_, blocks);
  if (const std::optional<JobId> id = can_begin_ ? next_job(now) : std::nullopt) {
    begin_round(*id, now);
    mark_dirty();
  }
  for (auto& [ticket, open] : rounds_) {
    due_ = std::min(due_, open.round.next_deadline(now));
    if (std::optional<dialects::WorkerWrite> request = open.round.next_request(now)) {
      mark_dirty();
      return Write{.action = std::move(*request), .ticket = ticket};
    }
  }
  return std::nullopt;
}

void BidScheduler::on_bid(uint64_t ticket, const std::string& cluster, const dialects::Bid& bid,
                          Time now) {
  --context_.worker_cache.latency(cluster).requests_in_flight;
  if (const auto open = rounds_.find(ticket); open != rounds_.end())
    open->second.round.on_bid(cluster, bid, now);
}

std::optional<BidScheduler::JobId> BidScheduler::next_job(Time now) {
  if (!first_bids_.empty()) return std::get<2>(first_bids_.extract(first_bids_.begin()).value());
  return now < quiet_until_ ? std::nullopt : rebids_.take_due(now);
}

void BidScheduler::begin_round(JobId id, Time now) {
  const auto applicant = applicants_.find(id);
  const auto is_for_job = [&](const auto& open) { return open.second.job == id; };
  if (applicant == applicants_.end() || std::ranges::any_of(rounds_, is_for_job)) return;
  const Want want = applicant->second.want;
  const cache::WorkloadEntry* entry = context_.cache.workload(applicant->second.key);
  // The job may have changed since its last sync, as the next one waits for writes in flight.
  if (!entry || !entry->is_dispatchable || !entry->kueue_workload)
    return rebids_.set(id, now + rebid_interval());
  const dialects::OwnerObject& owner = *entry->owner_object();
  dialects::WorkerWrite request{
      .object = owner.metadata,
      .verb = dialects::WorkerWrite::Verb::RequestBid,
      .endpoint = owner.endpoint,
      .json = dialects::copy_manifest(owner, {entry->queue, context_.settings.origin})};
  rounds_.emplace(++last_ticket_,
                  OpenRound{id, want,
                            BidRound(context_.worker_cache, std::move(request),
                                     bidders_for(*entry, now), want == Want::BetterCluster, now)});
}

// The cheapest clusters come first, and those of one price in the MultiKueueConfig's order.
std::vector<BidRound::Bidder> BidScheduler::bidders_for(const cache::WorkloadEntry& entry,
                                                        Time now) const {
  const dialects::KueueQueues& queues = context_.cache.queues();
  const auto& configs = context_.cache.controller_objects().multikueue_configs;
  const auto& workers = context_.cache.controller_objects().multikueue_clusters;
  const dialects::AdmissionCheckState* check = queues.dispatch_check(*entry.kueue_workload);
  const auto config =
      check ? configs.find(*queues.multikueue_config_of(check->name)) : configs.end();
  if (config == configs.end()) return {};

  const dialects::OwnerObject& owner = *entry.owner_object();
  std::multimap<double, BidRound::Bidder> by_price;
  for (const std::string& name : config->second.clusters) {
    const auto worker = workers.find(name);
    if (worker == workers.end() || name == entry.kueue_workload->status.cluster ||
        !matches(owner.dispatch_source->clusters, worker->second.labels))
      continue;
    BidRound::Bidder bidder{name};
    if (const WatchOutage* outage = context_.worker_cache.outage(name, owner.type(), now)) {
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

}  // namespace muster::controllers::multikueue
