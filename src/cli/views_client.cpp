#include "cli/views_client.h"

#include <thread>
#include <utility>

#include <fmt/format.h>

#include "clients/http/url.h"
#include "formats/value.h"

namespace muster::cli {
namespace {

// With a leader and a standby behind one address, each attempt reaches the leader half of the time.
constexpr int kMostTries = 15;

kube::Request request_for(const views::ViewQuery& query) {
  const size_t slash = query.route.find('/');
  std::string path =
      fmt::format("{}/{}", views::kViewsRoot, kube::escape(query.route.substr(0, slash)));
  if (slash != std::string::npos) path += '/' + kube::escape(query.route.substr(slash + 1));
  char separator = '?';
  for (const auto& [name, value] : query.parameters) {
    if (value.empty()) continue;
    path += fmt::format("{}{}={}", std::exchange(separator, '&'), kube::escape(name),
                        kube::escape(value));
  }
  return {query.body.empty() ? "GET" : "POST", path, query.body};
}

// Muster and the API server report errors as a Status object. A response without one, or with the
// API server's `details`, means that the request never reached the views API.
std::string failure_message(const kube::Response& response, const std::string& url) {
  if (response.status == 0) return fmt::format("{} cannot be reached: {}", url, response.error);
  if (response.body.starts_with('{')) {
    formats::JsonParser parser;
    const formats::Value status = parser.parse(response.body);
    if (!status["details"] || response.status == 403) return status["message"].text();
  }
  return fmt::format(
      "{}; Muster's views are {}: it must run with --views-listen. Try muster doctor",
      kube::describe(response), response.status == 404 ? "not registered here" : "not answering");
}

}  // namespace

http::ApiServer find_views(const ViewsAddress& address) {
  if (address.url.empty()) return http::find_api_server(address.cluster);
  const bool has_scheme = address.url.find("://") != std::string::npos;
  const std::optional<http::Url> url = http::parse_url((has_scheme ? "" : "http://") + address.url);
  if (!url) throw formats::InputError("--url: expected an address such as http://127.0.0.1:8080");
  return {.url = url->text()};
}

std::string ask_views(const http::ApiServer& server, const views::ViewQuery& query) {
  http::Client client(server, 0);
  for (int tries = 1;; ++tries) {
    kube::Response response = client.call(request_for(query));
    if (response.ok()) return std::move(response.body);
    if ((response.status != 503 && response.status != 429) || tries == kMostTries)
      throw views::HttpError(response.status == 0 ? 502 : response.status,
                             failure_message(response, server.url));
    std::this_thread::sleep_for(Duration(20 * tries));
  }
}

}  // namespace muster::cli
