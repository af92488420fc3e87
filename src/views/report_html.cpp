#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "views/charts.h"
#include "views/figures.h"
#include "views/words.h"

namespace muster::views {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kMostQueues = 8;
constexpr size_t kMostWaiting = 50;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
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

std::string table(const Rows& rows) {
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

class Page {
 public:
  explicit Page(std::span<const Trial> trials) : trials_(trials) {
    for (const Trial& trial : trials) figures_.emplace_back(trial.report);
  }

  // Runs differ in length, and each plot is stretched to the longest.
  std::string use() const {
    Duration longest{};
    for (const Trial& trial : trials_) longest = std::max(longest, trial.report.time);
    Chart chart{"Use over time", "hours",
                fmt::format("{} in use, of {:g}", figures_[0].unit, figures_[0].capacity)};
    for (size_t index = 0; index < trials_.size(); ++index) {
      Series& series = chart.series.emplace_back(
          Series{trials_[index].policy, std::vector<double>(Figures::kPeriods)});
      const double pace = in_hours(longest) / in_hours(trials_[index].report.time);
      for (size_t at = 0; at < Figures::kPeriods; ++at) {
        const double period = (static_cast<double>(at) + 0.5) * pace;
        if (!(period < Figures::kPeriods)) break;
        for (const auto& [queue, periods] : figures_[index].use_by_queue) {
          series.values[at] += periods[static_cast<size_t>(period)];
        }
      }
    }
    return line_chart(chart, in_hours(longest));
  }

  std::string waits() const {
    std::set<uint64_t> sizes;
    for (const Figures& figures : figures_) {
      for (const auto& [size, times] : figures.waits_by_size) sizes.insert(size);
    }
    const std::string x_name = fmt::format("{} of the job, up to", figures_[0].unit);
    Chart mean{"Mean wait by job size", x_name, "hours"};
    Chart worst{"99th percentile wait by job size", x_name, "hours"};
    for (size_t index = 0; index < trials_.size(); ++index) {
      for (Chart* chart : {&mean, &worst}) chart->series.push_back({trials_[index].policy, {}});
      std::map<uint64_t, Times> by_size = figures_[index].waits_by_size;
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
    for (const std::string& level : trials_[0].report.levels) nouns.push_back(level_noun(level));
    if (nouns.empty()) return {};
    Chart chart{"Locality: ring links between domains", "level", "mean for a multi-node job"};
    for (size_t index = 0; index < trials_.size(); ++index) {
      chart.series.push_back({trials_[index].policy, figures_[index].ring_links});
      chart.series.back().values.resize(nouns.size());
    }
    return bar_chart(chart, nouns);
  }

  std::string shares(size_t index) const {
    Chart chart{"Shares by queue: " + trials_[index].policy, "hours",
                fmt::format("{} in use", figures_[index].unit)};
    std::vector<Series>& all = chart.series;
    for (const auto& [queue, periods] : figures_[index].use_by_queue)
      all.push_back({queue, periods});
    std::ranges::stable_sort(all, std::greater(), [](const Series& series) {
      return std::reduce(series.values.begin(), series.values.end());
    });
    for (; all.size() > kMostQueues; all.pop_back()) {
      Series& rest = all[kMostQueues - 1];
      rest.name = "all others";
      std::ranges::transform(rest.values, all.back().values, rest.values.begin(), std::plus());
    }
    return stacked_chart(chart, in_hours(trials_[index].report.time));
  }

 private:
  std::span<const Trial> trials_;
  std::vector<Figures> figures_;
};

std::string still_waiting(const Trial& trial) {
  Rows rows = {{"Workload", "Why"}};
  for (const Report::Workload& workload : trial.report.workloads) {
    if (workload.state != Report::State::Pending || rows.size() > kMostWaiting) continue;
    rows.push_back({workload.space + '/' + workload.name, workload.reason});
  }
  if (rows.size() == 1) return {};
  return fmt::format("<h2>Waiting at the end: {} ({} of {})</h2>\n{}", escape_html(trial.policy),
                     rows.size() - 1, trial.report.count(Report::State::Pending), table(rows));
}

}  // namespace

std::string to_html(std::span<const Trial> trials) {
  const Page page(trials);
  std::string html = fmt::format("{}{}<h2>Plots</h2>\n<section>\n{}{}{}", kHead,
                                 table(compare(trials)), page.use(), page.locality(), page.waits());
  for (size_t index = 0; index < trials.size(); ++index) html += page.shares(index);
  html += "</section>\n";
  for (const Trial& trial : trials) html += still_waiting(trial);
  return html + "</body></html>\n";
}

}  // namespace muster::views
