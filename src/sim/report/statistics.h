#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/text.h"
#include "sim/report/report.h"

// The summary statistics of a simulation's report.
namespace muster::sim {

struct DurationSamples {
  std::vector<Duration> sorted = {};  // in ascending order

  std::optional<Duration> mean() const;
  std::optional<Duration> percentile(size_t percent) const;
};

// Sizes and usage are in GPUs, or in cores if no workload had a GPU.
struct Statistics {
  static constexpr size_t kPeriods = 200;

  explicit Statistics(const Report& report);

  std::string_view unit;
  double capacity = 0;
  DurationSamples waits;       // from submission to the first start; only workloads that started
  DurationSamples gang_waits;  // the same, for workloads on several nodes
  std::map<uint64_t, DurationSamples> waits_by_size;  // by size, rounded up to a power of two
  DurationSamples run_times;
  int64_t evictions = 0;
  double lost_gpu_hours = 0;
  std::optional<double> utilization;  // the fraction of the capacity in use, over the whole run
  double idle_gpu_hours = 0;
  // The mean usage in each of `kPeriods` equal periods. Work with no queue is listed by namespace.
  std::map<std::string, std::vector<double>> usage_by_queue;
  // For each topology level: the mean number of a gang's ring links that leave a domain, and the
  // fraction of gangs that are inside one domain.
  std::vector<double> ring_links;
  std::vector<double> single_domain_share;
};

// A table with a row for each statistic and a column for each policy.
formats::TextTable comparison_table(std::span<const PolicyRun> runs);

}  // namespace muster::sim
