#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Plain text for people.
namespace muster::formats {

// A count with its noun: "1 pod", "3 pods".
std::string counted(int64_t count, std::string_view noun);

// Replaces control characters, so that an object's name cannot send escape codes to a terminal.
std::string printable(std::string text);

// Rows of cells. There is at least one row, and all rows have the same number of cells.
using TextTable = std::vector<std::vector<std::string>>;

// Aligns the columns as kubectl does, and makes each cell printable.
std::string format_table(const TextTable& rows);

}  // namespace muster::formats
