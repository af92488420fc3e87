#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/listener.h"

namespace muster::server {

// Serves /ws/v1. `answer` takes the rest of the route, and may throw std::runtime_error.
Listener serve_yunikorn(const std::string& address,
                        std::function<std::optional<std::string>(const std::string&)> answer);

}  // namespace muster::server
