#include "clients/http/curl_multi.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <system_error>

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace muster::http {
namespace {

using Clock = std::chrono::steady_clock;

// libcurl takes one TLS record from a socket at a time, so one run goes round this often.
constexpr int kMaxRounds = 64;

}  // namespace

CurlMulti::CurlMulti(size_t max_connections)
    : max_connections_(max_connections),
      epoll_(epoll_create1(EPOLL_CLOEXEC)),
      wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = wakeup_}};
  if (epoll_ctl(epoll_, EPOLL_CTL_ADD, wakeup_, &event) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot wait for sockets");
  open();
  tls_sessions_ = curl_share_init();
  curl_share_setopt(tls_sessions_, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
}

CurlMulti::~CurlMulti() {
  curl_multi_cleanup(handle_);
  curl_share_cleanup(tls_sessions_);
  close(wakeup_);
  close(epoll_);
}

void CurlMulti::open() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  handle_ = initialised == CURLE_OK ? curl_multi_init() : nullptr;
  if (!handle_) throw std::runtime_error("libcurl cannot start");
  curl_multi_setopt(handle_, CURLMOPT_MAXCONNECTS, static_cast<long>(max_connections_));
  curl_multi_setopt(handle_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(handle_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(handle_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(handle_, CURLMOPT_TIMERDATA, this);
}

bool CurlMulti::add(CURL* transfer) {
  curl_easy_setopt(transfer, CURLOPT_SHARE, tls_sessions_);
  return curl_multi_add_handle(handle_, transfer) == CURLM_OK;
}

const CURLMsg* CurlMulti::take_ended() {
  int left = 0;
  return curl_multi_info_read(handle_, &left);
}

void CurlMulti::reconnect() {
  curl_multi_cleanup(handle_);
  open();
}

int CurlMulti::on_socket(CURL* /*transfer*/, curl_socket_t socket, int what, void* self,
                         void* is_known) {
  auto& multi = *static_cast<CurlMulti*>(self);
  epoll_event event{.events = ((what & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) |
                              ((what & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
                    .data = {.fd = socket}};
  if (what == CURL_POLL_REMOVE) {
    epoll_ctl(multi.epoll_, EPOLL_CTL_DEL, socket, nullptr);
  } else if (!is_known || epoll_ctl(multi.epoll_, EPOLL_CTL_MOD, socket, &event) != 0) {
    epoll_ctl(multi.epoll_, EPOLL_CTL_ADD, socket, &event);
    curl_multi_assign(multi.handle_, socket, self);
  }
  return 0;
}

int CurlMulti::on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
  static_cast<CurlMulti*>(self)->timer_ =
      milliseconds < 0 ? kube::Instant::max() : Clock::now() + Duration(milliseconds);
  return 0;
}

bool CurlMulti::is_due() const { return timer_ <= Clock::now(); }

void CurlMulti::wake() const { eventfd_write(wakeup_, 1); }

bool CurlMulti::run(Duration max_wait) {
  const Duration left = std::chrono::ceil<Duration>(timer_ - Clock::now());
  bool is_busy = serve_sockets(std::clamp(left, Duration::zero(), max_wait));
  for (int round = 1; is_busy && round < kMaxRounds; ++round) is_busy = serve_sockets({});
  if (!is_due()) return is_busy;
  // libcurl 7.88 reports a timer only when its time changes, so it is asked again.
  int running = 0;
  long milliseconds = 0;
  curl_multi_socket_action(handle_, CURL_SOCKET_TIMEOUT, 0, &running);
  curl_multi_timeout(handle_, &milliseconds);
  on_timer(handle_, milliseconds, this);
  return is_busy;
}

bool CurlMulti::serve_sockets(Duration max_wait) {
  std::array<epoll_event, 128> events;  // NOLINT(*-member-init): epoll fills them.
  const int count =
      epoll_wait(epoll_, events.data(), events.size(), static_cast<int>(max_wait.count()));
  bool was_ready = false;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    if (event.data.fd == wakeup_) {
      eventfd_t times = 0;
      eventfd_read(wakeup_, &times);
      continue;
    }
    const int ready = ((event.events & ~EPOLLOUT) != 0 ? CURL_CSELECT_IN : 0) |
                      ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0);
    int running = 0;
    curl_multi_socket_action(handle_, event.data.fd, ready, &running);
    was_ready = true;
  }
  return was_ready;
}

}  // namespace muster::http
