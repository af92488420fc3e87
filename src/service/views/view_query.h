#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

// What an HTTP server passes to the views API and gets back. docs/api.md describes the routes.
namespace muster::views {

inline constexpr std::string_view kViewsRoot = "/apis/views.muster.dev/v1";

struct ViewQuery {
  std::string route;  // relative to kViewsRoot, as in "explanations/train"
  std::map<std::string, std::string> parameters = {};
  std::string body = {};

  std::string operator[](const std::string& name) const {
    const auto entry = parameters.find(name);
    return entry == parameters.end() ? "" : entry->second;
  }
};

// Whether the caller may see the workloads of a namespace. An empty name means all namespaces.
using MayRead = std::function<bool(const std::string& ns)>;

// A request that cannot be answered, with the HTTP status to send.
class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

}  // namespace muster::views
