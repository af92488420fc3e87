#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "views/report.h"

// The statistics of a report.
namespace muster::views {

struct Times {
  std::vector<Duration> all = {};  // in ascending order

  std::optional<Duration> mean() const;
  std::optional<Duration> percentile(size_t percent) const;
};

// Sizes and use are in GPUs, or in cores if no workload had a GPU.
struct Figures {
  static constexpr size_t kPeriods = 200;

  explicit Figures(const Report& report);

  std::string_view unit;
  double capacity = 0;
  Times waits;       // from submission to the first start, of the work that has started
  Times gang_waits;  // of those on several nodes
  std::map<uint64_t, Times> waits_by_size;  // up to each power of two
  Times run_times;
  int64_t evictions = 0;
  double lost_gpu_hours = 0;
  std::optional<double> use;  // the part of the capacity, over the whole run
  double idle_gpu_hours = 0;
  // The mean in each of `kPeriods` equal periods. Work with no queue goes by its namespace.
  std::map<std::string, std::vector<double>> use_by_queue;
  // By level: the mean number of ring links of a gang, and the part of the gangs that have none.
  std::vector<double> ring_links;
  std::vector<double> within_one;
};

// A row for each figure, and a column for each policy.
std::vector<std::vector<std::string>> compare(std::span<const Trial> trials);

}  // namespace muster::views
