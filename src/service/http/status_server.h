#pragma once

#include <functional>
#include <string>

#include "service/http/views_routes.h"

namespace muster::service {

// Called on the server's threads.
struct Probes {
  std::function<bool()> healthy;
  std::function<bool()> ready;
  std::function<std::string()> metrics;
};

// Serves /healthz and /readyz. On loopback it serves the sights too, and elsewhere only those
// metrics, which name nobody.
Listener serve_status(const std::string& address, const Probes& probes,
                      const ViewHandlers& handlers);

}  // namespace muster::service
