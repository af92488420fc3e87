#include "scheduler/controllers/multikueue/bid_round.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::controllers::multikueue {
namespace {

using dialects::Bid;

// With a leader and a standby behind one address, only half of the requests reach the leader.
constexpr int kMaxRequestsPerBidder = 10;
constexpr int kMaxRequestsInFlight = 4;

auto start_order(const Bid& bid) { return std::pair(bid.kind, bid.wait.value_or(Duration::max())); }

}  // namespace

BidRound::BidRound(WorkerCache& worker_cache, dialects::WorkerWrite request,
                   std::vector<Bidder> bidders, bool only_now, Time now)
    : worker_cache_(worker_cache),
      request_(std::move(request)),
      bidders_(std::move(bidders)),
      only_now_(only_now),
      began_(now) {}

std::optional<dialects::WorkerWrite> BidRound::next_request(Time now) {
  for (Bidder& bidder : bidders_) {
    if (bidder.bid || bidder.is_asked) continue;
    WorkerCache::WorkerLatency& latency = worker_cache_.latency(bidder.cluster);
    if (latency.requests_in_flight >= kMaxRequestsInFlight || now < latency.expects_copy_until)
      continue;
    ++latency.requests_in_flight;
    ++bidder.requests;
    bidder.is_asked = true;
    dialects::WorkerWrite request = request_;
    request.cluster = bidder.cluster;
    return request;
  }
  return std::nullopt;
}

void BidRound::on_bid(const std::string& cluster, const Bid& bid, Time now) {
  const auto bidder = std::ranges::find(bidders_, cluster, &Bidder::cluster);
  if (bidder == bidders_.end() || !std::exchange(bidder->is_asked, false)) return;
  if (bid.kind != Bid::Kind::AskAgain || bidder->requests == kMaxRequestsPerBidder)
    bidder->bid = bid;
  if (bidder->bid) worker_cache_.latency(cluster).is_slow = now >= began_ + kGracePeriod;
}

bool BidRound::is_acceptable(const Bidder& bidder) const {
  return bidder.bid && bidder.bid->kind <= (only_now_ ? Bid::Kind::Now : Bid::Kind::Later);
}

const BidRound::Bidder* BidRound::best() const {
  const Bidder* best = nullptr;
  for (const Bidder& bidder : bidders_) {
    if (is_acceptable(bidder) && (!best || start_order(*bidder.bid) < start_order(*best->bid)))
      best = &bidder;
  }
  return best;
}

bool BidRound::awaits_prompt_worker(Time now) const {
  return now < began_ + kGracePeriod && std::ranges::any_of(
                                            bidders_,
                                            [&](const Bidder& bidder) {
                                              return !bidder.bid &&
                                                     !worker_cache_.latency(bidder.cluster).is_slow;
                                            });
}

bool BidRound::blocks_other_rounds(Time now) const {
  return !only_now_ && awaits_prompt_worker(now);
}

bool BidRound::is_decided(Time now) const {
  const auto silent = std::ranges::find_if(bidders_, [](const Bidder& one) { return !one.bid; });
  if (silent == bidders_.end() || now >= began_ + kTimeout) return true;
  const Bidder* leader = best();
  if (!leader) return false;
  const bool is_unbeatable = leader->bid->kind == Bid::Kind::Now && leader < &*silent;
  return is_unbeatable || !awaits_prompt_worker(now);
}

Time BidRound::next_deadline(Time now) const {
  return began_ + (now < began_ + kGracePeriod ? kGracePeriod : kTimeout);
}

std::string BidRound::close(Time now) {
  for (const Bidder& bidder : bidders_)
    worker_cache_.latency(bidder.cluster).is_slow |= !bidder.bid && now >= began_ + kGracePeriod;
  const Bidder* winner = best();
  return winner ? winner->cluster : "";
}

std::string BidRound::refusals() const {
  std::vector<std::string> clauses;
  clauses.reserve(bidders_.size());
  for (const Bidder& bidder : bidders_) {
    const std::string reason = bidder.bid ? bidder.bid->reason : "it did not answer in time";
    clauses.push_back(fmt::format("in {}, {}", bidder.cluster, reason));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace muster::controllers::multikueue
