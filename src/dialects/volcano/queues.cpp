#include "dialects/volcano/queues.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {
namespace {

namespace volcano = dialects::volcano;

constexpr size_t kMaxDepth = 32;

std::string forest_name(const std::string& name) {
  return std::string(VolcanoQueues::kPrefix) + (name.empty() ? "root" : name);
}

}  // namespace

bool VolcanoQueues::set(const volcano::VolcanoQueue& queue) {
  const auto [entry, added] = queues_.try_emplace(queue.metadata.name, queue);
  const volcano::VolcanoQueue known = std::exchange(entry->second, queue);
  if (added || known.spec.parent != queue.spec.parent) find_parents();
  return added || known.spec != queue.spec || known.error != queue.error;
}

bool VolcanoQueues::remove(const std::string& name) {
  const bool removed = queues_.erase(name) > 0;
  find_parents();
  return removed;
}

void VolcanoQueues::find_parents() {
  parents_ = {"root"};
  for (const auto& [name, queue] : queues_) {
    if (!queue.spec.parent.empty()) parents_.insert(queue.spec.parent);
  }
}

std::optional<std::vector<const volcano::VolcanoQueue*>> VolcanoQueues::ancestry(
    std::string name) const {
  static const volcano::VolcanoQueue usual{{.name = std::string(volcano::kDefaultQueue)}};
  std::vector<const volcano::VolcanoQueue*> line;
  while (!name.empty() && name != "root") {
    const auto known = queues_.find(name);
    if (line.size() == kMaxDepth || (known == queues_.end() && name != usual.metadata.name))
      return std::nullopt;
    name = line.emplace_back(known == queues_.end() ? &usual : &known->second)->spec.parent;
  }
  return line;
}

bool VolcanoQueues::is_in_scope(const std::string& name, const ManagedScope& managed_scope) const {
  if (!managed_scope.is_on()) return true;
  const auto line = ancestry(name);
  return line && !line->empty() && managed_scope.has_tree(line->back()->metadata.name);
}

std::string VolcanoQueues::inactive_reason(const std::string& name) const {
  const auto line = ancestry(name);
  if (!line) {
    return queues_.contains(name) ? "has a parent that is missing, or parents that form a cycle"
                                  : "does not exist";
  }
  for (const volcano::VolcanoQueue* queue : *line) {
    const std::string which =
        queue == line->front() ? "" : fmt::format("is under {}, which ", queue->metadata.name);
    if (!queue->error.empty()) return which + "is inactive: " + queue->error;
    if (queue->spec.is_closed) return which + "is closed";
  }
  return {};
}

QueuePlacement VolcanoQueues::place(std::string queue, const Labels& namespace_annotations,
                                    const volcano::GroupOptions* terms) {
  has_grown_ |= !std::exchange(is_used_, true);
  if (queue.empty() || queue == volcano::kDefaultQueue) {
    const std::string* own = namespace_annotations.find(dialects::kVolcanoQueueAnnotation);
    queue = own && !own->empty() ? *own : std::string(volcano::kDefaultQueue);
  }
  QueuePlacement placement{
      .waiting_time = terms && terms->waiting_time ? terms->waiting_time : settings_.waiting_time,
      .preempts = settings_.preempts};
  const auto line = ancestry(queue);
  const bool is_leaf = line && !parents_.contains(queue);
  if (is_leaf) placement.queue = forest_name(queue);
  std::string fault =
      line && !is_leaf ? "has children, and only they run work" : inactive_reason(queue);
  if (fault.empty() && terms) {
    for (const auto& [resource, most] : line->front()->spec.capability) {
      if (terms->min_resources[resource] > most)
        fault = fmt::format("has a capability of {} below its minResources", resource);
    }
  }
  if (fault.empty()) return placement;
  placement.blocker = {
      fault.ends_with("closed") ? Blocker::Kind::Held : Blocker::Kind::Misconfigured,
      fmt::format("its Volcano queue {} {}", queue, fault)};
  return placement;
}

QueueShare VolcanoQueues::share_of(std::span<const volcano::VolcanoQueue* const> line) const {
  using Reach = PreemptionPolicy::Scope;
  using Reclaim = VolcanoSettings::Reclaim;
  const volcano::VolcanoQueue& own = *line.front();
  const volcano::VolcanoQueue::Spec& spec = own.spec;
  QueueShare share{{.name = forest_name(own.metadata.name),
                    .parent = forest_name(spec.parent),
                    .weight = static_cast<double>(spec.weight),
                    .priority = spec.priority,
                    .shielded = !spec.reclaimable}};
  share.is_leaf = !parents_.contains(own.metadata.name);
  if (!own.error.empty()) return share;
  share.guaranteed = spec.guarantee;
  share.deserved = spec.deserved;
  share.max = spec.capability;
  bool deserves = false;
  for (const volcano::VolcanoQueue* queue : line) {
    deserves |= !queue->spec.deserved.empty() || !queue->spec.guarantee.empty();
    if (share.queue.node_rules == NodeRules{}) share.queue.node_rules = queue->spec.node_rules;
  }
  PreemptionPolicy& policy = share.queue.preemption;
  policy.by_pod_priority = settings_.preempts;
  if (settings_.preempts) policy.within = Reach::LowerPriority;
  if (settings_.reclaim == Reclaim::Weighted ||
      (settings_.reclaim == Reclaim::Deserved && deserves)) {
    policy.borrowers = Reach::Any;
    policy.for_fairness = settings_.reclaim == Reclaim::Weighted;
  }
  return share;
}

void VolcanoQueues::build_tree(QueueForest& forest) const {
  if (!is_used_ && queues_.empty()) return;
  std::map<std::pair<size_t, std::string>, QueueShare> by_depth;
  const auto add = [&](const std::string& name) {
    if (const auto line = ancestry(name); line && !line->empty())
      by_depth.try_emplace({line->size(), name}, share_of(*line));
  };
  add(std::string(volcano::kDefaultQueue));
  for (const auto& [name, queue] : queues_) add(name);
  std::vector<QueueShare> shares = {{{.name = forest_name("")}}};
  for (auto& [place, share] : by_depth) shares.push_back(std::move(share));
  add_share_tree(std::move(shares), forest);
}

}  // namespace muster::cache
