#pragma once

#include "model/settings.h"
#include "net/api_server.h"

namespace muster::sources {

// Throws std::runtime_error.
net::ApiServer server_at(const RemoteEndpoint& remote);

}  // namespace muster::sources
