#include "server/yunikorn_server.h"

#include <fmt/format.h>
#include <httplib.h>

#include "kube/http.h"

namespace muster::server {

Listener serve_yunikorn(const std::string& address,
                        std::function<std::optional<std::string>(const std::string&)> answer) {
  auto server = std::make_unique<httplib::Server>();
  server->Get("/ws/v1/(.{1,1024})", [answer = std::move(answer)](const httplib::Request& request,
                                                                 httplib::Response& response) {
    const auto fail = [&](int status, std::string_view message) {
      response.status = status;
      response.set_content(fmt::format(R"({{"status_code":{},"message":"{}"}})", status, message),
                           kube::kJson);
    };
    try {
      const std::optional<std::string> body = answer(request.matches[1]);
      body ? response.set_content(*body, kube::kJson) : fail(404, "not found");
    } catch (const std::runtime_error&) {
      fail(503, "the scheduler is busy");
    }
  });
  server->set_payload_max_length(0);
  server->set_keep_alive_max_count(1);
  return {std::move(server), address};
}

}  // namespace muster::server
