#pragma once

#include <memory>
#include <string>

namespace muster::http {

class Credentials;

// Where an API server is, how to recognise it, and who we are to it. Copies share the credentials.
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
