#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/value.h"

// One workload's history, as read from the decision log.
namespace muster::cli {

struct DecisionHistoryQuery {
  std::string ns;
  std::string name;
  std::string kind = {};  // empty for any kind
};

// Streams the files, where "-" is standard input, and returns the history as JSON. Throws
// std::runtime_error, also if the logs do not mention the workload.
std::string read_decision_history(const std::vector<std::filesystem::path>& logs,
                                  const DecisionHistoryQuery& subject);
std::string decision_history_text(const formats::Value& history);

}  // namespace muster::cli
