#include "cli/descriptions.h"

#include <cmath>
#include <map>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace muster::cli {
namespace {

template <typename Number>
struct DescriptionField {
  Number* value;
  Number least;
  Number most;
};

template <typename Number>
void parse(const std::string& description,
           const std::map<std::string, DescriptionField<Number>>& fields) {
  const std::string text = absl::StrReplaceAll(absl::AsciiStrToLower(description), {{" = ", "="}});
  for (const absl::string_view item :
       absl::StrSplit(text, absl::ByAnyChar(",; "), absl::SkipEmpty())) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const auto field = fields.find(entry.first);
    if (field == fields.end()) {
      std::vector<std::string> names;
      names.reserve(fields.size());
      for (const auto& [name, unused] : fields) names.push_back(name);
      throw std::invalid_argument(
          fmt::format("\"{}\" is none of {}", entry.first, fmt::join(names, ", ")));
    }
    const auto& [value, least, most] = field->second;
    double number = 0;
    const bool in_range =
        absl::SimpleAtod(entry.second, &number) && number >= least && number <= most;
    if (!in_range || static_cast<Number>(number) != number) {
      throw std::invalid_argument(fmt::format("{} must be a {}number from {} to {}", entry.first,
                                              std::is_integral_v<Number> ? "whole " : "", least,
                                              most));
    }
    *value = static_cast<Number>(number);
  }
}

}  // namespace

dialects::GpuCluster parse_cluster(const std::string& description) {
  constexpr int kMost = dialects::GpuCluster::kMaxNodes;
  dialects::GpuCluster cluster{.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 1};
  parse<int>(description, {{"blocks", {&cluster.blocks, 1, kMost}},
                           {"racks", {&cluster.racks_per_block, 1, kMost}},
                           {"nodes", {&cluster.nodes_per_rack, 1, kMost}},
                           {"gpus", {&cluster.gpus_per_node, 0, 1024}},
                           {"cpus", {&cluster.cpus_per_node, 1, 100'000}}});
  if (int64_t{cluster.blocks} * cluster.racks_per_block * cluster.nodes_per_rack > kMost) {
    throw std::invalid_argument(fmt::format("that is over the limit of {} nodes", kMost));
  }
  return cluster;
}

sim::NetworkModel parse_network_model(const std::string& description) {
  sim::NetworkModel model;
  parse<double>(description, {{"communication", {&model.communication, 0, 1}},
                              {"oversubscription", {&model.oversubscription, 1, 100}}});
  return model;
}

}  // namespace muster::cli
