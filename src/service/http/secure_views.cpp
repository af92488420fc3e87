#include "service/http/secure_views.h"

#include <httplib.h>

namespace muster::service {

SecureViews::SecureViews(const std::string& address, http::ApiServer api_server,
                         WebhookServer& webhook, const ViewHandlers& handlers)
    : delegated_auth_(std::move(api_server)), listener_(make_server(webhook, handlers), address) {}

std::unique_ptr<httplib::Server> SecureViews::make_server(WebhookServer& webhook,
                                                          const ViewHandlers& handlers) {
  std::unique_ptr<httplib::Server> server = webhook.make_tls_server(true);
  add_views(*server, handlers, std::bind_front(&DelegatedAuth::authenticate, &delegated_auth_));
  return server;
}

}  // namespace muster::service
