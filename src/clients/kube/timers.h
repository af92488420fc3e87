#pragma once

#include <functional>
#include <map>
#include <utility>

#include "clients/kube/transport.h"

namespace muster::kube {

// The timers of a transport, on whatever clock it keeps.
class Timers {
 public:
  void add(Transport::Ticket ticket, Instant due, std::function<void()> action);
  void cancel(Transport::Ticket ticket);

  // Returns Instant::max() when there is no timer.
  Instant next_due() const;

  // Runs the timers that are due, earliest first and then by ticket.
  void run_due(Instant now);

 private:
  std::map<std::pair<Instant, Transport::Ticket>, std::function<void()>> actions_;
  std::map<Transport::Ticket, Instant> due_;
};

}  // namespace muster::kube
