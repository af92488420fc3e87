// The output of `muster topology`, `muster explain` and `muster plan`.
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "scheduler/status/report.h"
#include "scheduler/status/table.h"
#include "scheduler/status/words.h"
#include "service/views/text.h"

namespace muster::views {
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

  std::string text() const { return status::format_table(rows_); }

 private:
  std::vector<std::vector<std::string>> rows_;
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
                     status::counted(stated_count(workload["pods"]), "pod"), gpus,
                     gpus == "1" ? "" : "s", workload["priority"].text());
}

}  // namespace

std::string topology_text(const Value& list) {
  const std::vector<std::string> levels = list["levels"].texts();
  status::Report report{.rack_noun =
                            levels.empty() ? "cluster" : status::level_noun(levels.back())};
  std::map<std::string, size_t> rows;
  for (const Value& node : list["items"].items()) {
    const std::vector<Value> pods = node["pods"].items();
    const Amount gpus = stated_count(node["gpus"]);
    const Amount free_gpus = stated_count(node["freeGpus"]);
    report.nodes.push_back({node["name"].text(),
                            fmt::format("{}", fmt::join(node["path"].texts(), "/")),
                            node["health"].text() == "Ready", gpus, free_gpus,
                            std::max<size_t>(pods.size(), free_gpus < gpus ? 1 : 0)});
    for (const Value& pod : pods) {
      if (pod["name"].text().empty()) continue;
      const auto [row, added] = rows.try_emplace(title_of(pod), report.workloads.size());
      if (added) report.workloads.push_back({pod["namespace"].text(), pod["name"].text()});
      report.workloads[row->second].pods.push_back({.node = node["name"].text()});
    }
  }
  return status::to_map(report);
}

std::string explanation_text(const Value& explanation) {
  const Value workload = explanation["workload"];
  const std::string queue = workload["queue"].text();
  const int64_t position = stated_count(workload["position"]);
  LabelledLines labelled_lines;
  labelled_lines.add("Workload", {fmt::format("{} {} ({})", workload["kind"].text(),
                                              title_of(workload), size_of(workload))});
  labelled_lines.add("State",
                     {workload["state"].text() +
                      (workload["started"] ? " since " + workload["started"].text() : "")});
  labelled_lines.add(
      "Queue",
      {position == 0 || queue.empty() ? queue : fmt::format("{}, position {}", queue, position)});
  labelled_lines.add("Why it waits", {workload["reason"].text()});
  labelled_lines.add("When", {workload["estimate"].text()});
  labelled_lines.add("Expected end", {workload["expectedEnd"].text()});
  std::vector<std::string> ahead;
  for (const Value& other : explanation["ahead"].items())
    ahead.push_back(fmt::format("{} ({})", title_of(other), size_of(other)));
  if (const int64_t more = position - 1 - std::ssize(ahead); more > 0)
    ahead.push_back(status::counted(more, "other workload"));
  labelled_lines.add("Ahead of it", ahead);
  labelled_lines.add_changes(explanation["changes"]);
  labelled_lines.add("It", explanation["account"].texts());
  return labelled_lines.text();
}

std::string plan_text(const std::string& name, const Value& plan) {
  const std::string starts = plan["starts"].text();
  LabelledLines labelled_lines;
  labelled_lines.add("Workload", {name});
  labelled_lines.add("Starts", {starts == "Later" ? "Later; " + plan["estimate"].text() : starts});
  labelled_lines.add("Where", {plan["where"].text()});
  labelled_lines.add("Why not now", {plan["reason"].text()});
  std::vector<std::string> lines;
  for (const Value& victim : plan["evicts"].items()) lines.push_back(title_of(victim));
  labelled_lines.add("Evicts", std::exchange(lines, {}));
  for (const Value& purchase : plan["buys"].items()) {
    lines.push_back(fmt::format("{} of {}",
                                status::counted(stated_count(purchase["nodes"]), "node"),
                                purchase["group"].text()));
  }
  labelled_lines.add("Buys", lines);
  labelled_lines.add_changes(plan["changes"]);
  return labelled_lines.text();
}

}  // namespace muster::views
