#include "dialects/telemetry/readings.h"

#include <cmath>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "model/resources.h"

namespace muster::dialects {
namespace {

using formats::Value;

// A number, or a quantity such as 71500m. Nothing for what is not finite.
std::optional<double> finite_value(const std::string& text) {
  if (double value = 0; absl::SimpleAtod(text, &value))
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  const bool is_negative = text.starts_with('-');
  const std::string size = text.substr(is_negative ? 1 : 0);
  const std::optional<Amount> thousandths = parse_amount(kCpu, size);
  if (!thousandths) return std::nullopt;
  const double value = *thousandths < kMaxAmount ? to_units(kCpu, *thousandths)
                                                 : to_units(kMemory, *parse_amount(kMemory, size));
  return is_negative ? -value : value;
}

void add_sample(MetricReadings& readings, const std::string& node, const std::string& text,
                const std::string& card) {
  const std::optional<double> value = finite_value(text);
  if (node.empty() || !value) {
    readings.error = node.empty() ? "a series names no node" : "a value is not a finite number";
    return;
  }
  int index = 0;
  readings.nodes[node].push_back({*value, absl::SimpleAtoi(card, &index) ? index : -1});
}

}  // namespace

MetricReadings decode_prometheus_reply(std::string metric, const Value& reply,
                                       const std::vector<std::string>& node_labels) {
  if (reply["data"]["resultType"].text() != "vector")
    throw formats::InputError("the query does not give a vector");
  MetricReadings readings{std::move(metric)};
  for (const Value& series : reply["data"]["result"].items()) {
    const Value labels = series["metric"];
    std::string node;
    for (const std::string& label : node_labels) {
      if (node.empty()) node = labels[label].text();
    }
    const std::vector<Value> pair = series["value"].items();
    add_sample(readings, node.substr(0, node.rfind(':')), pair.size() == 2 ? pair[1].text() : "",
               labels["gpu"].text());
  }
  return readings;
}

MetricReadings decode_metric_list(std::string metric, const Value& list, Time oldest) {
  MetricReadings readings{std::move(metric)};
  for (const Value& item : list["items"].items()) {
    if (parse_time(item["timestamp"].text()).value_or(oldest) < oldest) {
      readings.error = "a value is too old";
    } else {
      add_sample(readings, item["describedObject"]["name"].text(), item["value"].text(), "");
    }
  }
  return readings;
}

std::map<std::string, MetricSamples> decode_stated_metrics(const std::string& json) {
  std::map<std::string, MetricSamples> metrics;
  formats::JsonParser parser;
  for (const Value& field : parser.parse(json).fields()) {
    MetricSamples samples;
    int card = field.is_array() ? 0 : -1;
    for (const Value& one : field.is_array() ? field.items() : std::vector{field}) {
      if (const std::optional<double> value = finite_value(one.text()))
        samples.push_back({*value, card});
      ++card;
    }
    if (!samples.empty()) metrics[std::string(field.key())] = std::move(samples);
  }
  return metrics;
}

}  // namespace muster::dialects
