#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "clients/kube/timers.h"
#include "clients/kube/transport.h"

namespace muster::kube {

// A transport on a virtual clock, whose requests the test answers. It expects one at a time.
class FakeTransport : public Transport {
 public:
  Ticket stream(Request request, OnBytes on_bytes, OnDone on_done) override {
    const Ticket ticket = after(request.timeout, [this] { finish({.error = "timed out"}); });
    calls_[ticket] = {std::move(request), std::move(on_bytes), std::move(on_done)};
    return ticket;
  }

  Ticket after(Duration delay, std::function<void()> action) override {
    timers_.add(++last_ticket_, now_ + delay, std::move(action));
    return last_ticket_;
  }

  void cancel(Ticket ticket) override {
    timers_.cancel(ticket);
    calls_.erase(ticket);
  }

  Instant now() const override { return now_; }
  Time wall_time() const override {
    return *parse_time("2026-01-02T03:04:05Z") + std::chrono::floor<Duration>(now_ - Instant());
  }

  bool has_request() const { return !calls_.empty(); }
  bool is_idle() const { return timers_.next_due() == Instant::max(); }
  const Request& request() const { return only_call().second.request; }

  void feed(std::string_view bytes) const {
    const OnBytes on_bytes = only_call().second.on_bytes;
    on_bytes(bytes);
  }

  void finish(Response response) { finish(only_call().first, std::move(response)); }
  // For a request beside a watch.
  void finish_newest(Response response) { finish(calls_.rbegin()->first, std::move(response)); }

  void finish(Ticket ticket, Response response) {
    const Call call = calls_.at(ticket);
    if (call.on_bytes && response.ok()) call.on_bytes(std::exchange(response.body, {}));
    if (!calls_.contains(ticket)) return;
    cancel(ticket);
    call.on_done(std::move(response));
  }

  void advance(Duration duration) {
    const Instant end = now_ + duration;
    while (timers_.next_due() <= end) run_next_timer();
    now_ = end;
  }

  // Time passes and nothing runs, as in a process that was stopped.
  void pause(Duration duration) { now_ += duration; }

  // Returns how long it took.
  Duration await_request() {
    const Instant start = now_;
    while (!has_request()) {
      if (is_idle()) throw std::logic_error("no request will ever come");
      run_next_timer();
    }
    return std::chrono::floor<Duration>(now_ - start);
  }

 private:
  struct Call {
    Request request;
    OnBytes on_bytes;
    OnDone on_done;
  };

  const std::pair<const Ticket, Call>& only_call() const {
    if (calls_.size() != 1) throw std::logic_error("expected exactly one open request");
    return *calls_.begin();
  }

  void run_next_timer() {
    now_ = std::max(now_, timers_.next_due());
    timers_.run_due(now_);
  }

  Instant now_;
  Ticket last_ticket_ = 0;
  Timers timers_;
  std::map<Ticket, Call> calls_;
};

}  // namespace muster::kube
