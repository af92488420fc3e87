#pragma once

#include <memory>
#include <string>

namespace muster::http {

class Credentials;

// An API server's address, the authority that signed its certificate, and the client's credentials.
// Copies share the credentials.
struct ApiServer {
  std::string url;                         // may end in a path prefix, but not in a slash
  std::string certificate_authority = {};  // PEM; when empty, the system's are trusted
  std::string tls_server_name = {};
  bool insecure_skip_tls_verify = false;
  std::string proxy_url = {};
  std::string default_namespace = "default";
  std::shared_ptr<Credentials> credentials = {};  // none for an anonymous client
};

}  // namespace muster::http
