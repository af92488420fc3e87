#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "clients/http/api_server.h"
#include "clients/kube/transport.h"

namespace muster::http {

// The real transport: one HTTP/2 connection, driven by the thread that calls `poll`.
//
// Watches starve the writes that share their connection, so give each kind of traffic its own.
// A request that is refused with 401 is sent once more with fresh credentials.
class CurlTransport final : public kube::Transport {
 public:
  // Servers allow 100 streams on a connection, so requests beyond this limit wait in a queue.
  static constexpr size_t kMaxInFlight = 96;

  // A connection that has carried nothing for `quiet_limit` while a stream is open is tested, and
  // dropped unless it answers in half that time.
  explicit CurlTransport(ApiServer server, Duration quiet_limit = std::chrono::seconds(30));
  ~CurlTransport() override;

  // Runs the callbacks that are due, after waiting up to `max_wait` for something to happen.
  void poll(Duration max_wait);

  // Polls until it is asked to stop.
  void run(const std::stop_token& stop);

  // Wakes `poll` and runs `action` in it. This is the only function that other threads may call.
  void post(std::function<void()> action);

  Ticket stream(kube::Request request, OnBytes on_bytes, OnDone on_done) override;
  Ticket after(Duration delay, std::function<void()> action) override;
  void cancel(Ticket ticket) override;
  kube::Instant now() const override;
  Time wall_time() const override;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace muster::http
