#pragma once

#include <memory>
#include <mutex>
#include <string>

#include <httplib.h>

#include "clients/http/api_server.h"
#include "clients/http/authority.h"
#include "model/settings.h"
#include "service/http/listener.h"
#include "tools/sandbox/port.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {

// A server of HTTP/1.1 on loopback, for answers that a real one does not give on demand.
class StandInServer {
 public:
  enum class Security { None, Tls };

  explicit StandInServer(Security security = Security::None)
      : listener_(routed(security == Security::Tls ? secure_server()
                                                   : std::make_unique<httplib::Server>()),
                  port_.address()) {}

  // The handler is called for one request at a time.
  void answer_with(httplib::Server::Handler handler) {
    const std::scoped_lock lock(mutex_);
    handler_ = std::move(handler);
  }

  http::ApiServer as_api_server() const { return {"http://" + port_.address()}; }
  // This needs TLS, over which a gRPC channel falls back to HTTP/1.1.
  GrpcProviderSettings as_provider() const {
    return {.address = port_.address(),
            .authority = folder_.path() / "authority",
            .timeout = std::chrono::minutes(1)};
  }

 private:
  std::unique_ptr<httplib::Server> secure_server() const {
    const http::Authority authority;
    const http::ClientIdentity identity = authority.issue("stand-in", "stand-ins");
    folder_.write("authority", authority.certificate());
    return std::make_unique<httplib::SSLServer>(
        folder_.write("certificate", identity.certificate).c_str(),
        folder_.write("key", identity.key).c_str());
  }

  std::unique_ptr<httplib::Server> routed(std::unique_ptr<httplib::Server> routes) {
    const auto answer = [this](const httplib::Request& request, httplib::Response& response) {
      const std::scoped_lock lock(mutex_);
      handler_(request, response);
    };
    routes->Get(".*", answer).Post(".*", answer).set_keep_alive_max_count(1000);
    return routes;
  }

  sandbox::TemporaryFolder folder_;
  sandbox::Port port_;
  std::mutex mutex_;
  httplib::Server::Handler handler_;
  service::Listener listener_;
};

}  // namespace muster::test
