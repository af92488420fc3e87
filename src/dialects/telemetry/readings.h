#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "formats/value.h"
#include "model/time.h"

// The values of metrics. The decoders throw InputError.
namespace muster::dialects {

struct MetricSample {
  double value = 0;
  int card = -1;  // the card's index, or -1 for the whole node
};

// Stored inline, because policies scan all the samples of a metric in a row.
using MetricSamples = absl::InlinedVector<MetricSample, 8>;

// The result of one query for one metric.
struct MetricReadings {
  std::string metric;
  absl::flat_hash_map<std::string, MetricSamples> nodes = {};
  std::string error = {};
  bool has_failed = false;  // the earlier values stay until they expire
};

// A series belongs to the node that is named by the first of `node_labels` that it has.
MetricReadings decode_prometheus_reply(std::string metric, const formats::Value& reply,
                                       const std::vector<std::string>& node_labels);
// Values older than `oldest` are left out.
MetricReadings decode_metric_list(std::string metric, const formats::Value& list, Time oldest);
// Reads a simulated node's annotation: for each metric, a number or a list with one for each card.
std::map<std::string, MetricSamples> decode_stated_metrics(const std::string& json);

}  // namespace muster::dialects
