#pragma once

#include <functional>
#include <string>

#include "server/listener.h"

namespace muster::server {

// Called on the server's threads.
struct Probes {
  std::function<bool()> healthy;
  std::function<bool()> ready;
  std::function<std::string()> metrics;
};

// Serves /healthz, /readyz and /metrics.
Listener serve_status(const std::string& address, const Probes& probes);

}  // namespace muster::server
