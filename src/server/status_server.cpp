#include "server/status_server.h"

#include <stdexcept>

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <httplib.h>

namespace muster::server {
namespace {

constexpr size_t kThreads = 8;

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

httplib::Server::Handler answer(std::function<bool()> probe, std::string failure) {
  return [probe = std::move(probe), failure = std::move(failure)](const httplib::Request&,
                                                                  httplib::Response& response) {
    const bool good = probe();
    response.status = good ? 200 : 503;
    response.set_content(good ? "ok\n" : failure, "text/plain");
  };
}

}  // namespace

StatusServer::StatusServer(const std::string& address, const Probes& probes)
    : server_(std::make_unique<httplib::Server>()) {
  server_->Get("/healthz", answer(probes.healthy, "the scheduling loop is stuck\n"));
  server_->Get("/readyz", answer(probes.ready, "the first lists are not in yet\n"));
  server_->Get("/metrics",
               [metrics = probes.metrics](const httplib::Request&, httplib::Response& response) {
                 response.set_content(metrics(), "text/plain; version=0.0.4");
               });
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->set_tcp_nodelay(true);
  server_->set_payload_max_length(0);
  // A client that kept its connection would keep a thread, and delay a stop.
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  // The library's default would let two processes share the port without a word.
  server_->set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });

  const auto [host, port] = split_address(address);
  if (!server_->bind_to_port(host, port)) throw std::runtime_error("cannot listen on " + address);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until then a call of `stop` would be missed.
  while (!server_->is_running()) std::this_thread::yield();
}

StatusServer::~StatusServer() { server_->stop(); }

}  // namespace muster::server
