#include "clients/kube/http.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "formats/value.h"

namespace muster::kube {
namespace {

constexpr size_t kLongestMessage = 500;

// The API server answers with a Status object; a proxy in front of it may send anything.
std::string message_in(const std::string& body) {
  try {
    formats::JsonParser parser;
    const std::string message = parser.parse(body)["message"].text();
    return message.empty() ? body : message;
  } catch (const formats::InputError&) {
    return body;
  }
}

std::string one_line(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return shortened(std::move(text), kLongestMessage);
}

}  // namespace

std::string shortened(std::string text, size_t most_bytes) {
  constexpr std::string_view kEllipsis = "...";
  if (text.size() <= most_bytes) return text;
  size_t end = most_bytes - kEllipsis.size();
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // not inside a UTF-8 character
  text.resize(end);
  return text.append(kEllipsis);
}

std::string describe(const Response& response) {
  if (response.status == 0) return response.error.empty() ? "no answer" : one_line(response.error);
  const std::string message = one_line(message_in(response.body));
  return fmt::format("HTTP {}{}{}", response.status, message.empty() ? "" : ": ", message);
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

}  // namespace muster::kube
