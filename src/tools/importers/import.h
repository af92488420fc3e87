#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/resources.h"

// Other schedulers' files as Muster's. All functions throw InputError.
namespace muster::importers {

struct ImportResult {
  std::string yaml;
  std::vector<std::string> left_out = {};
};

// Tells the kind of file by its content. `total` is the cluster that percentages are of.
ImportResult import_file(const std::filesystem::path& file, const Amounts& total);

// "cpu=960, memory=10Ti"
Amounts parse_amounts(const std::string& text);

}  // namespace muster::importers
