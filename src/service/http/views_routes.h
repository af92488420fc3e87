#pragma once

#include <functional>
#include <optional>
#include <string>

#include "service/http/listener.h"
#include "service/views/view_query.h"

namespace httplib {
struct Request;
}

namespace muster::service {

// What shows people's work. Each is called on the server's threads, and may throw Declined or
// std::runtime_error. The last two may be missing.
struct ViewHandlers {
  std::function<std::string(const views::ViewQuery&, const views::MayRead&)> views;
  std::function<std::string()> metrics = {};
  std::function<std::optional<std::string>(const std::string& route)> yunikorn = {};
};

// What one caller may see.
struct Permissions {
  views::MayRead may_read = [](const std::string&) { return true; };
  std::function<bool()> may_scrape = [] { return true; };
};

// Throws Declined.
using Authenticator = std::function<Permissions(const httplib::Request&)>;

// For loopback. It turns away only the page of another site whose name has been pointed there.
Permissions authenticate_local(const httplib::Request& request);

// The dashboard, the JSON views, /metrics and YuniKorn's routes.
void add_views(httplib::Server& server, const ViewHandlers& handlers, Authenticator doorman);

// Those alone, on loopback.
Listener serve_locally(const std::string& address, const ViewHandlers& handlers);

}  // namespace muster::service
