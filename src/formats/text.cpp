#include "formats/text.h"

#include <algorithm>
#include <iterator>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace muster::formats {

std::string counted(int64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  const bool takes_es = noun.ends_with('s') || noun.ends_with('x') || noun.ends_with("ch");
  return fmt::format("{} {}{}", count, noun, takes_es ? "es" : "s");
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, '?');
  // Terminals also obey the C1 controls, which UTF-8 encodes as 0xC2 followed by 0x80 to 0x9F.
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] == '\xc2' && (text[at + 1] & 0xE0) == 0x80) text[at] = text[at + 1] = '?';
  }
  return text;
}

std::string format_table(const TextTable& rows) {
  constexpr size_t kGap = 2;
  std::vector<size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size() + kGap);
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      fmt::format_to(std::back_inserter(text), "{:{}}", printable(row[column]), widths[column]);
    }
    absl::StripTrailingAsciiWhitespace(&text);
    text += '\n';
  }
  return text;
}

}  // namespace muster::formats
