#pragma once

#include <string>
#include <vector>

namespace muster::status {

// Aligns columns as kubectl does. All rows must have the same number of cells.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace muster::status
