#include "engine/quota/queue_nodes.h"

#include <utility>

namespace muster::engine {
namespace {

int pods_on(NodeId node, const QueueNodes::Counts& counts) {
  const auto found = counts.find(node);
  return found == counts.end() ? 0 : found->second;
}

void count_pod(NodeId node, int sign, QueueNodes::Counts& counts) {
  if ((counts[node] += sign) == 0) counts.erase(node);
}

}  // namespace

void QueueNodes::replace(Use& held, Use wanted) {
  if (held == wanted) return;
  count(held, -1);
  held = std::move(wanted);
  count(held, 1);
}

bool QueueNodes::has_others(NodeId node, QueueId queue) const {
  return pods_on(node, total_.all) > pods_on(node, of(queue));
}

bool QueueNodes::has_endless_others(NodeId node, QueueId queue) const {
  return pods_on(node, total_.endless) > pods_on(node, endless_of(queue));
}

const QueueNodes::Nodes& QueueNodes::at(QueueId queue) const {
  static const Nodes none;
  return queue < queues_.size() ? queues_[queue] : none;
}

Amount QueueNodes::endless_accelerators(CellId cell) const {
  const auto total = endless_accelerators_.find(cell);
  return total == endless_accelerators_.end() ? 0 : total->second;
}

void QueueNodes::count_endless(CellId cell, NodeId node, int sign) {
  const auto [entry, is_first] = endless_nodes_.try_emplace({cell, node});
  EndlessNode& counted = entry->second;
  if (is_first) counted.accelerators = ledger_.node(node).accelerators();
  const bool is_last = (counted.pods += sign) == 0;
  if (is_first || is_last) endless_accelerators_[cell] += sign * counted.accelerators;
  if (is_last) endless_nodes_.erase(entry);
}

void QueueNodes::count(const Use& use, int sign) {
  if (use.nodes.empty()) return;
  if (use.queue >= queues_.size()) queues_.resize(use.queue + 1);
  if (use.is_endless) {
    for (const NodeId node : use.nodes) count_endless(use.cell, node, sign);
  }
  for (Nodes* nodes : {&queues_[use.queue], &total_}) {
    for (const NodeId node : use.nodes) {
      count_pod(node, sign, nodes->all);
      if (use.is_endless) count_pod(node, sign, nodes->endless);
    }
  }
}

}  // namespace muster::engine
