#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/status/placement.h"
#include "sim/report/charts.h"
#include "sim/report/statistics.h"

namespace muster::sim {
namespace {

constexpr size_t kMaxPlottedQueues = 8;
constexpr size_t kMaxListedWaiting = 50;

constexpr std::string_view kHtmlHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Muster simulation</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 82rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem 2rem .2rem 0; text-align: left; border-bottom: 1px solid #8884 }
section { display: grid; gap: 2rem; grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)) }
figure { margin: 0 } figcaption { font-weight: 600 }
svg text { fill: currentColor; font-size: 13px } .grid { stroke: #8884 }
ul { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: 0; list-style: none }
i { display: inline-block; width: .8em; height: .8em; margin-right: .4em }
</style></head><body>
<h1>Muster simulation</h1>
)";

std::string html_table(const formats::TextTable& rows) {
  std::string html = "<table>\n";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape_html(cell));
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

class HtmlPlots {
 public:
  explicit HtmlPlots(std::span<const PolicyRun> runs) : runs_(runs) {
    for (const PolicyRun& run : runs) statistics_.emplace_back(run.report);
  }

  // Runs differ in length, so the x axis covers the longest run.
  std::string use() const {
    Duration longest{};
    for (const PolicyRun& run : runs_) longest = std::max(longest, run.report.time);
    Chart chart{"Use over time", "hours",
                fmt::format("{} in use, of {:g}", statistics_[0].unit, statistics_[0].capacity)};
    for (size_t index = 0; index < runs_.size(); ++index) {
      ChartSeries& series = chart.series.emplace_back(
          ChartSeries{runs_[index].policy, std::vector<double>(Statistics::kPeriods)});
      const double pace = in_hours(longest) / in_hours(runs_[index].report.time);
      for (size_t at = 0; at < Statistics::kPeriods; ++at) {
        const double period = (static_cast<double>(at) + 0.5) * pace;
        if (!(period < Statistics::kPeriods)) break;
        for (const auto& [queue, periods] : statistics_[index].usage_by_queue) {
          series.values[at] += periods[static_cast<size_t>(period)];
        }
      }
    }
    return line_chart(chart, in_hours(longest));
  }

  std::string waits() const {
    std::set<uint64_t> sizes;
    for (const Statistics& statistics : statistics_) {
      for (const auto& [size, duration_samples] : statistics.waits_by_size) sizes.insert(size);
    }
    const std::string x_name = fmt::format("{} of the job, up to", statistics_[0].unit);
    Chart mean{"Mean wait by job size", x_name, "hours"};
    Chart worst{"99th percentile wait by job size", x_name, "hours"};
    for (size_t index = 0; index < runs_.size(); ++index) {
      for (Chart* chart : {&mean, &worst}) chart->series.push_back({runs_[index].policy, {}});
      std::map<uint64_t, DurationSamples> by_size = statistics_[index].waits_by_size;
      for (const uint64_t size : sizes) {
        mean.series.back().values.push_back(in_hours(by_size[size].mean().value_or(Duration{})));
        worst.series.back().values.push_back(
            in_hours(by_size[size].percentile(99).value_or(Duration{})));
      }
    }
    std::vector<std::string> names;
    names.reserve(sizes.size());
    for (const uint64_t size : sizes) names.push_back(std::to_string(size));
    return bar_chart(mean, names) + bar_chart(worst, names);
  }

  std::string locality() const {
    std::vector<std::string> nouns;
    for (const std::string& level : runs_[0].report.levels)
      nouns.push_back(status::level_noun(level));
    if (nouns.empty()) return {};
    Chart chart{"Locality: ring links between domains", "level", "mean for a multi-node job"};
    for (size_t index = 0; index < runs_.size(); ++index) {
      chart.series.push_back({runs_[index].policy, statistics_[index].ring_links});
      chart.series.back().values.resize(nouns.size());
    }
    return bar_chart(chart, nouns);
  }

  std::string shares(size_t index) const {
    Chart chart{"Shares by queue: " + runs_[index].policy, "hours",
                fmt::format("{} in use", statistics_[index].unit)};
    std::vector<ChartSeries>& all = chart.series;
    for (const auto& [queue, periods] : statistics_[index].usage_by_queue)
      all.push_back({queue, periods});
    std::ranges::stable_sort(all, std::greater(), [](const ChartSeries& series) {
      return std::reduce(series.values.begin(), series.values.end());
    });
    for (; all.size() > kMaxPlottedQueues; all.pop_back()) {
      ChartSeries& rest = all[kMaxPlottedQueues - 1];
      rest.name = "all others";
      std::ranges::transform(rest.values, all.back().values, rest.values.begin(), std::plus());
    }
    return stacked_chart(chart, in_hours(runs_[index].report.time));
  }

 private:
  std::span<const PolicyRun> runs_;
  std::vector<Statistics> statistics_;
};

std::string still_waiting(const PolicyRun& run) {
  formats::TextTable rows = {{"Workload", "Why"}};
  for (const Report::Workload& workload : run.report.workloads) {
    if (workload.state != status::WorkloadState::Pending || rows.size() > kMaxListedWaiting)
      continue;
    rows.push_back({workload.ns + '/' + workload.name, workload.reason});
  }
  if (rows.size() == 1) return {};
  return fmt::format("<h2>Waiting at the end: {} ({} of {})</h2>\n{}", escape_html(run.policy),
                     rows.size() - 1, run.report.count(status::WorkloadState::Pending),
                     html_table(rows));
}

}  // namespace

std::string to_html(std::span<const PolicyRun> runs) {
  const HtmlPlots html_plots(runs);
  std::string html = fmt::format("{}{}<h2>Plots</h2>\n<section>\n{}{}{}", kHtmlHead,
                                 html_table(comparison_table(runs)), html_plots.use(),
                                 html_plots.locality(), html_plots.waits());
  for (size_t index = 0; index < runs.size(); ++index) html += html_plots.shares(index);
  html += "</section>\n";
  for (const PolicyRun& run : runs) html += still_waiting(run);
  return html + "</body></html>\n";
}

}  // namespace muster::sim
