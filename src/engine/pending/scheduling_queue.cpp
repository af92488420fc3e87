#include "engine/pending/scheduling_queue.h"

#include <algorithm>
#include <tuple>

namespace muster::engine {
namespace {

// Past this many, comparing them costs more than it saves.
constexpr size_t kMaxLeastAsks = 16;

bool asks_no_more(const Charges& small, const Charges& large) {
  return std::ranges::all_of(small, [&](const Charge& charge) {
    const auto* same = std::ranges::find(large, charge.cell, &Charge::cell);
    return same != large.end() && charge.amount <= same->amount;
  });
}

Workload smallest_part_of(Workload workload) {
  std::vector<Member>& members = workload.root.members;
  members.resize(std::min<size_t>(members.size(), *workload.queue_binding->min_pods));
  return workload;
}

bool is_of_use(const Ledger& ledger, NodeId node, const EquivalenceClass& equivalence_class) {
  return std::ranges::any_of(equivalence_class.shapes, [&](const ShapeRef& shape) {
    return NodeFit::could_ever_hold(ledger.node(node), *shape);
  });
}

// No namespace has the name that stands for entitled work.
const std::string& tenant_of(const Workload& workload, ClassQueue::EntryKind kind) {
  static const std::string entitled = "/";
  const std::string* ns = &entitled;
  if (kind == ClassQueue::EntryKind::InProgress) return *ns;
  workload.root.for_each_pod_set([&](const Group& set) { ns = &set.members[0].profile->ns; });
  return *ns;
}

}  // namespace

SchedulingQueue::QueueHandle SchedulingQueue::add(WorkloadId id, const Workload& workload,
                                                  ClassQueue::EntryKind kind, QueueId queue) {
  SubQueue& sub_queue = queue == kNone ? unqueued_lane(tenant_of(workload, kind))
                                       : lane_for(queue, *workload.queue_binding);
  const QueueHandle queue_handle{&sub_queue, sub_queue.classes.add(id, workload, kind)};
  if (EquivalenceClass& equivalence_class = queue_handle.equivalence_class();
      queue != kNone && !equivalence_class.flavor_options) {
    equivalence_class.flavor_options =
        FlavorOptions::of(workload.queue_binding->min_pods ? smallest_part_of(workload) : workload,
                          queue, quota_tracker_.quotas(), settings_.charging);
    add_ask(sub_queue, equivalence_class);
  }
  // Its claim may have grown stronger.
  if (queue == kNone && sub_queue.is_active) top_.invalidate();
  sub_queue.activate();
  return queue_handle;
}

void SchedulingQueue::add_ask(SubQueue& sub_queue, const EquivalenceClass& equivalence_class) {
  std::vector<Charges>& asks = sub_queue.least_asks;
  const auto add = [&](const Charges& ask) {
    if (std::ranges::any_of(asks, [&](const Charges& known) { return asks_no_more(known, ask); })) {
      return;
    }
    std::erase_if(asks, [&](const Charges& known) { return asks_no_more(ask, known); });
    asks.push_back(ask);
  };
  if (equivalence_class.has_other_quorums || equivalence_class.flavor_options->needs.empty() ||
      asks.size() > kMaxLeastAsks)
    return add({});
  for (const FlavorOptions::Option& option : equivalence_class.flavor_options->needs[0].options)
    add(option.charges);
}

void SchedulingQueue::remove(const QueueHandle& queue_handle) {
  queue_handle.sub_queue->classes.remove(queue_handle.position);
  if (queue_handle.sub_queue->strict) queue_handle.sub_queue->activate();
}

void SchedulingQueue::remove_queues() {
  clear_bench(true);
  top_ = {};
  branches_.clear();
  std::erase_if(sub_queues_, [](const auto& entry) { return entry.second.queue != kNone; });
  for (auto& [key, sub_queue] : sub_queues_) {
    ++top_.child_count;
    sub_queue.is_active = false;
    sub_queue.activate();
  }
}

const std::string* SchedulingQueue::blocked_by(const QueueHandle& queue_handle) {
  if (!queue_handle.sub_queue->strict) return nullptr;
  const EquivalenceClass* first = queue_handle.sub_queue->classes.first_gang();
  return first && first->head() < queue_handle.position.entry ? first->head().name : nullptr;
}

WorkloadId SchedulingQueue::shorter_in_class(const QueueHandle& queue_handle) {
  const auto& bounded = queue_handle.equivalence_class().time_limited;
  const bool has_one = !queue_handle.sub_queue->strict && !bounded.empty() &&
                       bounded.begin()->max_stay < queue_handle.position.entry.max_stay;
  return has_one ? bounded.begin()->id : WorkloadId::None;
}

void SchedulingQueue::for_each_queue(absl::FunctionRef<void(const ClassQueue&, bool)> visit) const {
  for (const auto& [key, sub_queue] : sub_queues_) {
    if (!sub_queue.classes.empty()) visit(sub_queue.classes, sub_queue.strict);
  }
}

std::vector<std::vector<QueueEntry>> SchedulingQueue::ordered_sequences() const {
  std::vector<std::vector<QueueEntry>> files;
  for_each_queue([&](const ClassQueue& classes, bool strict) {
    const EquivalenceClass* first = strict ? classes.first_gang() : nullptr;
    std::vector<QueueEntry> in_strict_order;
    classes.for_each_class([&](const EquivalenceClass& equivalence_class) {
      if (!equivalence_class.head().is_new) return;
      std::vector<QueueEntry>& file = first && !(equivalence_class.head() < first->head())
                                          ? in_strict_order
                                          : files.emplace_back();
      file.insert(file.end(), equivalence_class.entries.begin(), equivalence_class.entries.end());
    });
    std::ranges::sort(in_strict_order, std::less());
    if (!in_strict_order.empty()) files.push_back(std::move(in_strict_order));
  });
  return files;
}

void SchedulingQueue::requeue_inadmissible(const NodeSet& freed) {
  ++offer_;
  for (const NodeId node : freed) on_offer_.insert(node);
  for (auto& [key, sub_queue] : sub_queues_) {
    if (sub_queue.is_throttled) continue;
    sub_queue.classes.rewind();
    if (!sub_queue.classes.empty() && !is_starved(sub_queue)) sub_queue.activate();
  }
  top_.invalidate_all();
}

void SchedulingQueue::activate_inadmissible() {
  for (auto& [key, sub_queue] : sub_queues_) {
    sub_queue.classes.activate_inadmissible();
    sub_queue.activate();
  }
}

void SchedulingQueue::activate_infeasible(const NodeSet& changed) {
  constexpr std::ptrdiff_t kMostChecked = 16;
  if (changed.empty()) return;
  const auto may_gain = [&](const EquivalenceClass& equivalence_class) {
    return std::ranges::distance(changed) > kMostChecked ||
           std::ranges::any_of(
               changed, [&](NodeId node) { return is_of_use(ledger_, node, equivalence_class); });
  };
  for (auto& [key, sub_queue] : sub_queues_) {
    sub_queue.classes.activate_infeasible(may_gain);
    sub_queue.activate();
  }
}

void SchedulingQueue::activate_on_pod_count_changes() {
  if (!std::exchange(watches_tallies_, false)) return;
  for (auto& [key, sub_queue] : sub_queues_) {
    if (sub_queue.classes.activate_on_pod_count_changes()) sub_queue.activate();
    watches_tallies_ |= sub_queue.classes.watches_pod_counts();
  }
}

EquivalenceClass* SchedulingQueue::next_in_strict_order(SubQueue& sub_queue) {
  EquivalenceClass* first = sub_queue.classes.first_gang();
  if (first != &sub_queue.classes.first()) {
    int64_t budget = INT64_MAX;
    EquivalenceClass* next = sub_queue.classes.next(
        offer_,
        [&](EquivalenceClass& equivalence_class) { return has_hope(sub_queue, equivalence_class); },
        budget);
    if (!first || (next && next->head() < first->head())) return next;
  }
  if (!first->is_inadmissible ||
      (!first->is_infeasible && first->last_requeue != offer_ && has_hope(sub_queue, *first)))
    return first;
  first->last_requeue = offer_;
  return nullptr;
}

EquivalenceClass* SchedulingQueue::next_line(SubQueue& sub_queue) {
  if (sub_queue.classes.empty() || must_sit_out(sub_queue)) return nullptr;
  if (sub_queue.strict) return next_in_strict_order(sub_queue);
  if (sub_queue.last_offer == offer_ || is_starved(sub_queue))
    return sub_queue.classes.next_active();

  const auto within_reach = [&](const Charges& ask) {
    return is_within_reach(sub_queue, sub_queue.classes.first().priority, ask);
  };
  if (sub_queue.queue != kNone && std::ranges::none_of(sub_queue.least_asks, within_reach)) {
    sub_queue.last_offer = offer_;
    sub_queue.starved_at = quota_revision(sub_queue);
    return sub_queue.classes.next_active();
  }
  if (EquivalenceClass* equivalence_class = offer_around(sub_queue)) return equivalence_class;
  if (must_sit_out(sub_queue)) return nullptr;
  sub_queue.last_offer = offer_;
  if (sub_queue.queue != kNone) note_refusal_of_all(sub_queue);
  return nullptr;
}

// The smallest asks may have left, and have let the offer in for nothing.
void SchedulingQueue::note_refusal_of_all(SubQueue& sub_queue) {
  sub_queue.least_asks.clear();
  bool could_have_quota = false;
  sub_queue.classes.for_each_inadmissible([&](const EquivalenceClass& equivalence_class) {
    add_ask(sub_queue, equivalence_class);
    could_have_quota = could_have_quota || is_within_reach(sub_queue, equivalence_class);
    return true;
  });
  if (!could_have_quota) sub_queue.starved_at = quota_revision(sub_queue);
}

uint64_t SchedulingQueue::quota_revision(const SubQueue& sub_queue) const {
  return quota_tracker_.revision(sub_queue.queue) + candidate_index_.revision(sub_queue.queue);
}

bool SchedulingQueue::is_starved(const SubQueue& sub_queue) const {
  return sub_queue.starved_at && *sub_queue.starved_at == quota_revision(sub_queue);
}

bool SchedulingQueue::is_within_reach(const SubQueue& sub_queue,
                                      const EquivalenceClass& equivalence_class) const {
  return equivalence_class.has_other_quorums ||
         std::ranges::all_of(
             equivalence_class.flavor_options->needs, [&](const FlavorOptions::Need& need) {
               return std::ranges::any_of(need.options, [&](const FlavorOptions::Option& option) {
                 return is_within_reach(sub_queue, equivalence_class.priority, option.charges);
               });
             });
}

bool SchedulingQueue::is_within_reach(const SubQueue& sub_queue, int32_t priority,
                                      const Charges& charges) const {
  return quota_tracker_.quotas().fits(charges, UsageView::AfterPreemption) ||
         candidate_index_.may_have_quota_victims(sub_queue.queue, priority, charges);
}

bool SchedulingQueue::has_hope(const SubQueue& sub_queue, EquivalenceClass& equivalence_class) {
  bool may_evict =
      candidate_index_.may_have_victims(sub_queue.queue, equivalence_class.pod_priority);
  if (equivalence_class.flavor_options) {
    if (!is_within_reach(sub_queue, equivalence_class)) {
      equivalence_class.lacks_only_capacity = false;
      return false;
    }
    may_evict =
        may_evict ||
        std::ranges::any_of(
            equivalence_class.flavor_options->needs, [&](const FlavorOptions::Need& need) {
              return std::ranges::any_of(need.options, [&](const FlavorOptions::Option& option) {
                return candidate_index_.may_have_quota_victims(
                    sub_queue.queue, equivalence_class.priority, option.charges);
              });
            });
  }
  if (sub_queue.queue != kNone && equivalence_class.lacks_only_capacity)
    may_evict &= equivalence_class.victims_revision != candidate_index_.revision(sub_queue.queue);
  const bool saw_all_room = equivalence_class.last_requeue >= on_offer_since_;
  return may_evict || !equivalence_class.lacks_only_capacity || !saw_all_room ||
         gains_room(sub_queue, equivalence_class);
}

// A flavor may bring tolerations, so a queued shape is not held to its own rules.
bool SchedulingQueue::gains_room(const SubQueue& sub_queue,
                                 EquivalenceClass& equivalence_class) const {
  if (equivalence_class.fits.empty() ||
      equivalence_class.fits_revision != ledger_.free_resources().revision()) {
    equivalence_class.fits.clear();
    for (const ShapeRef& shape : equivalence_class.shapes)
      equivalence_class.fits.emplace_back(ledger_, *shape);
    equivalence_class.fits_revision = ledger_.free_resources().revision();
  }
  const bool flavored = sub_queue.queue != kNone || !equivalence_class.head().is_new;
  return std::ranges::any_of(equivalence_class.fits, [&](const NodeFit& fit) {
    return std::ranges::any_of(
        on_offer_, [&](NodeId node) { return flavored ? fit.copies(node) > 0 : fit.fits(node); });
  });
}

void SchedulingQueue::mark_inadmissible(
    const QueueHandle& queue_handle, bool lacks_only_room,
    const std::vector<std::shared_ptr<const PodCounts>>& pod_counts, int64_t steps) {
  SubQueue& sub_queue = *queue_handle.sub_queue;
  EquivalenceClass& equivalence_class = queue_handle.equivalence_class();
  equivalence_class.lacks_only_capacity = lacks_only_room;
  sub_queue.starved_at.reset();
  if (sub_queue.queue != kNone) {
    equivalence_class.victims_revision = candidate_index_.revision(sub_queue.queue);
    add_ask(sub_queue, equivalence_class);
  }
  sub_queue.classes.mark_inadmissible(equivalence_class, offer_, pod_counts);
  watches_tallies_ |= !pod_counts.empty();
  if (lacks_only_room && !equivalence_class.was_feasible) {
    equivalence_class.was_feasible = suits_any_node(equivalence_class, steps);
    if (!equivalence_class.was_feasible) sub_queue.classes.mark_infeasible(equivalence_class);
  }
  if (!sub_queue.is_throttled) sub_queue.refusals.spend(kStepsPerRefusal + steps, now_);
}

bool SchedulingQueue::suits_any_node(const EquivalenceClass& equivalence_class,
                                     int64_t& steps) const {
  const FreeResources& free_resources = ledger_.free_resources();
  const auto is_oversized = [&](const ShapeRef& shape) {
    return free_resources.is_oversized(free_resources.demands(shape->requests));
  };
  if (std::ranges::all_of(equivalence_class.shapes, is_oversized)) return false;
  for (NodeId node = 0; node < ledger_.node_limit(); ++node, ++steps) {
    if (is_of_use(ledger_, node, equivalence_class)) return true;
  }
  return false;
}

}  // namespace muster::engine
