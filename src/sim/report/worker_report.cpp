#include "sim/report/worker_report.h"

#include <algorithm>
#include <map>
#include <set>

namespace muster::sim {
namespace {

void prefix_with_cluster(Report::Workload& row, const std::string& cluster) {
  row.cluster = cluster;
  for (Report::Pod& pod : row.pods) pod.node.insert(0, cluster + '/');
  for (std::string* text : {&row.placement, &row.reason}) {
    if (!text->empty()) text->insert(0, cluster + ": ");
  }
}

void merge_copy(Report::Workload& original, Report::Workload copy) {
  original.evictions += copy.evictions;
  std::ranges::copy(copy.usage, std::back_inserter(original.usage));
  std::ranges::stable_sort(original.usage, {}, &Report::Usage::from);
  if (original.cluster != copy.cluster) return;
  original.started = copy.started;
  original.start = copy.start;
  original.pods = std::move(copy.pods);
  original.placement = std::move(copy.placement);
  original.ring_links = std::move(copy.ring_links);
  if (original.finished || copy.finished) return;
  original.state = copy.state;
  original.reason = std::move(copy.reason);
  original.estimated_start = copy.estimated_start;
  original.estimate = std::move(copy.estimate);
}

// Returns the names of the copies that were merged into their originals.
std::set<std::string> add_rows(Report& manager, const std::string& cluster,
                               std::vector<Report::Workload> rows) {
  std::map<std::string, size_t> originals;
  for (size_t index = 0; index < manager.workloads.size(); ++index)
    originals.emplace(manager.workloads[index].uid, index);
  std::set<std::string> merged;
  for (Report::Workload& row : rows) {
    prefix_with_cluster(row, cluster);
    row.uid.clear();  // only the manager's workloads are looked up by uid
    const auto original =
        row.original_uid.empty() ? originals.end() : originals.find(row.original_uid);
    if (original == originals.end() ||
        (manager.workloads[original->second].cluster != cluster && !row.finished)) {
      manager.workloads.push_back(std::move(row));
      continue;
    }
    merged.insert(row.ns + '/' + row.name);
    merge_copy(manager.workloads[original->second], std::move(row));
  }
  return merged;
}

}  // namespace

void merge_worker_report(Report& manager, const std::string& cluster, Report worker) {
  const std::set<std::string> merged = add_rows(manager, cluster, std::move(worker.workloads));
  for (Report::Event& event : worker.events) {
    // The manager's own event says when a dispatched workload ended.
    if ((event.type == "Finished" || event.type == "Failed") && merged.contains(event.workload))
      continue;
    event.cluster = cluster;
    manager.events.push_back(std::move(event));
  }
  std::ranges::stable_sort(manager.events, {}, &Report::Event::time);
  if (manager.nodes.empty()) manager.levels = worker.levels;
  for (status::NodeSummary& node : worker.nodes) {
    node.name.insert(0, cluster + '/');
    node.rack.insert(0, node.rack.empty() ? cluster : cluster + '/');
    manager.nodes.push_back(std::move(node));
  }
  manager.costs.node_hours += worker.costs.node_hours;
  manager.costs.gpu_hours += worker.costs.gpu_hours;
  manager.costs.cost += worker.costs.cost;
  manager.is_scaled |= worker.is_scaled;
}

}  // namespace muster::sim
