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
  int card = -1;  // its index; none for a value of the whole node
};

// Kept in place, since policies go through all of a metric's in a row.
using MetricSamples = absl::InlinedVector<MetricSample, 8>;

// What one request said of one metric.
struct MetricReadings {
  std::string metric;
  absl::flat_hash_map<std::string, MetricSamples> nodes = {};
  std::string error = {};
  bool has_failed = false;  // so the values before it stand, until they expire
};

// The first of `node_labels` that a series has names its node.
MetricReadings decode_prometheus_reply(std::string metric, const formats::Value& reply,
                                       const std::vector<std::string>& node_labels);
// Values from before `oldest` are left out.
MetricReadings decode_metric_list(std::string metric, const formats::Value& list, Time oldest);
// A simulated node's annotation: by metric, a number or a list with one for each card.
std::map<std::string, MetricSamples> decode_stated_metrics(const std::string& json);

}  // namespace muster::dialects
