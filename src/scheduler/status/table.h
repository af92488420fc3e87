#pragma once

#include <string>
#include <vector>

namespace muster::status {

// Columns as kubectl prints them. The first row is the heading, and all rows are as long.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace muster::status
