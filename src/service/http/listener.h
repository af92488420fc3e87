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

// With a charset the library does not compress, which it would do slowly.
inline constexpr const char* kJsonText = "application/json; charset=utf-8";

// The host and the port, as a listener takes them. Throws std::runtime_error.
std::pair<std::string, int> split_address(const std::string& address);
bool is_loopback(const std::string& address);

// Answers 413 to a longer body, and 411 to one whose length is not known beforehand.
void limit_bodies(httplib::Server& server, size_t most_bytes);

// Answers with a Status, as the API server would.
void reply_with_error(httplib::Response& response, int status, std::string_view message);

// Runs a server, whose routes are set, for as long as it lives.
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
