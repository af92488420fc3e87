#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/value.h"

// What the decision log says of one workload.
namespace muster::cli {

struct DecisionHistoryQuery {
  std::string ns;
  std::string name;
  std::string kind = {};  // empty for any
};

// Reads files, and "-" for standard input, a line at a time. Returns JSON. Throws
// std::runtime_error, also if they say nothing of it.
std::string read_decision_history(const std::vector<std::filesystem::path>& logs,
                                  const DecisionHistoryQuery& template_info);
std::string decision_history_text(const formats::Value& history);

}  // namespace muster::cli
