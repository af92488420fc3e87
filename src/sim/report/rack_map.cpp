#include "sim/report/rack_map.h"

#include <string_view>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/status/placement.h"

namespace muster::sim {
namespace {

constexpr size_t kNodesPerMapLine = 32;
constexpr std::string_view kMapLegend =
    "A: one workload, no GPU left   a: one workload, GPUs left   #: other or mixed work\n"
    ".: idle   !: idle, but cordoned, tainted or not ready\n";

}  // namespace

char RackMap::add_workload(std::span<const std::string> nodes) {
  const char letter = next_letter_ <= 'Z' ? next_letter_++ : kMixed;
  for (const std::string& node : nodes) {
    char& mark = marks_.try_emplace(node, letter).first->second;
    if (mark != letter) mark = kMixed;
  }
  return letter;
}

char RackMap::mark_of(const status::NodeSummary& node) const {
  if (node.pod_count == 0) return node.is_schedulable ? '.' : '!';
  const auto mark = marks_.find(node.name);
  if (mark == marks_.end()) return kMixed;
  return node.free_gpus > 0 ? absl::ascii_tolower(mark->second) : mark->second;
}

std::string RackMap::draw(std::span<const status::NodeSummary> nodes,
                          std::span<const std::string> levels) const {
  if (nodes.empty()) return "The cluster has no nodes.\n";
  formats::TextTable rows = {
      {absl::AsciiStrToUpper(status::rack_noun(levels)), "FREE GPUS", "NODES"}};
  while (!nodes.empty()) {
    const std::string& rack = nodes[0].rack;
    const size_t first_row = rows.size();
    Amount gpus = 0;
    Amount free_gpus = 0;
    size_t count = 0;
    for (; count < nodes.size() && nodes[count].rack == rack; ++count) {
      if (count % kNodesPerMapLine == 0) rows.emplace_back(3);
      rows.back()[2] += {mark_of(nodes[count]), ' '};
      gpus += nodes[count].gpus;
      free_gpus += nodes[count].free_gpus;
    }
    rows[first_row][0] = rack.empty() ? "all" : rack;
    rows[first_row][1] = fmt::format("{} of {}", free_gpus, gpus);
    nodes = nodes.subspan(count);
  }
  return fmt::format("{}\n{}", formats::format_table(rows), kMapLegend);
}

}  // namespace muster::sim
