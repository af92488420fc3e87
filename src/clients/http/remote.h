#pragma once

#include "clients/http/api_server.h"
#include "model/settings.h"

namespace muster::clients {

// Returns the server that a configured URL or kubeconfig names. Throws std::runtime_error.
http::ApiServer server_at(const RemoteEndpoint& remote);

}  // namespace muster::clients
