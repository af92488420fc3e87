#pragma once

#include <memory>
#include <string>
#include <thread>
#include <utility>

namespace httplib {
class Server;
}

namespace muster::server {

// The host and the port, as a listener takes them. Throws std::runtime_error.
std::pair<std::string, int> split_address(const std::string& address);
bool is_loopback(const std::string& address);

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

}  // namespace muster::server
