#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include "clients/kube/http.h"
#include "model/time.h"

namespace muster::kube {

// A reading of the monotonic clock.
using Instant = std::chrono::steady_clock::time_point;

// Requests, timers and clocks: all the I/O that reflectors and leader election need.
//
// A transport belongs to one thread. It runs callbacks one at a time, and never from inside the
// call that registered them. A callback may start or cancel anything, itself included.
class Transport {
 public:
  // Names a request or a timer. Tickets are not reused, and 0 names nothing.
  using Ticket = uint64_t;
  using OnBytes = std::function<void(std::string_view)>;
  using OnDone = std::function<void(Response)>;

  virtual ~Transport() = default;

  Ticket send(Request request, OnDone on_done) {
    return stream(std::move(request), nullptr, std::move(on_done));
  }

  // The body of a successful response goes to `on_bytes` as it arrives. The first call comes when
  // the response begins, and may be empty. The body of any other response goes to `on_done`.
  virtual Ticket stream(Request request, OnBytes on_bytes, OnDone on_done) = 0;

  virtual Ticket after(Duration delay, std::function<void()> action) = 0;

  // No callback of the ticket runs after this. A cancelled write may still take effect.
  virtual void cancel(Ticket ticket) = 0;

  virtual Instant now() const = 0;
  virtual Time wall_time() const = 0;
};

}  // namespace muster::kube
