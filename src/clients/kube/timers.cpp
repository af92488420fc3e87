#include "clients/kube/timers.h"

namespace muster::kube {

void Timers::add(Transport::Ticket ticket, Instant due, std::function<void()> action) {
  actions_[{due, ticket}] = std::move(action);
  due_[ticket] = due;
}

void Timers::cancel(Transport::Ticket ticket) {
  if (const auto timer = due_.extract(ticket)) actions_.erase({timer.mapped(), ticket});
}

Instant Timers::next_due() const {
  return actions_.empty() ? Instant::max() : actions_.begin()->first.first;
}

void Timers::run_due(Instant now) {
  while (next_due() <= now) {
    const auto timer = actions_.extract(actions_.begin());
    due_.erase(timer.key().second);
    timer.mapped()();
  }
}

}  // namespace muster::kube
