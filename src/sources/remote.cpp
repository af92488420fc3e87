#include "sources/remote.h"

#include <stdexcept>

#include <fmt/format.h>

#include "net/kubeconfig.h"
#include "net/url.h"

namespace muster::sources {

net::ApiServer server_at(const RemoteEndpoint& remote) {
  if (!remote.kubeconfig.empty()) return net::find_api_server({.kubeconfig = remote.kubeconfig});
  const std::optional<net::Url> url = net::parse_url(remote.url);
  if (!url)
    throw std::runtime_error(
        fmt::format("\"{}\" is not an address such as http://prometheus:9090", remote.url));
  return {url->text()};
}

}  // namespace muster::sources
