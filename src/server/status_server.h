#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace httplib {
class Server;
}

namespace muster::server {

// Called on the server's threads.
struct Probes {
  std::function<bool()> healthy;
  std::function<bool()> ready;
  std::function<std::string()> metrics;
};

// Serves /healthz, /readyz and /metrics for as long as it lives.
class StatusServer {
 public:
  // Takes "host:port", "[ipv6]:port" or ":port". Throws std::runtime_error.
  StatusServer(const std::string& address, const Probes& probes);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;
  ~StatusServer();

 private:
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace muster::server
