#include "sim/report/charts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "formats/text.h"

namespace muster::sim {
namespace {

// The plot area, inside a view box of 640 by 300.
constexpr double kLeft = 64;
constexpr double kWidth = 556;
constexpr double kBottom = 252;
constexpr double kHeight = 240;

// The Okabe-Ito palette, whose colours colour-blind readers can tell apart.
constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                 "#56b4e9", "#d55e00", "#f0e442", "#999999"};

const char* colour_of(size_t series) { return kColours.at(series % kColours.size()); }

// The distance between ticks: 1, 2 or 5 times a power of ten, so that there are about five.
double tick_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(most / 5)));
  for (const double factor : {1, 2, 5}) {
    if (most <= 5 * factor * power) return factor * power;
  }
  return 10 * power;
}

class ChartCanvas {
 public:
  explicit ChartCanvas(const Chart& chart) : chart_(chart) {
    for (const ChartSeries& series : chart.series) {
      for (const double value : series.values) top_ = std::max(top_, value);
    }
    if (top_ == 0) top_ = 1;
    const double step = tick_step(top_);
    const int ticks = static_cast<int>(std::ceil(top_ / step - 1e-9));
    top_ = ticks * step;
    for (int tick = 0; tick <= ticks; ++tick) {
      svg_ +=
          fmt::format(R"(<path class="grid" d="M{} {:.1f}h{}"/>)", kLeft, y(tick * step), kWidth);
      write(kLeft - 8, y(tick * step) + 4, "end", fmt::format("{:g}", tick * step));
    }
  }

  static double x(double part) { return kLeft + kWidth * part; }
  double y(double value) const { return kBottom - kHeight * value / top_; }

  void add(const std::string& element) { svg_ += element; }
  void label_x(double part, std::string_view text) { write(x(part), kBottom + 18, "middle", text); }

  void number_x(double end) {
    if (end <= 0) return;
    const double step = tick_step(end);
    for (int tick = 0; tick * step <= end; ++tick)
      label_x(tick * step / end, fmt::format("{:g}", tick * step));
  }

  // An SVG path with one horizontal step for each value, from left to right.
  std::string outline(const std::vector<double>& values) const {
    std::string path;
    for (size_t index = 0; index < values.size(); ++index) {
      const double end = static_cast<double>(index + 1) / static_cast<double>(values.size());
      path += fmt::format("V{:.1f}H{:.1f}", y(values[index]), x(end));
    }
    return fmt::format("M{} {}{}", kLeft, kBottom, path);
  }

  std::string finish() {
    write(x(0.5), kBottom + 40, "middle", chart_.x_name);
    std::string legend;
    for (size_t index = 0; index < chart_.series.size(); ++index) {
      legend += fmt::format(R"(<li><i style="background:{}"></i>{}</li>)", colour_of(index),
                            escape_html(chart_.series[index].name));
    }
    return fmt::format(
        R"svg(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 640 300" role="img" aria-label="{0}">)svg"
        R"svg(<text transform="translate(14 132) rotate(-90)" text-anchor="middle">{1}</text>)svg"
        "{2}</svg><ul>{3}</ul></figure>\n",
        escape_html(chart_.title), escape_html(chart_.y_name), svg_, legend);
  }

 private:
  void write(double left, double down, std::string_view anchor, std::string_view text) {
    svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", left, down,
                        anchor, escape_html(text));
  }

  const Chart& chart_;
  double top_ = 0;
  std::string svg_;
};

}  // namespace

std::string escape_html(std::string_view text) {
  return absl::StrReplaceAll(
      formats::printable(std::string(text)),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string line_chart(const Chart& chart, double x_end) {
  ChartCanvas canvas(chart);
  canvas.number_x(x_end);
  for (size_t index = 0; index < chart.series.size(); ++index) {
    canvas.add(fmt::format(R"(<path fill="none" stroke="{}" stroke-width="1.5" d="{}"/>)",
                           colour_of(index), canvas.outline(chart.series[index].values)));
  }
  return canvas.finish();
}

std::string stacked_chart(const Chart& chart, double x_end) {
  Chart sums = chart;
  for (size_t index = 1; index < sums.series.size(); ++index) {
    std::vector<double>& values = sums.series[index].values;
    std::ranges::transform(values, sums.series[index - 1].values, values.begin(), std::plus());
  }
  ChartCanvas canvas(sums);
  canvas.number_x(x_end);
  for (size_t index = sums.series.size(); index-- > 0;) {
    canvas.add(fmt::format(R"(<path fill="{}" d="{}V{}Z"/>)", colour_of(index),
                           canvas.outline(sums.series[index].values), kBottom));
  }
  return canvas.finish();
}

std::string bar_chart(const Chart& chart, std::span<const std::string> categories) {
  ChartCanvas canvas(chart);
  const double group = 1 / static_cast<double>(std::max<size_t>(1, categories.size()));
  const double bar = group / static_cast<double>(chart.series.size() + 1);
  for (size_t category = 0; category < categories.size(); ++category) {
    const double left = group * static_cast<double>(category);
    canvas.label_x(left + group / 2, categories[category]);
    for (size_t index = 0; index < chart.series.size(); ++index) {
      const double value = chart.series[index].values[category];
      canvas.add(fmt::format(
          R"(<path fill="{}" d="M{:.1f} {}V{:.1f}h{:.1f}V{}Z"><title>{}: {:.3g}</title></path>)",
          colour_of(index), ChartCanvas::x(left + bar * (static_cast<double>(index) + 0.5)),
          kBottom, canvas.y(value), kWidth * bar, kBottom, escape_html(chart.series[index].name),
          value));
    }
  }
  return canvas.finish();
}

}  // namespace muster::sim
