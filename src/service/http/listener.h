#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace httplib {
class Server;
struct Response;
}  // namespace httplib

namespace muster::service {

// The charset keeps cpp-httplib from compressing the response, which it does slowly.
inline constexpr const char* kJsonText = "application/json; charset=utf-8";

// Splits an address into the host and port to listen on. Throws std::runtime_error.
std::pair<std::string, int> split_address(const std::string& address);
bool is_loopback(const std::string& address);

// Makes the server answer 413 to a longer body, and 411 to a body without a Content-Length.
void limit_bodies(httplib::Server& server, size_t most_bytes);

// Replies with a Status object, as the API server would.
void reply_with_error(httplib::Response& response, int status, std::string_view message);

// Runs an HTTP server on a thread until the listener is destroyed. Set the server's routes first.
class Listener {
 public:
  // Takes "host:port", "[ipv6]:port" or ":port". Throws std::runtime_error.
  Listener(std::unique_ptr<httplib::Server> server, const std::string& address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

 private:
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace muster::service
