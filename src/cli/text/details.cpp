// The output of `muster topology`, `muster explain` and `muster plan`.
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/text/views_text.h"
#include "formats/text.h"
#include "sim/report/rack_map.h"

namespace muster::cli {
namespace {

using formats::Value;

// Lines of "Label: text", in which further lines of one label are aligned under the first.
class LabelledLines {
 public:
  void add(const std::string& label, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
      if (!line.empty()) rows_.push_back({&line == lines.data() ? label + ':' : "", line});
    }
  }

  void add_changes(const Value& changes) {
    if (!changes.items().empty())
      add("Would start now", {fmt::format("{}", fmt::join(changes.texts(), ", or "))});
  }

  std::string str() const { return formats::format_table(rows_); }

 private:
  formats::TextTable rows_;
};

int64_t stated_count(const Value& value) {
  return std::clamp<int64_t>(value.integer().value_or(0), 0, INT32_MAX);
}

std::string title_of(const Value& workload) {
  return workload["name"].text().empty()
             ? "another team's workload"
             : workload["namespace"].text() + '/' + workload["name"].text();
}

std::string size_of(const Value& workload) {
  const std::string gpus = workload["gpus"] ? workload["gpus"].text() : "0";
  return fmt::format("{}, {} GPU{}, priority {}",
                     formats::counted(stated_count(workload["pods"]), "pod"), gpus,
                     gpus == "1" ? "" : "s", workload["priority"].text());
}

status::NodeSummary decode_node_summary(const Value& node) {
  const Amount gpus = stated_count(node["gpus"]);
  const Amount free_gpus = stated_count(node["freeGpus"]);
  // The list has only Muster's pods, so GPUs in use are the only sign of another scheduler's.
  const size_t other_pods = free_gpus < gpus ? 1 : 0;
  return {.name = node["name"].text(),
          .rack = fmt::format("{}", fmt::join(node["path"].texts(), "/")),
          .is_schedulable = node["health"].text() == "Ready",
          .gpus = gpus,
          .free_gpus = free_gpus,
          .pod_count = std::max(node["pods"].items().size(), other_pods)};
}

}  // namespace

std::string topology_text(const Value& list) {
  std::vector<status::NodeSummary> nodes;
  std::vector<std::string> workloads;  // in the order of their first nodes
  std::map<std::string, std::vector<std::string>> nodes_by_workload;
  for (const Value& node : list["items"].items()) {
    nodes.push_back(decode_node_summary(node));
    for (const Value& pod : node["pods"].items()) {
      if (pod["name"].text().empty()) continue;
      const auto [entry, added] = nodes_by_workload.try_emplace(title_of(pod));
      if (added) workloads.push_back(entry->first);
      entry->second.push_back(nodes.back().name);
    }
  }
  sim::RackMap map;
  std::string key;
  for (const std::string& workload : workloads) {
    const char letter = map.add_workload(nodes_by_workload.at(workload));
    if (letter != sim::RackMap::kMixed)
      key += fmt::format("{}  {}\n", letter, formats::printable(workload));
  }
  return map.draw(nodes, list["levels"].texts()) + (key.empty() ? "" : "\n") + key;
}

std::string explanation_text(const Value& explanation) {
  const Value workload = explanation["workload"];
  const std::string queue = workload["queue"].text();
  const int64_t position = stated_count(workload["position"]);
  LabelledLines lines;
  lines.add("Workload", {fmt::format("{} {} ({})", workload["kind"].text(), title_of(workload),
                                     size_of(workload))});
  lines.add("State", {workload["state"].text() +
                      (workload["started"] ? " since " + workload["started"].text() : "")});
  lines.add(
      "Queue",
      {position == 0 || queue.empty() ? queue : fmt::format("{}, position {}", queue, position)});
  lines.add("Why it waits", {workload["reason"].text()});
  lines.add("When", {workload["estimate"].text()});
  lines.add("Expected end", {workload["expectedEnd"].text()});
  std::vector<std::string> ahead;
  for (const Value& other : explanation["ahead"].items())
    ahead.push_back(fmt::format("{} ({})", title_of(other), size_of(other)));
  if (const int64_t more = position - 1 - std::ssize(ahead); more > 0)
    ahead.push_back(formats::counted(more, "other workload"));
  lines.add("Ahead of it", ahead);
  lines.add_changes(explanation["changes"]);
  lines.add("It", explanation["account"].texts());
  return lines.str();
}

std::string plan_text(const std::string& name, const Value& plan) {
  const std::string starts = plan["starts"].text();
  LabelledLines lines;
  lines.add("Workload", {name});
  lines.add("Starts", {starts == "Later" ? "Later; " + plan["estimate"].text() : starts});
  lines.add("Where", {plan["where"].text()});
  lines.add("Why not now", {plan["reason"].text()});
  std::vector<std::string> victims;
  for (const Value& victim : plan["evicts"].items()) victims.push_back(title_of(victim));
  lines.add("Evicts", victims);
  std::vector<std::string> scale_ups;
  for (const Value& scale_up : plan["buys"].items()) {
    scale_ups.push_back(fmt::format("{} of {}",
                                    formats::counted(stated_count(scale_up["nodes"]), "node"),
                                    scale_up["group"].text()));
  }
  lines.add("Buys", scale_ups);
  lines.add_changes(plan["changes"]);
  return lines.str();
}

}  // namespace muster::cli
