#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Plots, as HTML figures with inline SVG. Every text that is passed in is escaped.
namespace muster::status {

struct ChartSeries {
  std::string name;
  std::vector<double> values;
};

struct Chart {
  std::string title;
  std::string x_name;
  std::string y_name;
  std::vector<ChartSeries> cron_state = {};
};

std::string escape_html(std::string_view text);

// Values are evenly spaced, from 0 to `x_end`.
std::string line_chart(const Chart& chart, double x_end);
std::string stacked_chart(const Chart& chart, double x_end);
// A group of bars for each category.
std::string bar_chart(const Chart& chart, std::span<const std::string> categories);

}  // namespace muster::status
