#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Plots as HTML figures with inline SVG. All text that is passed in is escaped.
namespace muster::sim {

struct ChartSeries {
  std::string name;
  std::vector<double> values;
};

struct Chart {
  std::string title;
  std::string x_name;
  std::string y_name;
  std::vector<ChartSeries> series = {};
};

std::string escape_html(std::string_view text);

// The values of each series are evenly spaced on the x axis, from 0 to `x_end`.
std::string line_chart(const Chart& chart, double x_end);
std::string stacked_chart(const Chart& chart, double x_end);
// Draws one group of bars for each category.
std::string bar_chart(const Chart& chart, std::span<const std::string> categories);

}  // namespace muster::sim
