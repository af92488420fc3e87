#include "service/http/listener.h"

#include <stdexcept>

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>
#include <httplib.h>

#include "clients/http/url.h"

namespace muster::service {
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
  const std::optional<http::Url> url = http::parse_url(address);
  return url && url->is_loopback();
}

void reply_with_error(httplib::Response& response, int status, std::string_view message) {
  response.status = status;
  if (status == 401) response.set_header("WWW-Authenticate", R"(Basic realm="Muster")");
  response.set_content(boost::json::serialize(boost::json::object{{"kind", "Status"},
                                                                  {"apiVersion", "v1"},
                                                                  {"status", "Failure"},
                                                                  {"message", message},
                                                                  {"code", status}}),
                       kJsonText);
}

void limit_bodies(httplib::Server& server, size_t most_bytes) {
  server.set_payload_max_length(most_bytes);
  const httplib::Server::HandlerWithResponse explain = [most_bytes](const httplib::Request&,
                                                                    httplib::Response& response) {
    if (response.status != 413) return httplib::Server::HandlerResponse::Unhandled;
    reply_with_error(response, 413,
                     fmt::format("the body is over the limit of {} MiB", most_bytes >> 20));
    return httplib::Server::HandlerResponse::Handled;
  };
  server.set_error_handler(explain);
  // cpp-httplib would read a chunked body, or decompress an encoded one, past the limit.
  server.set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
    if (!request.has_header("Transfer-Encoding") && !request.has_header("Content-Encoding") &&
        (request.method == "GET" || request.method == "HEAD" ||
         request.has_header("Content-Length")))
      return httplib::Server::HandlerResponse::Unhandled;
    reply_with_error(response, 411, "a body must be plain, and state its length");
    return httplib::Server::HandlerResponse::Handled;
  });
}

Listener::Listener(std::unique_ptr<httplib::Server> server, const std::string& address)
    : server_(std::move(server)) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->set_tcp_nodelay(true);
  server_->set_keep_alive_timeout(1);
  // cpp-httplib's default options would silently let two processes share the port.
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
  // cpp-httplib's backlog is five connections, and a burst of submissions opens hundreds.
  listen(*listening, SOMAXCONN);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // The server ignores a call of `stop` until it is running.
  while (!server_->is_running()) std::this_thread::yield();
}

Listener::~Listener() { server_->stop(); }

}  // namespace muster::service
