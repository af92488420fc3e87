#include "sim/report/reported_pods.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace muster::sim {
namespace {

bool is_lost_pod(const cache::PodRecord* record) {
  return !record || (!record->pod.live() && record->pod.phase != dialects::Phase::Succeeded);
}

std::string pod_set_of_child_pod(const cache::PodRecord& record) {
  const cache::ChildWorkload& child = *record.entry->as_child;
  std::string name = child.pod_set.empty() ? std::string(cache::kOnlyPodSet) : child.pod_set;
  child.increment->root.for_each_pod_set([&](const Group& pod_set) {
    if (std::ranges::count(pod_set.members, record.id, &Member::pod) > 0) name = pod_set.name;
  });
  return name;
}

void name_pod_sets(const Group& root, std::map<int, Report::Pod>& by_rank) {
  root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      if (const auto pod = by_rank.find(member.rank); pod != by_rank.end())
        pod->second.pod_set = pod_set.name;
    }
  });
}

}  // namespace

void ReportedPods::update(const cache::WorkloadEntry& entry, const Workload* spec,
                          std::span<const cache::PodRecord* const> child_pods,
                          const cache::CacheView& cache) {
  running_.clear();
  running_children_.clear();
  // A workload that is split may shrink, so while it lives only its succeeded pods are carried
  // over.
  const bool is_split = entry.gang_state != nullptr;
  if (is_split && (entry.has_live_pods() || !child_pods.empty())) {
    std::erase_if(by_rank_, [&](const auto& rank_and_pod) {
      const cache::PodRecord* record = cache.pod(entry.key->ns + '/' + rank_and_pod.second.name);
      return !record || record->pod.phase != dialects::Phase::Succeeded;
    });
  }
  for (const auto& [id, record] : entry.pods) add_own_pod(*record, is_split, cache);
  if (spec) name_pod_sets(spec->root, by_rank_);
  // Pods with a rank go first, so that those without one cannot take their places.
  for (const bool has_rank : {true, false}) {
    for (const cache::PodRecord* record : child_pods) {
      if (record->rank.has_value() == has_rank) add_child_pod(*record, cache);
    }
  }
}

void ReportedPods::add_own_pod(const cache::PodRecord& record, bool is_split,
                               const cache::CacheView& cache) {
  const dialects::Pod& pod = record.pod;
  // The pods of an invalid group have no ranks, and are numbered as they come.
  const int rank = record.first_rank + record.rank.value_or(static_cast<int>(running_.size()));
  const auto row = [&] {
    return Report::Pod{pod.metadata.name, std::string(cache::kOnlyPodSet), rank, pod.spec.node,
                       cache.devices_of(record)};
  };
  if (record.running()) {
    running_.push_back(record.id);
    by_rank_.insert_or_assign(rank, row());
  } else if (pod.bound() && pod.phase == dialects::Phase::Succeeded && !record.is_of_past_run &&
             (record.rank || !is_split)) {
    by_rank_.try_emplace(rank, row());
  }
}

void ReportedPods::add_child_pod(const cache::PodRecord& record, const cache::CacheView& cache) {
  running_children_.insert(record.id);
  int rank = record.first_rank + record.rank.value_or(0);
  if (!record.entry->is_increment() || !record.rank || by_rank_.contains(rank))
    rank = by_rank_.empty() ? 0 : by_rank_.rbegin()->first + 1;
  by_rank_[rank] = {record.pod.metadata.name, pod_set_of_child_pod(record), rank,
                    record.pod.spec.node, cache.devices_of(record)};
}

bool ReportedPods::has_lost_own_pod(const cache::CacheView& cache) const {
  return std::ranges::any_of(running_, [&](PodId pod) { return is_lost_pod(cache.pod(pod)); });
}

std::vector<PodId> ReportedPods::lost(const cache::CacheView& cache) const {
  const auto is_lost = [&](PodId pod) { return is_lost_pod(cache.pod(pod)); };
  std::vector<PodId> pods;
  std::ranges::copy_if(running_, std::back_inserter(pods), is_lost);
  std::ranges::copy_if(running_children_, std::back_inserter(pods), is_lost);
  return pods;
}

std::vector<std::string> ReportedPods::nodes() const {
  std::vector<std::string> nodes;
  nodes.reserve(by_rank_.size());
  for (const auto& [rank, pod] : by_rank_) nodes.push_back(pod.node);
  return nodes;
}

std::vector<Report::Pod> ReportedPods::take_rows() {
  std::vector<Report::Pod> rows;
  rows.reserve(by_rank_.size());
  for (auto& [rank, pod] : by_rank_) rows.push_back(std::move(pod));
  by_rank_.clear();
  return rows;
}

}  // namespace muster::sim
