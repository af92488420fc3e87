#include "engine/waiting/tournament.h"

#include <algorithm>
#include <utility>

namespace muster::engine {

bool Claim::operator>(const Claim& other) const {
  if (ticket.fresh != other.ticket.fresh) return ticket.fresh;
  // A level that is missing borrows nothing.
  for (size_t depth = 0; depth < std::max(levels.size(), other.levels.size()); ++depth) {
    const Level mine = depth < levels.size() ? levels[depth] : Level{};
    const Level theirs = depth < other.levels.size() ? other.levels[depth] : Level{};
    if (mine != theirs) return mine > theirs;
  }
  if (past_usage != other.past_usage) return past_usage > other.past_usage;
  // Work with no queue borrows all that it takes.
  const bool are_equals =
      ticket.is_increment == other.ticket.is_increment && ticket.priority == other.ticket.priority;
  return are_equals && is_queued != other.is_queued ? other.is_queued : other.ticket < ticket;
}

void Contender::contend() {
  if (!above || std::exchange(contending, true)) return;
  above->unclaimed.push_back(this);
  above->contend();
  for (const Contender* branch = above; branch->above; branch = branch->above)
    branch->above->reopen();
}

void Contender::reopen() {
  for (const Claim& claim : claims) unclaimed.push_back(claim.contender);
  claims.clear();
}

void Contender::reopen_all() {
  reopen();
  for (Contender* one : unclaimed) one->reopen_all();
}

const Claim* Contender::best(Weigh weigh) {
  const auto enter = [&](Contender& one) {
    std::optional<Claim> claim = weigh(one);
    one.contending = claim.has_value();
    if (!claim) return false;
    claim->contender = &one;
    claims.push_back(std::move(*claim));
    std::ranges::push_heap(claims, std::greater());
    return true;
  };
  for (Contender* one : unclaimed) enter(*one);
  unclaimed.clear();
  while (!claims.empty()) {
    std::ranges::pop_heap(claims, std::greater());
    Contender& top = *claims.back().contender;
    claims.pop_back();
    if (enter(top) && claims.front().contender == &top) return &claims.front();
  }
  return nullptr;
}

}  // namespace muster::engine
