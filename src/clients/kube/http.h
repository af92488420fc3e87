#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/time.h"

namespace muster::kube {

inline constexpr const char* kJson = "application/json";
inline constexpr const char* kMergePatch = "application/merge-patch+json";
inline constexpr const char* kJsonPatch = "application/json-patch+json";
// Custom resources do not support strategic merge patches.
inline constexpr const char* kStrategicMergePatch = "application/strategic-merge-patch+json";

struct Request {
  std::string method = "GET";
  std::string path = {};  // with its query, already escaped
  std::string body = {};
  std::string content_type = kJson;
  Duration timeout = std::chrono::seconds(30);  // for the whole exchange
};

struct Response {
  int status = 0;  // 0 when no whole response came, so a write's outcome is unknown
  std::string body = {};
  std::optional<Duration> retry_after = {};
  std::string error = {};  // why no response came

  bool ok() const { return status >= 200 && status < 300; }
};

// One line that says why a request failed: `HTTP 404: pods "a" not found`.
std::string describe(const Response& response);

// Cuts a text that is too long, and ends it with an ellipsis.
std::string shortened(std::string text, size_t most_bytes);

// Makes text safe as one segment of a path, or as a value in a query.
std::string escape(std::string_view text);

}  // namespace muster::kube
