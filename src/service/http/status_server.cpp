#include "service/http/status_server.h"

#include <httplib.h>

namespace muster::service {
namespace {

httplib::Server::Handler answer(std::function<bool()> probe, std::string failure) {
  return [probe = std::move(probe), failure = std::move(failure)](const httplib::Request&,
                                                                  httplib::Response& response) {
    const bool good = probe();
    response.status = good ? 200 : 503;
    response.set_content(good ? "ok\n" : failure, "text/plain");
  };
}

}  // namespace

Listener serve_status(const std::string& address, const Probes& probes,
                      const ViewHandlers& handlers) {
  auto server = std::make_unique<httplib::Server>();
  server->Get("/healthz", answer(probes.healthy, "the scheduling loop is stuck\n"));
  server->Get("/readyz", answer(probes.ready, "the first lists are not in yet\n"));
  if (is_loopback(address)) {
    add_views(*server, handlers, authenticate_local);
    return {std::move(server), address};
  }
  server->Get("/metrics",
              [metrics = probes.metrics](const httplib::Request&, httplib::Response& response) {
                response.set_content(metrics(), "text/plain; version=0.0.4");
              });
  limit_bodies(*server, 0);
  // Keep-alive is off, because each open connection occupies a thread.
  server->set_keep_alive_max_count(1);
  return {std::move(server), address};
}

}  // namespace muster::service
