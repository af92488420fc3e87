#include "scheduler/status/words.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "model/node.h"

namespace muster::status {

std::string counted(int64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  const bool hisses = noun.ends_with('s') || noun.ends_with('x') || noun.ends_with("ch");
  return fmt::format("{} {}{}", count, noun, hisses ? "es" : "s");
}

std::string level_noun(std::string_view label) {
  if (label == kHostnameLabel) return "node";
  return std::string(label.substr(label.find('/') + 1));
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, '?');
  // Terminals also obey the C1 controls, which UTF-8 encodes as 0xC2 followed by 0x80 to 0x9F.
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] == '\xc2' && (text[at + 1] & 0xE0) == 0x80) text[at] = text[at + 1] = '?';
  }
  return text;
}

}  // namespace muster::status
