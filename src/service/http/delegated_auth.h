#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include <boost/json/object.hpp>

#include "clients/http/client.h"
#include "service/http/views_routes.h"

namespace muster::service {

// Has the API server authenticate and authorise callers, by TokenReview and SubjectAccessReview. It
// is safe to use from any thread.
class DelegatedAuth {
 public:
  explicit DelegatedAuth(http::ApiServer server) : client_(std::move(server), 0) {}

  // Accepts a bearer token, or the user that the API server's aggregation proxy names. The request
  // must have come over TLS, and the result must not outlive this object. Throws HttpError.
  Permissions authenticate(const httplib::Request& request);

 private:
  // Both return the fields of a SubjectAccessReview that name the caller.
  boost::json::object user_of_token(const std::string& token);
  boost::json::object user_from_proxy(const httplib::Request& request);
  bool allows(boost::json::object caller, std::string_view kind, boost::json::object attributes);
  // Returns the API server's response, which is cached for a short time.
  std::string ask(kube::Request request);

  std::mutex mutex_;
  http::Client client_;
  std::map<std::string, std::string> answers_;  // by the request's path and body
  std::chrono::steady_clock::time_point expires_at_;
};

}  // namespace muster::service
