#include "control/dispatch/tender.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::control::dispatch {
namespace {

using dialects::Bid;

// With a leader and a standby behind one address, each question has an even chance.
constexpr int kMostQuestions = 10;
constexpr int kMostOpenQuestions = 4;

auto soonness(const Bid& bid) { return std::pair(bid.kind, bid.wait.value_or(Duration::max())); }

}  // namespace

Tender::Tender(Workers& workers, WriteAbroad question, std::vector<Bidder> bidders, bool only_now,
               Time now)
    : workers_(workers),
      question_(std::move(question)),
      bidders_(std::move(bidders)),
      only_now_(only_now),
      began_(now) {}

std::optional<WriteAbroad> Tender::next_question(Time now) {
  for (Bidder& bidder : bidders_) {
    if (bidder.bid || bidder.is_asked) continue;
    Workers::Manner& manner = workers_.manner(bidder.cluster);
    if (manner.open_questions >= kMostOpenQuestions || now < manner.expects_copy_until) continue;
    ++manner.open_questions;
    ++bidder.questions;
    bidder.is_asked = true;
    WriteAbroad question = question_;
    question.cluster = bidder.cluster;
    return question;
  }
  return std::nullopt;
}

void Tender::hear(const std::string& cluster, const Bid& bid, Time now) {
  const auto bidder = std::ranges::find(bidders_, cluster, &Bidder::cluster);
  if (bidder == bidders_.end() || !std::exchange(bidder->is_asked, false)) return;
  if (bid.kind != Bid::Kind::AskAgain || bidder->questions == kMostQuestions) bidder->bid = bid;
  if (bidder->bid) workers_.manner(cluster).is_slow = now >= began_ + kPatience;
}

bool Tender::is_of_use(const Bidder& bidder) const {
  return bidder.bid && bidder.bid->kind <= (only_now_ ? Bid::Kind::Now : Bid::Kind::Later);
}

const Tender::Bidder* Tender::best() const {
  const Bidder* best = nullptr;
  for (const Bidder& bidder : bidders_) {
    if (is_of_use(bidder) && (!best || soonness(*bidder.bid) < soonness(*best->bid)))
      best = &bidder;
  }
  return best;
}

bool Tender::awaits_prompt_worker(Time now) const {
  return now < began_ + kPatience && std::ranges::any_of(
                                         bidders_,
                                         [&](const Bidder& bidder) {
                                           return !bidder.bid &&
                                                  !workers_.manner(bidder.cluster).is_slow;
                                         });
}

bool Tender::holds_others_up(Time now) const { return !only_now_ && awaits_prompt_worker(now); }

bool Tender::is_settled(Time now) const {
  const auto silent = std::ranges::find_if(bidders_, [](const Bidder& one) { return !one.bid; });
  if (silent == bidders_.end() || now >= began_ + kLongest) return true;
  const Bidder* leader = best();
  if (!leader) return false;
  const bool is_unbeatable = leader->bid->kind == Bid::Kind::Now && leader < &*silent;
  return is_unbeatable || !awaits_prompt_worker(now);
}

Time Tender::wake(Time now) const {
  return began_ + (now < began_ + kPatience ? kPatience : kLongest);
}

std::string Tender::close(Time now) {
  for (const Bidder& bidder : bidders_)
    workers_.manner(bidder.cluster).is_slow |= !bidder.bid && now >= began_ + kPatience;
  const Bidder* winner = best();
  return winner ? winner->cluster : "";
}

std::string Tender::refusals() const {
  std::vector<std::string> clauses;
  clauses.reserve(bidders_.size());
  for (const Bidder& bidder : bidders_) {
    const std::string reason = bidder.bid ? bidder.bid->reason : "it did not answer in time";
    clauses.push_back(fmt::format("in {}, {}", bidder.cluster, reason));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace muster::control::dispatch
