#include "dialects/volcano/queues.h"

#include <ranges>
#include <variant>

#include <fmt/format.h>

#include "dialects/catalog.h"
#include "dialects/volcano/group.h"

namespace muster::dialects::volcano {
namespace {

constexpr size_t kMaxQueueDepth = 32;

// A namespace's annotation replaces the default queue, even where a workload names that queue.
std::string requested_queue(const QueueQuery& query, const Labels& namespace_annotations) {
  const std::string& named =
      query.group_options ? query.group_options->queue : query.annotations->queue;
  if (!named.empty() && named != kDefaultQueue) return named;
  const std::string* own = namespace_annotations.find(kVolcanoQueueAnnotation);
  return own && !own->empty() ? *own : std::string(kDefaultQueue);
}

}  // namespace

std::string VolcanoQueues::forest_name(const std::string& name) {
  return "volcano/" + (name.empty() ? "root" : name);
}

bool VolcanoQueues::set(const Object& object, bool exists) {
  const auto* queue = std::get_if<VolcanoQueue>(&object);
  return queue && (exists ? store(*queue) : erase(queue->metadata.name));
}

// Returns whether more than the Queue's status has changed.
bool VolcanoQueues::store(const VolcanoQueue& queue) {
  const auto [entry, added] = queues_.try_emplace(queue.metadata.name, queue);
  const VolcanoQueue known = std::exchange(entry->second, queue);
  if (added || known.spec.parent != queue.spec.parent) find_parents();
  return added || known.spec != queue.spec || known.error != queue.error;
}

bool VolcanoQueues::erase(const std::string& name) {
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

std::optional<std::vector<const VolcanoQueue*>> VolcanoQueues::ancestry(std::string name) const {
  static const VolcanoQueue implicit_default{{.name = std::string(kDefaultQueue)}};
  std::vector<const VolcanoQueue*> ancestors;
  while (!name.empty() && name != "root") {
    const auto known = queues_.find(name);
    if (ancestors.size() == kMaxQueueDepth ||
        (known == queues_.end() && name != implicit_default.metadata.name))
      return std::nullopt;
    name = ancestors.emplace_back(known == queues_.end() ? &implicit_default : &known->second)
               ->spec.parent;
  }
  return ancestors;
}

bool VolcanoQueues::is_in_scope(const std::string& name) const {
  if (!settings_.scope.is_on()) return true;
  const auto ancestors = ancestry(name);
  return ancestors && !ancestors->empty() &&
         settings_.scope.has_tree(ancestors->back()->metadata.name);
}

std::optional<Blocker> VolcanoQueues::blocker_of(const std::string& name,
                                                 const GroupOptions* options) const {
  const auto refuse = [&](const std::string& why,
                          Blocker::Kind kind = Blocker::Kind::Misconfigured) {
    return Blocker{kind, fmt::format("its Volcano queue {} {}", name, why)};
  };
  const auto ancestors = ancestry(name);
  if (!ancestors) {
    return refuse(queues_.contains(name)
                      ? "has a parent that is missing, or parents that form a cycle"
                      : "does not exist");
  }
  if (parents_.contains(name)) return refuse("has children, and only they run work");
  for (const VolcanoQueue* queue : *ancestors) {
    const std::string which =
        queue == ancestors->front() ? "" : fmt::format("is under {}, which ", queue->metadata.name);
    if (!queue->error.empty()) return refuse(which + "is inactive: " + queue->error);
    if (queue->spec.is_closed) return refuse(which + "is closed", Blocker::Kind::Held);
  }
  for (const auto& [resource, most] : ancestors->front()->spec.capability | std::views::reverse) {
    if (options && options->min_resources[resource] > most)
      return refuse(fmt::format("has a capability of {} below its minResources", resource));
  }
  if (is_in_scope(name)) return std::nullopt;
  return Blocker{Blocker::Kind::Misconfigured, "its queue " + name + " is outside the scope"};
}

bool VolcanoQueues::claims(const QueueQuery& query) const {
  if (!query.group_options) {
    return query.names_our_scheduler && query.annotations &&
           query.annotations->system == QueueAnnotations::System::Volcano;
  }
  // An operator may name the scheduler only in its pods, which it has yet to create.
  return query.names_our_scheduler ||
         (!query.has_pods && settings_.is_own_scheduler_name(kVolcano));
}

std::optional<QueuePlacement> VolcanoQueues::place(const QueueQuery& query,
                                                   const Labels& namespace_annotations) {
  if (!claims(query)) return std::nullopt;
  has_grown_ |= !std::exchange(is_used_, true);
  const GroupOptions* options = query.group_options;
  const std::string name = requested_queue(query, namespace_annotations);
  QueuePlacement placement{
      .queue = ancestry(name) && !parents_.contains(name) ? forest_name(name) : "",
      .blocker = blocker_of(name, options),
      .waiting_time =
          options && options->waiting_time ? options->waiting_time : settings_.volcano.waiting_time,
      .preempts = settings_.volcano.preempts,
      .admits_before_pods = options && query.is_planned_gang,
      .orders_child_workloads = !query.group_name.empty()};
  if (placement.orders_child_workloads) placement.limits.all = {{query.group_name}};
  return placement;
}

QueueShare VolcanoQueues::share_of(std::span<const VolcanoQueue* const> ancestors) const {
  using Scope = PreemptionPolicy::Scope;
  using Reclaim = VolcanoSettings::Reclaim;
  const VolcanoQueue& own = *ancestors.front();
  const VolcanoQueue::Spec& spec = own.spec;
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
  for (const VolcanoQueue* queue : ancestors) {
    deserves |= !queue->spec.deserved.empty() || !queue->spec.guarantee.empty();
    if (share.queue.node_rules == NodeRules{}) share.queue.node_rules = queue->spec.node_rules;
  }
  PreemptionPolicy& policy = share.queue.preemption;
  policy.by_pod_priority = settings_.volcano.preempts;
  if (settings_.volcano.preempts) policy.within = Scope::LowerPriority;
  if (settings_.volcano.reclaim == Reclaim::Weighted ||
      (settings_.volcano.reclaim == Reclaim::Deserved && deserves)) {
    policy.borrowers = Scope::Any;
    policy.for_fairness = settings_.volcano.reclaim == Reclaim::Weighted;
  }
  return share;
}

void VolcanoQueues::build_tree(QueueForest& forest) const {
  if (!is_used_ && queues_.empty()) return;
  std::map<std::pair<size_t, std::string>, QueueShare> by_depth;
  const auto add = [&](const std::string& name) {
    if (const auto ancestors = ancestry(name); ancestors && !ancestors->empty())
      by_depth.try_emplace({ancestors->size(), name}, share_of(*ancestors));
  };
  add(std::string(kDefaultQueue));
  for (const auto& [name, queue] : queues_) add(name);
  std::vector<QueueShare> shares = {{{.name = forest_name("")}}};
  for (auto& [place, share] : by_depth) shares.push_back(std::move(share));
  add_share_tree(std::move(shares), forest);
}

}  // namespace muster::dialects::volcano
