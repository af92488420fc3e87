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

// The handlers of the routes that show users' work. Each is called on the server's threads, and may
// throw HttpError or std::runtime_error. `metrics` and `yunikorn` may be empty.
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

// Says what the sender of a request may see, or throws HttpError.
using Authenticator = std::function<Permissions(const httplib::Request&)>;

// The authenticator for loopback. It allows everything, but rejects a Host that is not loopback, as
// a guard against DNS rebinding.
Permissions authenticate_local(const httplib::Request& request);

// Adds the routes of the dashboard, the JSON views, /metrics and YuniKorn's REST API.
void add_views(httplib::Server& server, const ViewHandlers& handlers, Authenticator authenticator);

// Serves only the routes of `add_views`, on loopback.
Listener serve_locally(const std::string& address, const ViewHandlers& handlers);

}  // namespace muster::service
