#pragma once

#include <string>

#include "service/http/delegated_auth.h"
#include "service/http/webhook_server.h"

namespace muster::service {

// Serves the views over TLS, with the webhook's certificate, to callers that the API server
// authenticates.
class SecureViews {
 public:
  SecureViews(const std::string& address, http::ApiServer api_server, WebhookServer& webhook,
              const ViewHandlers& handlers);

 private:
  std::unique_ptr<httplib::Server> make_server(WebhookServer& webhook,
                                               const ViewHandlers& handlers);

  DelegatedAuth delegated_auth_;
  Listener listener_;
};

}  // namespace muster::service
