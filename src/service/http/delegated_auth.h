#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include <boost/json/object.hpp>

#include "clients/http/client.h"
#include "service/http/views_routes.h"

namespace muster::service {

// Has the API server say who a caller is, and what they may see. Safe on any thread.
class DelegatedAuth {
 public:
  explicit DelegatedAuth(http::ApiServer server) : client_(std::move(server), 0) {}

  // A caller shows a token, or is vouched for by the API server that passes the request on. The
  // request must have come over TLS, and the pass lasts as long as this object. Throws Declined.
  Permissions authenticate(const httplib::Request& request);

 private:
  // These two return the fields of a SubjectAccessReview that name the caller.
  boost::json::object user_of_token(const std::string& token);
  boost::json::object user_from_proxy(const httplib::Request& request);
  bool allows(boost::json::object caller, std::string_view kind, boost::json::object attributes);
  // The API server's answer, which is remembered for a short while.
  std::string ask(kube::Request request);

  std::mutex mutex_;
  http::Client client_;
  std::map<std::string, std::string> answers_;  // by the request's path and body
  std::chrono::steady_clock::time_point expires_at_;
};

}  // namespace muster::service
