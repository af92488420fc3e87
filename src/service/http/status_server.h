#pragma once

#include <functional>
#include <string>

#include "service/http/views_routes.h"

namespace muster::service {

// The probes are called on the server's threads.
struct Probes {
  std::function<bool()> healthy;
  std::function<bool()> ready;
  std::function<std::string()> metrics;
};

// Serves /healthz and /readyz. On loopback it serves the views too. On any other address it adds
// only the metrics of `probes`, which name no user or workload.
Listener serve_status(const std::string& address, const Probes& probes,
                      const ViewHandlers& handlers);

}  // namespace muster::service
