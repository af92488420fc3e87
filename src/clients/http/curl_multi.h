#pragma once

#include <cstddef>

#include <curl/curl.h>

#include "clients/kube/transport.h"

namespace muster::http {

// A libcurl multi handle, with its connections, that is driven by epoll. libcurl's own loop would
// make a system call for every request in flight, however few have an answer.
class CurlMulti {
 public:
  // Keeps up to this many idle connections. Throws std::system_error.
  explicit CurlMulti(size_t max_connections);
  CurlMulti(const CurlMulti&) = delete;
  CurlMulti& operator=(const CurlMulti&) = delete;
  ~CurlMulti();

  // Returns false if libcurl refuses the transfer. It must be destroyed before this object.
  bool add(CURL* transfer);
  void remove(CURL* transfer) { curl_multi_remove_handle(handle_, transfer); }
  // The next transfer that has ended; null if there is none.
  const CURLMsg* take_ended();
  // Closes all connections. No request may be in flight.
  void reconnect();

  // Whether libcurl has something to do at once, such as a request that was just added.
  bool is_due() const;
  // Waits until a socket is ready, `wake` is called or the time has passed, and lets libcurl work.
  // Returns whether some socket still has bytes that libcurl has not read.
  bool run(Duration max_wait);
  // Safe on any thread.
  void wake() const;

 private:
  static int on_socket(CURL* transfer, curl_socket_t socket, int what, void* self, void* is_known);
  static int on_timer(CURLM* multi, long milliseconds, void* self);
  void open();
  // Returns whether a socket was ready.
  bool serve_sockets(Duration max_wait);

  size_t max_connections_;
  int epoll_ = -1;
  int wakeup_ = -1;
  CURLM* handle_ = nullptr;
  CURLSH* tls_sessions_ = nullptr;  // shared, so that only the first handshake is a full one
  kube::Instant timer_ = kube::Instant::max();
};

}  // namespace muster::http
