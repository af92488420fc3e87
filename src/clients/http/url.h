#pragma once

#include <optional>
#include <string>

namespace muster::http {

struct Url {
  bool secure = false;
  std::string host;  // an IPv6 address keeps its brackets
  std::string port;
  std::string prefix;  // the path, without a final slash

  std::string authority() const { return host + ":" + port; }
  std::string text() const { return (secure ? "https://" : "http://") + authority() + prefix; }
  bool is_loopback() const;
};

// Parses an HTTP or HTTPS address, which is HTTPS if it names no scheme. Returns nothing if it is
// invalid or holds a user name.
std::optional<Url> parse_url(const std::string& text);

}  // namespace muster::http
