#include "clients/http/curl_transport.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "clients/http/credentials.h"
#include "clients/http/curl_multi.h"
#include "clients/http/transfer.h"
#include "clients/kube/timers.h"

namespace muster::http {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using kube::Instant;
using kube::Response;

// How often requests that cannot start yet check their credentials and their deadline.
constexpr Duration kWaitingCheck = 5ms;

// To wake the thread costs more than to read one answer. With many requests in flight, iterations
// are spaced by this much per request, so that each handles a batch.
constexpr std::chrono::microseconds kPace = 100us;
constexpr int kPacedFrom = 8;

// Streams are paced only while they carry little, and none is so new that it may be a list.
constexpr Duration kStreamPace = 5ms;
constexpr Duration kNewStream = 1s;
constexpr size_t kTrickleBytes = size_t{64} << 10;

// A connection costs a handshake and memory, and to a busy server more of them bring nothing. So
// only this many requests may be newer than `kNewRequest` and unanswered. Slower ones make way for
// more.
constexpr int kMaxNewStreams = 4;
constexpr int kMaxNewRequests = 24;
constexpr Duration kNewRequest = 25ms;

Duration until(Instant instant) {
  return std::max(std::chrono::ceil<Duration>(instant - Clock::now()), Duration::zero());
}

struct Call {
  kube::Request request;
  kube::Transport::OnBytes on_bytes;
  kube::Transport::OnDone on_done;
  Instant deadline;
  Instant started = {};
  std::unique_ptr<Transfer> transfer = {};  // while it is in flight
  std::optional<CURLcode> result = {};
  bool opened = false;
  bool refused_once = false;
};

}  // namespace

class CurlTransport::Loop {
 public:
  Loop(ApiServer server, Duration quiet_limit)
      : server_(std::move(server)), quiet_limit_(quiet_limit) {
    idle_.push_back(std::make_unique<Transfer>(server_));
    probe_if_quiet();
  }

  ~Loop() {
    while (!in_flight_.empty()) cancel(in_flight_.begin()->first);
  }

  void poll(Duration max_wait) {
    const Instant began = Clock::now();
    stalled_since_ = std::min(stalled_since_.load(), began);
    // A request that cannot start fails here, and the loop must not sleep before its sender can
    // react.
    if (start_waiting()) max_wait = 0ms;
    max_wait = std::min(max_wait, waiting_.empty() ? quiet_limit_ / 2 : kWaitingCheck);
    const Instant limit = std::min(began + max_wait, timers_.next_due());
    if (!multi_.is_due()) std::this_thread::sleep_until(std::min(next_turn(), limit));
    const bool has_unread_bytes = multi_.run(until(limit));

    for (const auto& action : take_posted()) action();
    deliver();
    timers_.run_due(Clock::now());
    if (!has_unread_bytes || last_heard_ >= began) stalled_since_ = Instant::max();
  }

  bool is_stalled() const { return stalled_since_.load() < Clock::now() - quiet_limit_; }

  void post(std::function<void()> action) {
    const std::scoped_lock lock(mutex_);
    posted_.push_back(std::move(action));
    if (posted_.size() == 1) multi_.wake();
  }

  Ticket stream(kube::Request request, OnBytes on_bytes, OnDone on_done) {
    const Instant deadline = Clock::now() + request.timeout;
    waiting_[++last_ticket_] = std::make_shared<Call>(
        Call{std::move(request), std::move(on_bytes), std::move(on_done), deadline});
    return last_ticket_;
  }

  Ticket after(Duration delay, std::function<void()> action) {
    timers_.add(++last_ticket_, Clock::now() + delay, std::move(action));
    return last_ticket_;
  }

  void cancel(Ticket ticket) {
    timers_.cancel(ticket);
    waiting_.erase(ticket);
    if (const auto flying = in_flight_.extract(ticket)) end_call(*flying.mapped());
  }

 private:
  // Calls are shared pointers, so that a call outlives its own callback even if that cancels it.
  using Calls = std::map<Ticket, std::shared_ptr<Call>>;

  Instant next_turn() const {
    const Instant now = Clock::now();
    int requests = 0;
    bool trickles = bytes_.size() < kTrickleBytes;
    for (const auto& [ticket, call] : in_flight_) {
      if (!call->on_bytes) ++requests;
      if (now - call->started < kNewStream) trickles = false;
    }
    if (requests >= kPacedFrom) return now + kPace * requests;
    return trickles && in_flight_.size() >= kPacedFrom ? last_heard_ + kStreamPace : now;
  }

  std::vector<std::function<void()>> take_posted() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(posted_, {});
  }

  // Starts the waiting requests that can start. Returns whether any failed instead.
  bool start_waiting() {
    if (waiting_.empty()) return false;
    Credentials::State credentials;
    if (server_.credentials) credentials = server_.credentials->current();
    const bool ready = !server_.credentials || credentials.identity;

    const Instant recently = Clock::now() - kNewRequest;
    int64_t fresh = std::ranges::count_if(in_flight_, [&](const auto& entry) {
      return !entry.second->opened && entry.second->started > recently;
    });
    bool failed = false;
    const Ticket last = last_ticket_;
    for (auto next = waiting_.begin(); next != waiting_.end() && next->first <= last;) {
      const auto [ticket, call] = *next;
      if (!credentials.error.empty() || Clock::now() >= call->deadline) {
        waiting_.erase(ticket);
        call->on_done({.error = credentials.error.empty() ? "timed out before it could be sent"
                                                          : credentials.error});
        failed = true;
      } else if (ready && in_flight_.size() < kMaxInFlight &&
                 fresh < (call->on_bytes ? kMaxNewStreams : kMaxNewRequests)) {
        in_flight_.insert(waiting_.extract(ticket));
        start_call(*call, credentials.identity);
        ++fresh;
      } else if (ready) {
        break;  // a long queue is not walked on every turn
      }
      next = waiting_.upper_bound(ticket);
    }
    return failed;
  }

  void start_call(Call& call, const std::shared_ptr<const ClientIdentity>& identity) {
    if (idle_.empty()) idle_.push_back(std::make_unique<Transfer>(server_));
    call.transfer = std::move(idle_.back());
    idle_.pop_back();
    call.started = Clock::now();
    call.result.reset();
    call.transfer->prepare(call.request, identity, until(call.deadline));
    curl_easy_setopt(call.transfer->handle(), CURLOPT_PRIVATE, &call);
    if (!multi_.add(call.transfer->handle())) call.result = CURLE_FAILED_INIT;
  }

  void end_call(Call& call) {
    multi_.remove(call.transfer->handle());
    idle_.push_back(std::move(call.transfer));
  }

  // Callbacks run here and not inside libcurl, so they are free to cancel and to throw.
  void deliver() {
    while (const CURLMsg* message = multi_.take_ended()) {
      Call* call = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
      call->result = message->data.result;
    }
    for (auto next = in_flight_.begin(); next != in_flight_.end();) {
      const auto [ticket, call] = *next;
      if (call->on_bytes) deliver_bytes(*call);
      if (call->transfer && call->result) finish(ticket, call);
      next = in_flight_.upper_bound(ticket);
    }
  }

  void deliver_bytes(Call& call) {
    if (!call.transfer->succeeding()) return;
    if (std::exchange(call.opened, true) && call.transfer->received().empty()) return;
    last_heard_ = Clock::now();
    bytes_.clear();
    bytes_.swap(call.transfer->received());
    call.on_bytes(bytes_);
  }

  void finish(Ticket ticket, const std::shared_ptr<Call>& call) {
    Response response = call->transfer->finish(*call->result);
    const bool refused = response.status == 401 && server_.credentials;
    if (refused) server_.credentials->refused(call->transfer->identity());
    if (response.status != 0) last_heard_ = Clock::now();
    cancel(ticket);

    if (refused && !std::exchange(call->refused_once, true)) {
      waiting_[ticket] = call;
      return;
    }
    if (call->result == CURLE_OPERATION_TIMEDOUT && last_heard_ < call->started) drop_connections();
    call->on_done(std::move(response));
  }

  // The other connections lead to the same silent server, and each would take its own timeout.
  void drop_connections() {
    for (const auto& [ticket, call] : std::exchange(in_flight_, {})) {
      end_call(*call);
      timers_.add(ticket, Clock::now(),
                  [done = call->on_done] { done({.error = "the connection went silent"}); });
    }
    multi_.reconnect();
  }

  // Probes a quiet server with a request. A quiet watch looks the same as one whose server has
  // frozen, and TCP keepalive cannot tell them apart.
  void probe_if_quiet() {
    const Duration left = until(last_heard_ + quiet_limit_);
    const auto is_open = [](const auto& entry) { return entry.second->opened; };
    if (left == 0ms && std::ranges::any_of(in_flight_, is_open)) {
      stream({.path = "/version", .timeout = quiet_limit_ / 2}, nullptr, [](const Response&) {});
    }
    after(left == 0ms ? quiet_limit_ : left, [this] { probe_if_quiet(); });
  }

  ApiServer server_;
  Duration quiet_limit_;

  std::mutex mutex_;  // guards `posted_`
  std::vector<std::function<void()>> posted_;
  CurlMulti multi_{kMaxInFlight};

  Ticket last_ticket_ = 0;
  kube::Timers timers_;
  Calls waiting_;
  Calls in_flight_;
  std::vector<std::unique_ptr<Transfer>> idle_;
  std::string bytes_;
  Instant last_heard_ = Clock::now();
  // The start of the poll that is under way, or of an earlier one if none has got anywhere since.
  std::atomic<Instant> stalled_since_ = Instant::max();
};

CurlTransport::CurlTransport(ApiServer server, Duration quiet_limit)
    : loop_(std::make_unique<Loop>(std::move(server), quiet_limit)) {}

CurlTransport::~CurlTransport() = default;

void CurlTransport::poll(Duration max_wait) { loop_->poll(max_wait); }

void CurlTransport::run(const std::stop_token& stop) {
  const std::stop_callback deadline(stop, [this] { post([] {}); });
  while (!stop.stop_requested()) poll(1min);
}

bool CurlTransport::is_stalled() const { return loop_->is_stalled(); }

void CurlTransport::post(std::function<void()> action) { loop_->post(std::move(action)); }

CurlTransport::Ticket CurlTransport::stream(kube::Request request, OnBytes on_bytes,
                                            OnDone on_done) {
  return loop_->stream(std::move(request), std::move(on_bytes), std::move(on_done));
}

CurlTransport::Ticket CurlTransport::after(Duration delay, std::function<void()> action) {
  return loop_->after(delay, std::move(action));
}

void CurlTransport::cancel(Ticket ticket) { loop_->cancel(ticket); }

Instant CurlTransport::now() const { return Clock::now(); }

Time CurlTransport::wall_time() const {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

}  // namespace muster::http
