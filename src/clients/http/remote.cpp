#include "clients/http/remote.h"

#include <stdexcept>

#include <fmt/format.h>

#include "clients/http/kubeconfig.h"
#include "clients/http/url.h"

namespace muster::clients {

http::ApiServer server_at(const RemoteEndpoint& remote) {
  if (!remote.kubeconfig.empty()) return http::find_api_server({.kubeconfig = remote.kubeconfig});
  const std::optional<http::Url> url = http::parse_url(remote.url);
  if (!url)
    throw std::runtime_error(
        fmt::format("\"{}\" is not an address such as http://prometheus:9090", remote.url));
  return {url->text()};
}

}  // namespace muster::clients
