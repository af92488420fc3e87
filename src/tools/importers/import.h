#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/resources.h"

// Converts other schedulers' files to Muster's. All functions throw InputError.
namespace muster::importers {

struct ImportResult {
  std::string yaml;
  std::vector<std::string> left_out = {};
};

// Detects the kind of file from its content. `total` is the cluster's size, which percentages refer
// to.
ImportResult import_file(const std::filesystem::path& file, const Amounts& total);

// Parses a list such as "cpu=960, memory=10Ti".
Amounts parse_amounts(const std::string& text);

}  // namespace muster::importers
