#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "formats/text.h"
#include "sim/report/rack_map.h"
#include "sim/report/report.h"
#include "sim/report/statistics.h"

namespace muster::sim {
namespace {

// Returns the letter of each workload, or a space for one that has no running pods.
std::string mark_workloads(const Report& report, RackMap& map) {
  std::string letters;
  for (const Report::Workload& workload : report.workloads) {
    std::vector<std::string> nodes;
    if (!workload.finished) {
      for (const Report::Pod& pod : workload.pods) nodes.push_back(pod.node);
    }
    letters += nodes.empty() ? ' ' : map.add_workload(nodes);
  }
  return letters;
}

std::string time_or_dash(std::optional<Duration> time) {
  return time ? format_duration(*time) : "-";
}

std::string name_in_table(const Report::Workload& workload) {
  return (workload.ns == "default" ? "" : workload.ns + '/') + workload.name;
}

std::string workload_table(const Report& report, std::string_view letters) {
  if (report.workloads.empty()) return "No workload is Muster's to schedule.\n";
  formats::TextTable rows = {{"", "WORKLOAD", "KIND", "STATE", "PODS", "SUBMITTED", "STARTED",
                              "FINISHED", "WHERE, OR WHY NOT"}};
  size_t index = 0;
  for (const Report::Workload& workload : report.workloads) {
    rows.push_back(
        {std::string(1, letters[index++]), name_in_table(workload), workload.kind,
         std::string(name_of(workload.state)), std::to_string(workload.pods.size()),
         format_duration(workload.submitted), time_or_dash(workload.started),
         time_or_dash(workload.finished),
         workload.reason.empty()
             ? workload.placement
             : workload.reason + (workload.estimate.empty() ? "" : "; " + workload.estimate)});
  }
  return formats::format_table(rows);
}

std::string lost_work_line(const Report& report) {
  double lost = 0;
  for (const Report::Workload& workload : report.workloads) lost += workload.lost_gpu_hours;
  return lost > 0 ? fmt::format("Evictions lost {:.1f} GPU-hours of work.\n", lost) : "";
}

std::string faults_section(const Report& report) {
  if (!report.faults) return "";
  formats::TextTable rows = {{"GANG", "INTERRUPTIONS", "LOST GPU-HOURS", "USEFUL TIME"}};
  for (const Report::Workload& workload : report.workloads) {
    if (!workload.useful_fraction) continue;
    rows.push_back({name_in_table(workload), std::to_string(workload.evictions),
                    fmt::format("{:.1f}", workload.lost_gpu_hours),
                    fmt::format("{:.1f}%", 100 * *workload.useful_fraction)});
  }
  return fmt::format("\nNodes failed {}.\n{}", formats::counted(*report.faults, "time"),
                     rows.size() > 1 ? formats::format_table(rows) : "");
}

std::string cost_line(const Report& report) {
  return fmt::format("{:.1f} node-hours and {:.1f} idle GPU-hours, at a cost of {:.2f}.\n",
                     report.costs.node_hours, Statistics(report).idle_gpu_hours, report.costs.cost);
}

}  // namespace

std::string to_text(const Report& report) {
  RackMap map;
  const std::string letters = mark_workloads(report, map);
  using enum status::WorkloadState;
  return fmt::format("{}\n{}\nAfter {}: {} running, {} pending, {} finished, {} failed.\n{}{}{}",
                     workload_table(report, letters), map.draw(report.nodes, report.levels),
                     format_duration(report.time), report.count(Running), report.count(Pending),
                     report.count(Finished), report.count(Failed), lost_work_line(report),
                     report.is_scaled ? cost_line(report) : "", faults_section(report));
}

}  // namespace muster::sim
