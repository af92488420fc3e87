#include "clients/http/url.h"

#include <memory>

#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <curl/curl.h>

namespace muster::http {
namespace {

std::string part_of(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) return {};
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text;
}

}  // namespace

bool Url::is_loopback() const {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host == "[::1]" || absl::EqualsIgnoreCase(host, "localhost");
}

std::optional<Url> parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_DEFAULT_SCHEME) != CURLUE_OK) {
    return std::nullopt;
  }
  const std::string scheme = part_of(parsed.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  if (!part_of(parsed.get(), CURLUPART_USER).empty()) return std::nullopt;

  Url url{.secure = scheme == "https",
          .host = part_of(parsed.get(), CURLUPART_HOST),
          .port = part_of(parsed.get(), CURLUPART_PORT),
          .prefix = part_of(parsed.get(), CURLUPART_PATH)};
  while (url.prefix.ends_with('/')) url.prefix.pop_back();
  return url;
}

}  // namespace muster::http
