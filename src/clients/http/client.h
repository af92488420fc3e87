#pragma once

#include <stdexcept>
#include <string>

#include "clients/http/api_server.h"
#include "clients/http/curl_transport.h"
#include "clients/kube/http.h"

namespace muster::http {

// A request that failed. The message names the request and the cause.
class ApiError : public std::runtime_error {
 public:
  ApiError(const kube::Request& request, const kube::Response& response);
};

// A blocking client that sends one request at a time, for commands and tests. It belongs to one
// thread.
class Client {
 public:
  explicit Client(ApiServer server, int retries = 3);

  // Retries only what is safe to repeat: a request that the server throttled, and a read that got
  // no response or a server error.
  kube::Response call(const kube::Request& request);

  // Returns the body of a successful `call`, and throws ApiError for any other.
  std::string require(const kube::Request& request);

 private:
  CurlTransport transport_;
  int retries_;
};

}  // namespace muster::http
