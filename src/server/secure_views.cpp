#include "server/secure_views.h"

#include <httplib.h>

namespace muster::server {

SecureViews::SecureViews(const std::string& address, net::ApiServer api_server,
                         WebhookServer& webhook, const Sights& sights)
    : gatekeeper_(std::move(api_server)), listener_(make_server(webhook, sights), address) {}

std::unique_ptr<httplib::Server> SecureViews::make_server(WebhookServer& webhook,
                                                          const Sights& sights) {
  std::unique_ptr<httplib::Server> server = webhook.make_tls_server(true);
  add_views(*server, sights, std::bind_front(&Gatekeeper::admit, &gatekeeper_));
  return server;
}

}  // namespace muster::server
