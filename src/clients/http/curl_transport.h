#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "clients/http/api_server.h"
#include "clients/kube/transport.h"

namespace muster::http {

// The real transport: a pool of HTTP/1.1 connections, driven by the thread that calls `poll`.
//
// A request that is refused with 401 is sent once more with fresh credentials.
class CurlTransport final : public kube::Transport {
 public:
  // Each request in flight takes a connection. Those beyond this limit wait in a queue.
  static constexpr size_t kMaxInFlight = 256;

  // A server that has sent nothing for `quiet_limit` while a stream is open is tested, and its
  // connections are dropped unless it answers in half that time.
  explicit CurlTransport(ApiServer server, Duration quiet_limit = std::chrono::seconds(30));
  ~CurlTransport() override;

  // Runs the callbacks that are due, after waiting up to `max_wait` for something to happen.
  void poll(Duration max_wait);

  // Polls until it is asked to stop.
  void run(const std::stop_token& stop);

  // Other threads may call only these two.
  // Wakes `poll` and runs `action` in it.
  void post(std::function<void()> action);
  // Whether `poll` has not returned for the quiet limit, or has left a socket unread for that long.
  // A server that is down does not count.
  bool is_stalled() const;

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
