#pragma once

#include <string>

#include "server/gatekeeper.h"
#include "server/webhook_server.h"

namespace muster::server {

// Serves the sights over TLS, with the webhook's certificate, to callers that Kubernetes knows.
class SecureViews {
 public:
  SecureViews(const std::string& address, net::ApiServer api_server, WebhookServer& webhook,
              const ViewHandlers& handlers);

 private:
  std::unique_ptr<httplib::Server> make_server(WebhookServer& webhook, const ViewHandlers& handlers);

  DelegatedAuth delegated_auth_;
  Listener listener_;
};

}  // namespace muster::server
