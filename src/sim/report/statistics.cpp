#include "sim/report/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/status/placement.h"

namespace muster::sim {
namespace {

bool had_gpus(const Report::Workload& workload) {
  return std::ranges::any_of(workload.usage,
                             [](const Report::Usage& usage) { return usage.gpus > 0; });
}

bool spans_nodes(const Report::Workload& workload) {
  return std::ranges::any_of(
      workload.pods, [&](const Report::Pod& pod) { return pod.node != workload.pods[0].node; });
}

// Adds `amount` to each period in proportion to its overlap with [from, to), in units of periods.
void add_to_periods(double amount, double from, double to, std::vector<double>& periods) {
  for (auto period = static_cast<size_t>(from); period < periods.size() && from < to; ++period) {
    const double end = std::min(to, static_cast<double>(period + 1));
    periods[period] += amount * (end - from);
    from = end;
  }
}

void add_workload_usage(const Report::Workload& workload, Duration span, Statistics& statistics) {
  const auto in_periods = [&](Duration time) {
    return span == Duration{} ? 0
                              : std::chrono::duration<double>(time) / span * Statistics::kPeriods;
  };
  std::vector<double>& periods =
      statistics.usage_by_queue[workload.queue.empty() ? workload.ns : workload.queue];
  periods.resize(Statistics::kPeriods);
  double size = 0;
  for (auto usage = workload.usage.begin(); usage != workload.usage.end(); ++usage) {
    const double amount = statistics.unit == "GPUs" ? usage->gpus : to_units(kCpu, usage->cpu);
    const Duration end = std::next(usage) == workload.usage.end() ? span : std::next(usage)->from;
    add_to_periods(amount, in_periods(usage->from), in_periods(end), periods);
    size = std::max(size, amount);
  }
  const Duration wait = workload.usage[0].from - workload.submitted;
  statistics.waits.sorted.push_back(wait);
  statistics.waits_by_size[size == 0 ? 0 : std::bit_ceil(static_cast<uint64_t>(std::ceil(size)))]
      .sorted.push_back(wait);
  if (spans_nodes(workload)) statistics.gang_waits.sorted.push_back(wait);
}

void add_locality(const Report& report, Statistics& statistics) {
  double gangs = 0;
  std::vector<double> links(report.levels.size());
  std::vector<double> within(report.levels.size());
  for (const Report::Workload& workload : report.workloads) {
    if (!spans_nodes(workload) || workload.ring_links.size() != links.size()) continue;
    ++gangs;
    for (size_t level = 0; level < links.size(); ++level) {
      links[level] += workload.ring_links[level];
      within[level] += workload.ring_links[level] == 0 ? 1 : 0;
    }
  }
  for (size_t level = 0; gangs > 0 && level < links.size(); ++level) {
    statistics.ring_links.push_back(links[level] / gangs);
    statistics.single_domain_share.push_back(within[level] / gangs);
  }
}

std::string format_percent(std::optional<double> part) {
  return part ? fmt::format("{:.1f}%", 100 * *part) : "-";
}

std::string format_rounded(std::optional<Duration> time) {
  if (!time) return "-";
  return *time < std::chrono::hours(1)
             ? format_duration(std::chrono::round<std::chrono::seconds>(*time))
             : format_duration(std::chrono::round<std::chrono::minutes>(*time));
}

std::vector<std::pair<std::string, std::string>> comparison_column(const Report& report) {
  const Statistics statistics(report);
  std::vector<std::pair<std::string, std::string>> column = {
      {"Finished", std::to_string(report.count(status::WorkloadState::Finished))},
      {"Pending", std::to_string(report.count(status::WorkloadState::Pending))},
      {"Evictions", std::to_string(statistics.evictions)},
      {"GPU-hours lost to them", fmt::format("{:.1f}", statistics.lost_gpu_hours)},
      {"Mean wait", format_rounded(statistics.waits.mean())},
      {"99th percentile wait", format_rounded(statistics.waits.percentile(99))},
      {"... of multi-node jobs", format_rounded(statistics.gang_waits.percentile(99))},
      {report.is_modelled ? "Mean run time, modelled" : "Mean run time",
       format_rounded(statistics.run_times.mean())},
      {"Time to the end", format_rounded(report.time)},
      {"Cluster in use", format_percent(statistics.utilization)}};
  if (report.is_scaled) {
    column.emplace_back("Node-hours", fmt::format("{:.1f}", report.costs.node_hours));
    column.emplace_back("Idle GPU-hours", fmt::format("{:.1f}", statistics.idle_gpu_hours));
    column.emplace_back("Cost", fmt::format("{:.2f}", report.costs.cost));
  }
  for (size_t level = 0; level < statistics.ring_links.size(); ++level) {
    const std::string noun = status::level_noun(report.levels[level]);
    column.emplace_back("Multi-node jobs in one " + noun,
                        format_percent(statistics.single_domain_share[level]));
    column.emplace_back("Ring links out of a " + noun + ", mean",
                        fmt::format("{:.2f}", statistics.ring_links[level]));
  }
  return column;
}

}  // namespace

std::optional<Duration> DurationSamples::mean() const {
  if (sorted.empty()) return std::nullopt;
  return std::accumulate(sorted.begin(), sorted.end(), Duration{}) / std::ssize(sorted);
}

std::optional<Duration> DurationSamples::percentile(size_t percent) const {
  return sorted.empty() ? std::nullopt : std::optional(sorted[sorted.size() * percent / 100]);
}

Statistics::Statistics(const Report& report)
    : unit(std::ranges::any_of(report.workloads, had_gpus) ? "GPUs" : "cores") {
  for (const status::NodeSummary& node : report.nodes) {
    capacity += unit == "GPUs" ? static_cast<double>(node.gpus) : to_units(kCpu, node.cpu);
  }
  for (const Report::Workload& workload : report.workloads) {
    evictions += workload.evictions;
    lost_gpu_hours += workload.lost_gpu_hours;
    if (!workload.usage.empty()) add_workload_usage(workload, report.time, *this);
    if (workload.state == status::WorkloadState::Finished && workload.started &&
        workload.finished) {
      run_times.sorted.push_back(*workload.finished - *workload.started);
    }
  }
  for (DurationSamples* list : {&waits, &gang_waits, &run_times}) std::ranges::sort(list->sorted);
  for (auto& [size, list] : waits_by_size) std::ranges::sort(list.sorted);
  double used = 0;
  for (const auto& [queue, periods] : usage_by_queue)
    used += std::reduce(periods.begin(), periods.end());
  const double hours = in_hours(report.time);
  const bool has_gpus = unit == "GPUs";
  idle_gpu_hours = std::max(0.0, report.costs.gpu_hours - (has_gpus ? used / kPeriods * hours : 0));
  if (report.is_scaled && hours > 0) capacity = has_gpus ? report.costs.gpu_hours / hours : 0;
  if (capacity > 0 && hours > 0) utilization = used / kPeriods / capacity;
  add_locality(report, *this);
}

formats::TextTable comparison_table(std::span<const PolicyRun> runs) {
  formats::TextTable rows(1, std::vector<std::string>(runs.size() + 1));
  for (size_t index = 0; index < runs.size(); ++index) {
    rows[0][index + 1] = runs[index].policy;
    for (const auto& cell : comparison_column(runs[index].report)) {
      auto row = std::ranges::find(rows, cell.first, [](const auto& other) { return other[0]; });
      if (row == rows.end()) row = rows.emplace(row, runs.size() + 1, "-");
      (*row)[0] = cell.first;
      (*row)[index + 1] = cell.second;
    }
  }
  return rows;
}

std::string to_text(std::span<const PolicyRun> runs) {
  return formats::format_table(comparison_table(runs));
}

}  // namespace muster::sim
