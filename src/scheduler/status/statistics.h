#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scheduler/status/report.h"

// The statistics of a report.
namespace muster::status {

struct DurationSamples {
  std::vector<Duration> sorted = {};  // in ascending order

  std::optional<Duration> mean() const;
  std::optional<Duration> percentile(size_t percent) const;
};

// Sizes and use are in GPUs, or in cores if no workload had a GPU.
struct Statistics {
  static constexpr size_t kPeriods = 200;

  explicit Statistics(const Report& report);

  std::string_view unit;
  double capacity = 0;
  DurationSamples waits;       // from submission to the first start, of the work that has started
  DurationSamples gang_waits;  // of those on several nodes
  std::map<uint64_t, DurationSamples> waits_by_size;  // up to each power of two
  DurationSamples run_times;
  int64_t evictions = 0;
  double lost_gpu_hours = 0;
  std::optional<double> utilization;  // the part of the capacity, over the whole run
  double idle_gpu_hours = 0;
  // The mean in each of `kPeriods` equal periods. Work with no queue goes by its namespace.
  std::map<std::string, std::vector<double>> usage_by_queue;
  // By level: the mean number of ring links of a gang, and the part of the gangs that have none.
  std::vector<double> ring_links;
  std::vector<double> single_domain_share;
};

// A row for each figure, and a column for each policy.
std::vector<std::vector<std::string>> comparison_table(std::span<const PolicyRun> runs);

}  // namespace muster::status
