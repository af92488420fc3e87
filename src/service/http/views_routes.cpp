#include "service/http/views_routes.h"

#include <semaphore>

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <httplib.h>

#include "clients/http/url.h"
#include "service/http/dashboard.h"

namespace muster::service {
namespace {

using views::HttpError;

// These limits add up to fewer than a listener's threads, so that probes are always answered.
constexpr ptrdiff_t kMostViewers = 8;
constexpr ptrdiff_t kMostMonitors = 6;
constexpr size_t kMaxManifestBytes = size_t{3} << 20;
// The discovery document, which the API server requires of every aggregated API. It has no resource
// that can be listed, so that no controller tries to watch one.
constexpr const char* kDiscovery =
    R"({"kind":"APIResourceList","apiVersion":"v1","groupVersion":"views.muster.dev/v1","resources":)"
    R"([{"name":"plans","singularName":"plan","namespaced":false,"kind":"Plan","verbs":["create"]}]})";

class Router {
 public:
  using Body = std::function<std::string(const httplib::Request&, const Permissions&)>;

  Router(Authenticator authenticator, ptrdiff_t most_at_once)
      : authenticator_(std::move(authenticator)),
        slots_(std::make_shared<std::counting_semaphore<>>(most_at_once)) {}

  httplib::Server::Handler serve(const char* type, Body body) const {
    return [*this, type, body = std::move(body)](const httplib::Request& request,
                                                 httplib::Response& response) {
      if (!slots_->try_acquire())
        return reply_with_error(response, 429, "too many requests; ask again");
      const absl::Cleanup leave = [&] { slots_->release(); };
      try {
        response.set_content(body(request, authenticator_(request)), type);
      } catch (const HttpError& http_error) {
        reply_with_error(response, http_error.status, http_error.what());
      } catch (const std::runtime_error& error) {
        reply_with_error(response, 503, error.what());
      }
    };
  }

  httplib::Server::Handler serve(const char* type, std::string_view text) const {
    return serve(type,
                 [text](const httplib::Request&, const Permissions&) { return std::string(text); });
  }

 private:
  Authenticator authenticator_;
  std::shared_ptr<std::counting_semaphore<>> slots_;
};

void set_bounds(httplib::Server& server) {
  limit_bodies(server, kMaxManifestBytes);
  // Keep-alive is off, because each open connection occupies a thread.
  server.set_keep_alive_max_count(1);
  server.set_default_headers({{"Content-Security-Policy",
                               "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}});
}

}  // namespace

Permissions authenticate_local(const httplib::Request& request) {
  // The Host check does not apply to /metrics, which a scraper may reach through a proxy.
  if (request.path == "/metrics") return {};
  const std::optional<http::Url> host = http::parse_url(request.get_header_value("Host"));
  if (!host || !host->is_loopback()) throw HttpError(403, "use the address 127.0.0.1 or localhost");
  return {};
}

void add_views(httplib::Server& server, const ViewHandlers& handlers, Authenticator authenticator) {
  set_bounds(server);
  const Router router(authenticator, kMostViewers);
  // Monitors have their own limit, because the API server marks the whole API unavailable if its
  // discovery request is rejected.
  const Router monitors(std::move(authenticator), kMostMonitors);
  server.Get("/", router.serve("text/html; charset=utf-8", dashboard_page()));
  server.Get("/app.js", router.serve("application/javascript; charset=utf-8", dashboard_script()));
  server.Get("/app.css", router.serve("text/css; charset=utf-8", dashboard_style()));

  const std::string root(views::kViewsRoot);
  const auto view = router.serve(
      kJsonText, [handlers](const httplib::Request& request, const Permissions& permissions) {
        return handlers.views(
            {request.matches[1], {request.params.begin(), request.params.end()}, request.body},
            permissions.may_read);
      });
  server.Get(root, monitors.serve(kJsonText, kDiscovery));
  server.Get(root + "/(.{1,512})", view);
  server.Post(root + "/(plans)", view);

  const auto metrics = [handlers](const httplib::Request&, const Permissions& permissions) {
    if (!permissions.may_scrape()) throw HttpError(403, "you may not get /metrics");
    return handlers.metrics();
  };
  if (handlers.metrics)
    server.Get("/metrics", monitors.serve("text/plain; version=0.0.4", metrics));
  const auto yunikorn = [handlers](const httplib::Request& request,
                                   const Permissions& permissions) {
    if (!permissions.may_read(""))
      throw HttpError(403, "you may not list the pods of every namespace");
    std::optional<std::string> body = handlers.yunikorn(request.matches[1]);
    if (!body) throw HttpError(404, "not found");
    return std::move(*body);
  };
  if (handlers.yunikorn) server.Get("/ws/v1/(.{1,1024})", router.serve(kJsonText, yunikorn));
}

Listener serve_locally(const std::string& address, const ViewHandlers& handlers) {
  if (!is_loopback(address))
    throw std::runtime_error(
        fmt::format("{} asks for no login, so it must be on loopback", address));
  auto server = std::make_unique<httplib::Server>();
  add_views(*server, handlers, authenticate_local);
  return {std::move(server), address};
}

}  // namespace muster::service
