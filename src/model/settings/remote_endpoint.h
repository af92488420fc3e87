#pragma once

#include <string>

namespace muster {

// An HTTP server, given by its URL or by a kubeconfig, which can add certificates or a token.
struct RemoteEndpoint {
  std::string url = {};
  std::string kubeconfig = {};

  bool is_set() const { return !url.empty() || !kubeconfig.empty(); }
};

}  // namespace muster
