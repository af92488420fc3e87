#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>

#include "scheduler/cache/cache_view.h"
#include "sim/report/report.h"

namespace muster::sim {

// The pods of one row of a report: which of them ran at the last update, and where each rank last
// ran. The cache forgets a pod that is deleted, and the report must still list it.
class ReportedPods {
 public:
  // `spec` is the engine's workload, if it still has one. `child_pods` must all be running.
  void update(const cache::WorkloadEntry& entry, const Workload* spec,
              std::span<const cache::PodRecord* const> child_pods, const cache::CacheView& cache);
  void add_child_pod(const cache::PodRecord& record, const cache::CacheView& cache);
  bool has_child_pod(PodId pod) const { return running_children_.contains(pod); }

  // The workload's own pods, without its children's.
  const std::vector<PodId>& running() const { return running_; }
  // A pod is lost if it ran at the last update, and has since failed or been deleted.
  bool has_lost_own_pod(const cache::CacheView& cache) const;
  // Its own lost pods, followed by its children's.
  std::vector<PodId> lost(const cache::CacheView& cache) const;

  // Both are in order of rank.
  std::vector<std::string> nodes() const;
  std::vector<Report::Pod> take_rows();

 private:
  void add_own_pod(const cache::PodRecord& record, bool is_split, const cache::CacheView& cache);

  std::vector<PodId> running_;  // in ascending order
  absl::btree_set<PodId> running_children_;
  std::map<int, Report::Pod> by_rank_;
};

}  // namespace muster::sim
