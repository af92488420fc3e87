#pragma once

#include "clients/http/api_server.h"
#include "model/settings.h"

namespace muster::clients {

// Throws std::runtime_error.
http::ApiServer server_at(const RemoteEndpoint& remote);

}  // namespace muster::clients
