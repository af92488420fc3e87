#include "engine/pending/class_queue.h"

#include <algorithm>
#include <tuple>

namespace muster::engine {
namespace {

std::vector<ShapeRef> shapes_of(const Workload& workload) {
  std::vector<ShapeRef> shapes;
  (workload.tree ? *workload.tree : workload.root).for_each_member([&](const Member& member) {
    if (shapes.empty() || shapes.back() != member.profile->shape) {
      shapes.push_back(member.profile->shape);
    }
  });
  return shapes;
}

int32_t preempting_priority(const Workload& workload) {
  return workload.preempts ? workload.pod_priority : INT32_MIN;
}

Duration max_stay_of(const Timing& timing) {
  if (timing.backfills) return {};
  return timing.limit ? *timing.limit + timing.grace_period : Duration::max();
}

// Giving no time limit must not be better than giving a long one.
Duration requested_time_of(const Timing& timing) {
  constexpr Duration kShortest = std::chrono::minutes(1);
  constexpr Duration kLongest = std::chrono::weeks(1);
  return std::clamp(timing.limit.value_or(kLongest), kShortest, kLongest);
}

bool is_uniform(const Group& group) {
  if (!group.children.empty() || group.members.empty()) return false;
  // If members have finished, the slices that are left may be of any size.
  const bool has_gaps = group.members.back().position + 1 != std::ssize(group.members);
  return (group.topology_request.slices.empty() || !has_gaps) &&
         std::ranges::all_of(group.members, [&](const Member& member) {
           return member.profile->shape == group.members[0].profile->shape;
         });
}

}  // namespace

// Increments are named by their numbers, and "worker-2" goes before "worker-10".
bool QueueEntry::operator<(const QueueEntry& other) const {
  const size_t length = is_increment ? name->size() : 0;
  const size_t other_length = other.is_increment ? other.name->size() : 0;
  return std::tie(is_new, other.priority, is_increment, created, length, *name, id) <
         std::tie(other.is_new, priority, other.is_increment, other.created, other_length,
                  *other.name, other.id);
}

void EquivalenceClass::for_each_least_charges(absl::FunctionRef<void(const Charges&)> visit) const {
  if (has_other_quorums || !flavor_options || flavor_options->needs.empty()) return visit({});
  for (const FlavorOptions::Option& option : flavor_options->needs[0].options)
    visit(option.charges);
}

ClassQueue::ClassKey ClassQueue::key_of(WorkloadId id, const Workload& workload, EntryKind kind) {
  const Group& group = workload.root;
  if (kind != EntryKind::Shared || !is_uniform(group) || workload.timing.due != kNever ||
      workload.tree)
    return {.alone = id};
  const CopyOnWrite<QueueBinding>& binding = workload.queue_binding;
  const bool is_limited =
      binding && std::ranges::any_of(binding->usage_limits.all, &UsageLimit::has_limits);
  return {.shape = group.members[0].profile->shape,
          .count = group.members.size(),
          .priority = workload.priority,
          .pod_priority = preempting_priority(workload),
          .minimum = binding ? binding->min_pods : group.minimum,
          .topology_request = group.topology_request,
          .resource_quotas = binding ? binding->resource_quotas : std::vector<ResourceQuotaUse>(),
          .anchors = group.anchors,
          .is_increment = workload.is_increment(),
          .flavors = binding->flavors,
          .waived = binding->waived,
          .limits = is_limited ? binding->usage_limits : UsageLimits{}};
}

ClassQueue::Position ClassQueue::add(WorkloadId id, const Workload& workload, EntryKind kind) {
  const QueueEntry entry{kind != EntryKind::InProgress,
                         workload.is_increment(),
                         workload.priority,
                         workload.created,
                         &workload.name,
                         id,
                         max_stay_of(workload.timing),
                         requested_time_of(workload.timing),
                         workload.is_under_way ? workload.created : workload.timing.due};
  const auto [found, added] = classes_.try_emplace(key_of(id, workload, kind));
  EquivalenceClass& equivalence_class = found->second;
  if (added) {
    equivalence_class.shapes = shapes_of(workload);
    equivalence_class.pods = workload.root.size();
    equivalence_class.priority = workload.priority;
    equivalence_class.pod_priority = preempting_priority(workload);
    equivalence_class.has_reservation = kind == EntryKind::Reserved;
    equivalence_class.has_other_quorums = static_cast<bool>(workload.tree);
  }
  if (added || entry < equivalence_class.head()) {
    if (!added) heads_for(equivalence_class).erase(equivalence_class.head());
    if (equivalence_class.is_inadmissible || &equivalence_class == visited_up_to_) rewind();
    heads_for(equivalence_class).emplace(entry, &equivalence_class);
  }
  equivalence_class.entries.insert(equivalence_class.entries.end(), entry);
  if (entry.max_stay == Duration::max()) return {found, entry};
  equivalence_class.time_limited.insert(entry);
  const bool is_shortest = equivalence_class.time_limited.begin()->id == id;
  if (is_shortest && equivalence_class.is_inadmissible && !equivalence_class.is_infeasible &&
      !equivalence_class.lacks_only_capacity)
    activate(equivalence_class);
  return {found, entry};
}

void ClassQueue::remove(const Position& position) {
  EquivalenceClass& equivalence_class = position.equivalence_class();
  if (position.entry.max_stay != Duration::max())
    equivalence_class.time_limited.erase(position.entry);
  if (equivalence_class.head().id != position.entry.id) {
    equivalence_class.entries.erase(position.entry);
    return;
  }
  if (&equivalence_class == visited_up_to_) rewind();
  equivalence_class.entries.erase(equivalence_class.entries.begin());
  heads_for(equivalence_class).erase(position.entry);
  if (equivalence_class.entries.empty()) {
    stop_watching(equivalence_class);
    classes_.erase(position.class_iterator);
  } else {
    heads_for(equivalence_class).emplace(equivalence_class.head(), &equivalence_class);
  }
}

EquivalenceClass& ClassQueue::first() const {
  EquivalenceClass* first = nullptr;
  for (const Heads* heads : {&active_, &inadmissible_, &infeasible_}) {
    if (!heads->empty() && (!first || heads->begin()->first < first->head()))
      first = heads->begin()->second;
  }
  return *first;
}

EquivalenceClass* ClassQueue::first_gang() const {
  EquivalenceClass* first = nullptr;
  for (const Heads* heads : {&active_, &inadmissible_, &infeasible_}) {
    const auto gang =
        std::ranges::find_if(*heads, [](const auto& head) { return !head.first.is_increment; });
    if (gang != heads->end() && (!first || gang->first < first->head())) first = gang->second;
  }
  return first;
}

void ClassQueue::for_each_inadmissible(
    absl::FunctionRef<bool(const EquivalenceClass&)> visit) const {
  for (const auto& [entry, equivalence_class] : inadmissible_) {
    if (!visit(*equivalence_class)) return;
  }
}

// A requeue goes only as far as the first active class, since that one may take what was freed.
EquivalenceClass* ClassQueue::next(uint64_t requeue,
                                   absl::FunctionRef<bool(EquivalenceClass&)> should_retry,
                                   int64_t& budget) {
  auto head = first_unvisited();
  for (; head != inadmissible_.end() && (active_.empty() || head->first < active_.begin()->first);
       ++head) {
    if (budget <= 0) return nullptr;
    --budget;
    EquivalenceClass& equivalence_class = *head->second;
    if (equivalence_class.last_requeue < requeue && should_retry(equivalence_class))
      return &equivalence_class;
    equivalence_class.last_requeue = std::max(equivalence_class.last_requeue, requeue);
    visited_up_to_ = &equivalence_class;
  }
  return next_active();
}

void ClassQueue::mark_inadmissible(
    EquivalenceClass& equivalence_class, uint64_t requeue,
    const std::vector<std::shared_ptr<const PodCounts>>& pod_counts) {
  if (!std::exchange(equivalence_class.is_inadmissible, true))
    inadmissible_.insert(active_.extract(equivalence_class.head()));
  equivalence_class.last_requeue = requeue;
  stop_watching(equivalence_class);
  for (const auto& counts : pod_counts)
    equivalence_class.watched_counts.emplace_back(counts, counts->fingerprint);
  watching_classes_ += equivalence_class.watched_counts.empty() ? 0 : 1;
}

void ClassQueue::mark_infeasible(EquivalenceClass& equivalence_class) {
  if (!std::exchange(equivalence_class.is_infeasible, true))
    infeasible_.insert(inadmissible_.extract(equivalence_class.head()));
  stop_watching(equivalence_class);
}

void ClassQueue::stop_watching(EquivalenceClass& equivalence_class) {
  watching_classes_ -= equivalence_class.watched_counts.empty() ? 0 : 1;
  equivalence_class.watched_counts.clear();
}

void ClassQueue::activate(EquivalenceClass& equivalence_class) {
  active_.insert(heads_for(equivalence_class).extract(equivalence_class.head()));
  equivalence_class.is_inadmissible = equivalence_class.is_infeasible = false;
  stop_watching(equivalence_class);
}

void ClassQueue::activate_inadmissible() {
  while (!inadmissible_.empty()) activate(*inadmissible_.begin()->second);
}

void ClassQueue::forget_unmet_needs() {
  for (auto& [key, equivalence_class] : classes_) equivalence_class.unmet_needs.clear();
}

void ClassQueue::activate_infeasible(
    absl::FunctionRef<bool(const EquivalenceClass&)> should_retry) {
  std::vector<EquivalenceClass*> retried;
  for (const auto& [entry, equivalence_class] : infeasible_) {
    if (should_retry(*equivalence_class)) retried.push_back(equivalence_class);
  }
  for (EquivalenceClass* equivalence_class : retried) activate(*equivalence_class);
}

bool ClassQueue::activate_on_pod_count_changes() {
  if (watching_classes_ == 0) return false;
  const auto has_changed = [](const auto& watch) {
    return watch.first->fingerprint != watch.second;
  };
  std::vector<EquivalenceClass*> changed;
  for (const auto& [entry, equivalence_class] : inadmissible_) {
    if (std::ranges::any_of(equivalence_class->watched_counts, has_changed))
      changed.push_back(equivalence_class);
  }
  for (EquivalenceClass* equivalence_class : changed) activate(*equivalence_class);
  return !changed.empty();
}

}  // namespace muster::engine
