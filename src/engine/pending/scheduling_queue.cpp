#include "engine/pending/scheduling_queue.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

namespace muster::engine {
namespace {

// What a requeue costs for each sub-queue that it visits.
constexpr int64_t kStepsPerVisit = 4;

Workload with_fewest_members(Workload spec) {
  std::vector<Member>& members = spec.root.members;
  members.resize(std::min<size_t>(members.size(), *spec.queue_binding->min_pods));
  return spec;
}

// The namespace of work without a queue. Work in progress has a name that no namespace can have.
const std::string& tenant_of(const Workload& spec, ClassQueue::EntryKind kind) {
  static const std::string in_progress = "/";
  const std::string* ns = &in_progress;
  if (kind == ClassQueue::EntryKind::InProgress) return *ns;
  spec.root.for_each_pod_set([&](const Group& set) { ns = &set.members[0].profile->ns; });
  return *ns;
}

}  // namespace

QueueHandle SchedulingQueue::add(WorkloadId id, const Workload& spec, ClassQueue::EntryKind kind,
                                 QueueId queue) {
  SubQueue& sub_queue = queue == kNone ? order_.sub_queue_without_quota(tenant_of(spec, kind))
                                       : order_.sub_queue_for(queue, *spec.queue_binding);
  const QueueHandle handle{&sub_queue, sub_queue.classes.add(id, spec, kind)};
  if (EquivalenceClass& own = handle.equivalence_class(); queue != kNone && !own.flavor_options) {
    own.flavor_options =
        FlavorOptions::of(spec.queue_binding->min_pods ? with_fewest_members(spec) : spec, queue,
                          quota_tracker_.quotas(), settings_.charging);
    sub_queue.add_least_charges(own);
  }
  end_backoff(sub_queue);
  if (!std::exchange(sub_queue.is_listed, true)) listed_.push_back(&sub_queue);
  // The workload may give the sub-queue a better key than the one in the heap.
  if (queue == kNone && sub_queue.is_active) order_.invalidate();
  sub_queue.activate();
  return handle;
}

void SchedulingQueue::remove_queues() {
  throttler_.release_all();
  while (SubQueue* sub_queue = backoff_.due_by(kNever)) end_backoff(*sub_queue);
  std::erase_if(listed_, [](const SubQueue* sub_queue) { return sub_queue->queue != kNone; });
  order_.remove_queues();
}

void SchedulingQueue::begin_cycle(Time now) {
  now_ = now;
  throttler_.begin_cycle(now);
  while (SubQueue* sub_queue = backoff_.due_by(now)) end_backoff(*sub_queue);
  order_.begin_cycle(now);
}

WorkloadId SchedulingQueue::next() {
  for (;;) {
    const SortKey* best = order_.next(std::bind_front(&SchedulingQueue::next_class, this));
    if (SubQueue* ahead = backoff_.next(best)) {
      ahead->classes.rewind();
      if (ahead->is_active) order_.invalidate_all();
      ahead->activate();
    } else if (best) {
      return best->entry.id;
    } else {
      hints_.clear_freed_nodes(requeue_);
      return WorkloadId::None;
    }
  }
}

void SchedulingQueue::end_backoff(QueueId queue) {
  for (SubQueue& sub_queue : order_.sub_queues_of(queue)) end_backoff(sub_queue);
}

void SchedulingQueue::end_backoff(SubQueue& sub_queue) {
  if (!sub_queue.is_backing_off) return;
  backoff_.remove(sub_queue);
  sub_queue.starved_at.reset();
  if (std::exchange(sub_queue.is_owed_retry, false)) sub_queue.classes.activate_inadmissible();
  needs_requeue_ = sub_queue.is_owed_requeue = sub_queue.is_listed = true;
  listed_.push_back(&sub_queue);
}

EquivalenceClass* SchedulingQueue::next_class(SubQueue& sub_queue) {
  const ClassQueue& classes = sub_queue.classes;
  if (classes.empty() || throttler_.throttle_if_spent(sub_queue)) return nullptr;
  if (sub_queue.strict) return next_class_in_strict_order(sub_queue);
  if (sub_queue.last_requeue == requeue_ || hints_.is_starved(sub_queue))
    return classes.next_active();
  if (hints_.starve_by_least_charges(sub_queue)) {
    sub_queue.last_requeue = requeue_;
    return classes.next_active();
  }

  const int64_t allowed = throttler_.budget_of(sub_queue);
  int64_t left = allowed;
  EquivalenceClass* found = continue_requeue(sub_queue, left);
  if (left < allowed) throttler_.spend(sub_queue, allowed - left);
  if (found || throttler_.throttle_if_spent(sub_queue)) return found;
  sub_queue.last_requeue = requeue_;
  hints_.starve_by_classes(sub_queue);
  return nullptr;
}

// Only increments that are ahead of the first gang may be tried beside that gang.
EquivalenceClass* SchedulingQueue::next_class_in_strict_order(SubQueue& sub_queue) {
  EquivalenceClass* first = sub_queue.classes.first_gang();
  if (first != &sub_queue.classes.first()) {
    int64_t budget = INT64_MAX;
    EquivalenceClass* found = continue_requeue(sub_queue, budget);
    if (!first || (found && found->head() < first->head())) return found;
  }
  if (!first->is_inadmissible || (!first->is_infeasible && first->last_requeue != requeue_ &&
                                  hints_.should_retry(sub_queue, *first)))
    return first;
  first->last_requeue = requeue_;
  return nullptr;
}

EquivalenceClass* SchedulingQueue::continue_requeue(SubQueue& sub_queue, int64_t& budget) {
  const auto should_retry = [&](EquivalenceClass& one) {
    return hints_.should_retry(sub_queue, one);
  };
  return sub_queue.classes.next(requeue_, should_retry, budget);
}

void SchedulingQueue::mark_inadmissible(const QueueHandle& handle, const PlanResult& result) {
  SubQueue& sub_queue = *handle.sub_queue;
  EquivalenceClass& refused = handle.equivalence_class();
  sub_queue.starved_at.reset();
  hints_.on_refusal(sub_queue, refused, result);
  sub_queue.classes.mark_inadmissible(refused, requeue_, result.pod_counts);
  watches_pod_counts_ |= !result.pod_counts.empty();
  int64_t steps = kStepsPerRefusal + result.steps;
  if (result.lacks_only_capacity && !refused.was_feasible) {
    refused.was_feasible = hints_.is_feasible(refused, steps);
    if (!refused.was_feasible) sub_queue.classes.mark_infeasible(refused);
  }
  if (sub_queue.is_throttled) return;
  throttler_.spend(sub_queue, steps);
  retry_budget_.spend(steps, now_);
}

void SchedulingQueue::on_freed(const NodeSet& nodes) {
  hints_.on_freed(nodes);
  backoff_.rewind();
}

void SchedulingQueue::requeue_inadmissible(bool follows_event) {
  ++requeue_;
  needs_requeue_ = false;
  std::erase_if(listed_, [&](SubQueue* sub_queue) {
    if (sub_queue->is_throttled) return false;
    sub_queue->classes.rewind();
    if (follows_event && !sub_queue->classes.empty() && should_back_off(*sub_queue))
      backoff_.add(*sub_queue, now_);
    sub_queue->is_owed_requeue = false;
    sub_queue->is_listed = !sub_queue->classes.empty() && !sub_queue->is_backing_off;
    if (sub_queue->is_listed && !hints_.is_starved(*sub_queue)) sub_queue->activate();
    return !sub_queue->is_listed;
  });
  retry_budget_.spend(kStepsPerVisit * std::ssize(listed_), now_);
  order_.invalidate_all();
}

bool SchedulingQueue::should_back_off(const SubQueue& sub_queue) const {
  return retry_budget_.is_empty(now_) && !sub_queue.is_active && !sub_queue.is_owed_requeue &&
         sub_queue.classes.first().head().is_new;
}

void SchedulingQueue::activate_inadmissible() {
  for (SubQueue& sub_queue : order_.sub_queues()) {
    sub_queue.is_owed_retry = sub_queue.is_backing_off;
    sub_queue.classes.forget_unmet_needs();
    sub_queue.classes.activate_inadmissible();
    sub_queue.activate();
  }
}

void SchedulingQueue::activate_preemptors() {
  for (SubQueue& sub_queue : order_.sub_queues()) {
    sub_queue.is_owed_retry = sub_queue.is_backing_off;
    if (sub_queue.is_backing_off) continue;
    sub_queue.classes.activate_inadmissible();
    sub_queue.activate();
  }
}

void SchedulingQueue::activate_infeasible(const NodeSet& changed_nodes) {
  // With more changed nodes than this, every class is retried without a test.
  constexpr std::ptrdiff_t kMaxTestedNodes = 16;
  if (changed_nodes.empty()) return;
  const auto should_retry = [&](const EquivalenceClass& one) {
    return std::ranges::distance(changed_nodes) > kMaxTestedNodes ||
           std::ranges::any_of(changed_nodes,
                               [&](NodeId node) { return hints_.could_use(node, one); });
  };
  for (SubQueue& sub_queue : order_.sub_queues()) {
    sub_queue.classes.activate_infeasible(should_retry);
    sub_queue.activate();
  }
}

void SchedulingQueue::activate_on_pod_count_changes() {
  if (!std::exchange(watches_pod_counts_, false)) return;
  for (SubQueue& sub_queue : order_.sub_queues()) {
    if (sub_queue.classes.activate_on_pod_count_changes()) sub_queue.activate();
    watches_pod_counts_ |= sub_queue.classes.watches_pod_counts();
  }
}

void SchedulingQueue::for_each_queue(absl::FunctionRef<void(const ClassQueue&, bool)> visit) const {
  for (const SubQueue& sub_queue : order_.sub_queues()) {
    if (!sub_queue.classes.empty()) visit(sub_queue.classes, sub_queue.strict);
  }
}

std::vector<std::vector<QueueEntry>> SchedulingQueue::ordered_sequences() const {
  std::vector<std::vector<QueueEntry>> sequences;
  for_each_queue([&](const ClassQueue& classes, bool strict) {
    const EquivalenceClass* first = strict ? classes.first_gang() : nullptr;
    std::vector<QueueEntry> in_strict_order;
    classes.for_each_class([&](const EquivalenceClass& one) {
      if (!one.head().is_new) return;
      std::vector<QueueEntry>& sequence =
          first && !(one.head() < first->head()) ? in_strict_order : sequences.emplace_back();
      sequence.insert(sequence.end(), one.entries.begin(), one.entries.end());
    });
    std::ranges::sort(in_strict_order, std::less());
    if (!in_strict_order.empty()) sequences.push_back(std::move(in_strict_order));
  });
  return sequences;
}

}  // namespace muster::engine
