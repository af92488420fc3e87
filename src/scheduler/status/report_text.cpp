#include <algorithm>
#include <map>
#include <span>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "scheduler/status/report.h"
#include "scheduler/status/statistics.h"
#include "scheduler/status/table.h"
#include "scheduler/status/words.h"

namespace muster::status {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kNodesPerRow = 32;
constexpr char kMixed = '#';
constexpr std::string_view kLegend =
    "A: one workload, no GPU left   a: one workload, GPUs left   #: other or mixed work\n"
    ".: idle   !: idle, but cordoned, tainted or not ready\n";

// The letter of each workload that has pods on nodes, while the alphabet lasts.
struct RackMapMarks {
  std::vector<char> by_workload;
  std::map<std::string, char> by_node;
};

RackMapMarks mark_workloads(const Report& report) {
  RackMapMarks marks;
  char next = 'A';
  for (const Report::Workload& workload : report.workloads) {
    char mark = ' ';
    if (!workload.finished && !workload.pods.empty()) {
      mark = next <= 'Z' ? next++ : kMixed;
      for (const Report::Pod& pod : workload.pods) {
        const auto [entry, added] = marks.by_node.try_emplace(pod.node, mark);
        if (entry->second != mark) entry->second = kMixed;
      }
    }
    marks.by_workload.push_back(mark);
  }
  return marks;
}

std::string time_or_dash(std::optional<Duration> time) {
  return time ? format_duration(*time) : "-";
}

std::string name_in_table(const Report::Workload& workload) {
  return (workload.ns == "default" ? "" : workload.ns + '/') + workload.name;
}

std::string workload_table(const Report& report, const RackMapMarks& marks) {
  Rows rows = {{"", "WORKLOAD", "KIND", "STATE", "PODS", "SUBMITTED", "STARTED", "FINISHED",
                "WHERE, OR WHY NOT"}};
  auto mark = marks.by_workload.begin();
  for (const Report::Workload& workload : report.workloads) {
    rows.push_back(
        {std::string(1, *mark++), name_in_table(workload), workload.kind,
         std::string(name_of(workload.state)), std::to_string(workload.pods.size()),
         format_duration(workload.submitted), time_or_dash(workload.started),
         time_or_dash(workload.finished),
         workload.reason.empty()
             ? workload.placement
             : workload.reason + (workload.estimate.empty() ? "" : "; " + workload.estimate)});
  }
  return format_table(rows);
}

char mark_of(const Report::Node& node, const RackMapMarks& marks) {
  if (node.pods == 0) return node.is_schedulable ? '.' : '!';
  const auto mark = marks.by_node.find(node.name);
  if (mark == marks.by_node.end()) return kMixed;
  return node.free_gpus > 0 ? absl::ascii_tolower(mark->second) : mark->second;
}

void add_rack(Rows& rows, std::span<const Report::Node> rack, const RackMapMarks& marks) {
  Amount gpus = 0;
  Amount free_gpus = 0;
  const size_t first_row = rows.size();
  for (size_t index = 0; index < rack.size(); ++index) {
    if (index % kNodesPerRow == 0) rows.emplace_back(3);
    rows.back()[2] += {mark_of(rack[index], marks), ' '};
    gpus += rack[index].gpus;
    free_gpus += rack[index].free_gpus;
  }
  rows[first_row][0] = rack[0].rack.empty() ? "all" : rack[0].rack;
  rows[first_row][1] = fmt::format("{} of {}", free_gpus, gpus);
}

std::string rack_map(const Report& report, const RackMapMarks& marks) {
  Rows rows = {{absl::AsciiStrToUpper(report.rack_noun), "FREE GPUS", "NODES"}};
  for (auto first = report.nodes.begin(); first != report.nodes.end();) {
    const auto last = std::find_if(first, report.nodes.end(),
                                   [&](const auto& node) { return node.rack != first->rack; });
    add_rack(rows, {first, last}, marks);
    first = last;
  }
  return fmt::format("{}\n{}", format_table(rows), kLegend);
}

std::string lost_work_line(const Report& report) {
  double lost = 0;
  for (const Report::Workload& workload : report.workloads) lost += workload.lost_gpu_hours;
  return lost > 0 ? fmt::format("Evictions lost {:.1f} GPU-hours of work.\n", lost) : "";
}

std::string faults_section(const Report& report) {
  if (!report.faults) return "";
  Rows rows = {{"GANG", "INTERRUPTIONS", "LOST GPU-HOURS", "USEFUL TIME"}};
  for (const Report::Workload& workload : report.workloads) {
    if (!workload.useful_fraction) continue;
    rows.push_back({name_in_table(workload), std::to_string(workload.evictions),
                    fmt::format("{:.1f}", workload.lost_gpu_hours),
                    fmt::format("{:.1f}%", 100 * *workload.useful_fraction)});
  }
  return fmt::format("\nNodes failed {}.\n{}", counted(*report.faults, "time"),
                     rows.size() > 1 ? format_table(rows) : "");
}

std::string cost_line(const Report& report) {
  return fmt::format("{:.1f} node-hours and {:.1f} idle GPU-hours, at a cost of {:.2f}.\n",
                     report.costs.node_hours, Statistics(report).idle_gpu_hours, report.costs.cost);
}

}  // namespace

std::string to_map(const Report& report) {
  if (report.nodes.empty()) return "The cluster has no nodes.\n";
  const RackMapMarks marks = mark_workloads(report);
  std::string text = rack_map(report, marks);
  for (size_t index = 0; index < report.workloads.size() && marks.by_workload[index] != kMixed;
       ++index) {
    const Report::Workload& workload = report.workloads[index];
    text += fmt::format("{}{}  {}\n", index == 0 ? "\n" : "", marks.by_workload[index],
                        printable(workload.ns + '/' + workload.name));
  }
  return text;
}

std::string to_text(const Report& report) {
  const RackMapMarks marks = mark_workloads(report);
  using enum Report::State;
  return fmt::format("{}\n{}\nAfter {}: {} running, {} pending, {} finished, {} failed.\n{}{}{}",
                     report.workloads.empty() ? "No workload is Muster's to schedule.\n"
                                              : workload_table(report, marks),
                     report.nodes.empty() ? "The cluster has no nodes.\n" : rack_map(report, marks),
                     format_duration(report.time), report.count(Running), report.count(Pending),
                     report.count(Finished), report.count(Failed), lost_work_line(report),
                     report.is_scaled ? cost_line(report) : "", faults_section(report));
}

}  // namespace muster::status
