#include "service/http/extender_server.h"

#include <httplib.h>

#include "clients/kube/http.h"
#include "formats/value.h"

namespace muster::service {

Listener serve_extender(const std::string& address,
                        std::function<std::string(bool, const std::string&)> answer) {
  constexpr size_t kMaxRequestBytes = size_t{64} << 20;
  auto server = std::make_unique<httplib::Server>();
  server->Post(
      "/scheduler/(filter|prioritize)",
      [answer = std::move(answer)](const httplib::Request& request, httplib::Response& response) {
        try {
          response.set_content(answer(request.matches[1] == "filter", request.body), kube::kJson);
        } catch (const std::runtime_error& error) {
          response.status = dynamic_cast<const formats::InputError*>(&error) ? 400 : 503;
          response.set_content(error.what(), "text/plain");
        }
      });
  limit_bodies(*server, kMaxRequestBytes);
  return {std::move(server), address};
}

}  // namespace muster::service
