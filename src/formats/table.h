#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "formats/documents.h"

// Reads CSV as spreadsheets save it.
namespace muster::formats {

// One row of a table. Column names match whatever their letter case, spaces and punctuation.
class TableRow {
 public:
  using Columns = std::map<std::string, std::vector<size_t>>;

  TableRow(const Columns& columns, std::span<const std::string> cells, char separator,
           Origin origin)
      : columns_(columns), cells_(cells), separator_(separator), origin_(std::move(origin)) {}

  const Origin& origin() const { return origin_; }

  // Returns an empty text if the cell is empty or there is no such column.
  std::string text(std::string_view column) const;
  std::string required_text(std::string_view column) const;
  // The number must be between 0 and `most`.
  std::optional<double> number(std::string_view column, double most) const;
  double required_number(std::string_view column, double most) const;
  int64_t count(std::string_view column, int64_t most) const;

 private:
  const Columns& columns_;
  std::span<const std::string> cells_;
  char separator_;
  Origin origin_;
};

// The columns that identify one kind of table.
using Layout = std::vector<std::string_view>;

// The header is the first line that has all the columns of a layout. Visits each row below it that
// is not empty, with the index of that layout. Throws InputError with "file:line: cause".
void read_table(std::string_view text, const std::string& file, std::span<const Layout> layouts,
                absl::FunctionRef<void(size_t layout, const TableRow& row)> visit);

// Splits a text at any kind of line end. The text must be UTF-8, and a byte order mark is dropped.
std::vector<std::string_view> split_lines(std::string_view text, const std::string& file);

}  // namespace muster::formats
