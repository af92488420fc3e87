#include "formats/table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <csv.h>
#include <fmt/format.h>
#include <simdjson.h>

namespace muster::formats {
namespace {

using RowCells = std::vector<std::string>;

constexpr size_t kMostLinesAboveHeader = 100;

// Splits CSV into cells. It takes one line at a time, so that an error has a line number.
class Splitter {
 public:
  explicit Splitter(char separator) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, separator);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // Returns false if a quote is out of place.
  bool feed(std::string_view line) {
    is_within_row_ =
        !absl::StripAsciiWhitespace({line.data(), line.size()}).empty() || is_within_row_;
    return parse(line) && parse("\n");
  }
  bool is_within_row() const { return is_within_row_; }
  RowCells take_row() { return std::exchange(cells_, {}); }

 private:
  bool parse(std::string_view bytes) {
    const auto on_cell = [](void* cell, size_t size, void* self) {
      const absl::string_view text(static_cast<const char*>(cell), size);
      static_cast<Splitter*>(self)->cells_.emplace_back(absl::StripAsciiWhitespace(text));
    };
    const auto on_row = [](int /*end*/, void* self) {
      static_cast<Splitter*>(self)->is_within_row_ = false;
    };
    return csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_row, this) == bytes.size();
  }

  csv_parser parser_{};
  RowCells cells_;
  bool is_within_row_ = false;
};

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    if (absl::ascii_isalnum(letter)) plain += absl::ascii_tolower(letter);
  }
  return plain;
}

struct Header {
  size_t line = 0;  // from 0
  char separator = ',';
  RowCells cells = {};
  TableRow::Columns columns = {};
  size_t layout = 0;
  Layout missing = {};
  size_t found = 0;
};

Header read_as_header(std::string_view line, char separator, std::span<const Layout> layouts) {
  Splitter splitter(separator);
  Header header{.separator = separator,
                .cells = splitter.feed(line) ? splitter.take_row() : RowCells()};
  for (size_t index = 0; index < header.cells.size(); ++index) {
    header.columns[plain_name(header.cells[index])].push_back(index);
  }
  for (size_t index = 0; index < layouts.size(); ++index) {
    Layout missing = layouts[index];
    const size_t found = std::erase_if(
        missing, [&](std::string_view name) { return header.columns.contains(plain_name(name)); });
    if (found <= header.found && !missing.empty()) continue;
    header.layout = index;
    header.found = found;
    header.missing = std::move(missing);
    if (header.missing.empty()) break;
  }
  return header;
}

Header find_header(std::span<const std::string_view> lines, const std::string& file,
                   std::span<const Layout> layouts) {
  Header nearest;
  for (size_t line = 0; line < std::min(lines.size(), kMostLinesAboveHeader); ++line) {
    for (const char separator : {',', ';', '\t', '|'}) {
      Header header = read_as_header(lines[line], separator, layouts);
      header.line = line;
      if (header.found > 0 && header.missing.empty()) return header;
      if (header.found > nearest.found) nearest = std::move(header);
    }
  }
  if (nearest.found > 1) {
    Origin{file, static_cast<int>(nearest.line + 1)}.reject(
        fmt::format("the header lacks {}", fmt::join(nearest.missing, " and ")));
  }
  std::vector<std::string> known;
  for (const Layout& layout : layouts) known.push_back(fmt::format("{}", fmt::join(layout, ",")));
  Origin{file}.reject(fmt::format("none of its first {} lines is a header such as {}",
                                  kMostLinesAboveHeader, fmt::join(known, " or ")));
}

bool is_grouped_by(const std::string& whole, char mark) {
  const RowCells groups = absl::StrSplit(whole, mark);
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](const auto& group) { return group.size() == 3; });
}

// Rewrites a number with a decimal point and no grouping. Returns nothing if a lone mark could be
// either, as in 1.500; only a comma-separated file is sure to use decimal points.
std::optional<std::string> plain_number(std::string text, char separator) {
  absl::StrReplaceAll({{" ", ""}, {"\u00a0", ""}, {"\u202f", ""}, {"'", ""}, {"\u2019", ""}},
                      &text);
  const size_t last = text.find_last_of(".,");
  if (last == std::string::npos) return text;
  const char mark = text[last];
  const char other = mark == '.' ? ',' : '.';
  if (is_grouped_by(text, mark) && text.find(other) == std::string::npos) {
    const bool is_lone = text.find(mark) == last;
    if (is_lone && separator != ',') return std::nullopt;
    if (!is_lone || mark == ',') std::erase(text, mark);
    return text;
  }
  if (is_grouped_by(text.substr(0, last), other)) std::erase(text, other);
  std::ranges::replace(text, ',', '.');
  return text;
}

}  // namespace

std::string TableRow::text(std::string_view column) const {
  const auto entry = columns_.find(plain_name(column));
  if (entry == columns_.end()) return {};
  if (entry->second.size() > 1) origin_.reject(fmt::format("the header has {} twice", column));
  return entry->second[0] < cells_.size() ? cells_[entry->second[0]] : "";
}

std::string TableRow::required_text(std::string_view column) const {
  std::string cell = text(column);
  if (cell.empty()) origin_.reject(fmt::format("{} is empty", column));
  return cell;
}

std::optional<double> TableRow::number(std::string_view column, double most) const {
  return text(column).empty() ? std::nullopt : std::optional(required_number(column, most));
}

double TableRow::required_number(std::string_view column, double most) const {
  const std::string cell = required_text(column);
  const std::optional<std::string> plain = plain_number(cell, separator_);
  if (!plain) {
    origin_.reject(fmt::format(
        "{}: \"{}\" may be thousands or a fraction; save it with no thousands separator and with "
        "other than three decimals",
        column, cell));
  }
  double number = 0;
  if (!absl::SimpleAtod(*plain, &number) || std::isnan(number) || number < 0 || number > most) {
    origin_.reject(fmt::format("{}: \"{}\" is not a number from 0 to {:.0f}", column, cell, most));
  }
  return number;
}

int64_t TableRow::count(std::string_view column, int64_t most) const {
  const double number = required_number(column, static_cast<double>(most));
  if (number != std::floor(number)) {
    origin_.reject(fmt::format("{}: \"{}\" is not a whole number", column, text(column)));
  }
  return static_cast<int64_t>(number);
}

void read_table(std::string_view text, const std::string& file, std::span<const Layout> layouts,
                absl::FunctionRef<void(size_t layout, const TableRow& row)> visit) {
  const std::vector<std::string_view> lines = split_lines(text, file);
  const Header header = find_header(lines, file, layouts);
  Splitter splitter(header.separator);
  Origin origin{file};
  for (size_t line = header.line + 1; line < lines.size(); ++line) {
    if (!splitter.is_within_row()) origin.line = static_cast<int>(line + 1);
    if (!splitter.feed(lines[line])) origin.reject("a quote is out of place");
    if (splitter.is_within_row()) continue;
    RowCells cells = splitter.take_row();
    if (cells == header.cells) continue;  // where two files were joined
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.size() > header.cells.size()) {
      origin.reject(
          fmt::format("has {} cells, and the header has {}", cells.size(), header.cells.size()));
    }
    if (!cells.empty())
      visit(header.layout, TableRow(header.columns, cells, header.separator, origin));
  }
  if (splitter.is_within_row()) origin.reject("a quote is never closed");
}

std::vector<std::string_view> split_lines(std::string_view text, const std::string& file) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (!simdjson::validate_utf8(text) || text.find('\0') != std::string_view::npos) {
    Origin{file}.reject("is not UTF-8 text; save it as CSV UTF-8");
  }
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

}  // namespace muster::formats
