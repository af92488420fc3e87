#include "server/listener.h"

#include <stdexcept>

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <httplib.h>

#include "net/url.h"

namespace muster::server {
namespace {

constexpr size_t kThreads = 16;

}  // namespace

std::pair<std::string, int> split_address(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port < 0 || port > UINT16_MAX) {
    throw std::runtime_error(
        fmt::format("\"{}\" is not an address such as 127.0.0.1:8080", address));
  }
  const std::string host = address.substr(0, colon);
  return {
      host.empty() ? "0.0.0.0" : std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]")),
      port};
}

bool is_loopback(const std::string& address) {
  const std::optional<net::Url> url = net::parse_url(address);
  return url && url->is_loopback();
}

Listener::Listener(std::unique_ptr<httplib::Server> server, const std::string& address)
    : server_(std::move(server)) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->set_tcp_nodelay(true);
  server_->set_keep_alive_timeout(1);
  // The library's default would let two processes share the port without a word.
  const auto listening = std::make_shared<socket_t>();
  server_->set_socket_options([listening](socket_t socket) {
    *listening = socket;
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });

  const auto [host, port] = split_address(address);
  const bool has_both_families = address.starts_with(':') && server_->bind_to_port("::", port);
  if (!has_both_families && !server_->bind_to_port(host, port))
    throw std::runtime_error("cannot listen on " + address);
  // The library lets only five connections wait, and a burst of submissions opens hundreds.
  listen(*listening, SOMAXCONN);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until then a call of `stop` would be missed.
  while (!server_->is_running()) std::this_thread::yield();
}

Listener::~Listener() { server_->stop(); }

}  // namespace muster::server
