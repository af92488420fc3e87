#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

// What a server hands to the views, and gets back. docs/api.md describes the routes.
namespace muster::views {

inline constexpr std::string_view kViewsRoot = "/apis/views.muster.dev/v1";

struct ViewQuery {
  std::string route;  // below the root, as in "explanations/train"
  std::map<std::string, std::string> parameters = {};
  std::string body = {};

  std::string operator[](const std::string& name) const {
    const auto entry = parameters.find(name);
    return entry == parameters.end() ? "" : entry->second;
  }
};

// Whether the caller may see the work of a namespace; or, for an empty name, of all.
using MayRead = std::function<bool(const std::string& ns)>;

// Why there is no answer, with the HTTP status that says it.
class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

}  // namespace muster::views
