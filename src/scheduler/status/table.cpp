#include "scheduler/status/table.h"

#include <algorithm>
#include <iterator>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "scheduler/status/words.h"

namespace muster::status {

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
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

}  // namespace muster::status
