#include "engine/pending/requeue_hints.h"

#include <algorithm>
#include <functional>

#include "engine/fit/node_fit.h"

namespace muster::engine {

void RequeueHints::on_freed(const NodeSet& nodes) {
  blocked_.clear();
  for (const NodeId node : nodes) freed_nodes_.insert(node);
}

void RequeueHints::clear_freed_nodes(uint64_t requeue) {
  freed_nodes_.clear();
  freed_since_ = requeue;
}

bool RequeueHints::should_retry(const SubQueue& sub_queue,
                                EquivalenceClass& equivalence_class) const {
  const QueueId queue = sub_queue.queue;
  if (equivalence_class.flavor_options && !could_have_quota(sub_queue, equivalence_class)) {
    equivalence_class.lacks_only_capacity = false;
    return false;
  }
  const bool has_missed_freed_nodes = equivalence_class.last_requeue < freed_since_;
  const bool anything_may_help = !equivalence_class.lacks_only_capacity || has_missed_freed_nodes;
  if (sub_queue.is_backing_off) {
    if (is_like_blocked(equivalence_class)) {
      equivalence_class.lacks_only_capacity = false;  // it is not tested on the freed nodes
      return false;
    }
  } else if (anything_may_help || queue == kNone ||
             equivalence_class.victims_revision != candidates_.revision(queue)) {
    if (may_have_victims(queue, equivalence_class)) return true;
    if (anything_may_help && !ledger_.leaving().empty()) return true;
  }
  if (!anything_may_help && !fits_freed_node(queue, equivalence_class)) return false;
  if (may_fit(equivalence_class)) return true;
  if (sub_queue.is_backing_off) return false;
  if (may_have_victims(queue, equivalence_class)) return true;
  equivalence_class.lacks_only_capacity = true;
  return false;
}

bool RequeueHints::may_fit(const EquivalenceClass& equivalence_class) const {
  const std::vector<CapacityNeed>& needs = equivalence_class.unmet_needs;
  return needs.empty() || std::ranges::any_of(needs, std::bind_front(&Placer::meets, &placer_));
}

// This alone may be wrong, for a class that could backfill. Its sub-queue's backoff ends that.
bool RequeueHints::is_like_blocked(const EquivalenceClass& equivalence_class) const {
  if (equivalence_class.has_reservation || equivalence_class.shapes.size() != 1) return false;
  const auto blocked = blocked_.find(equivalence_class.shapes[0]);
  return blocked != blocked_.end() && blocked->second <= equivalence_class.pods;
}

void RequeueHints::on_refusal(SubQueue& sub_queue, EquivalenceClass& equivalence_class,
                              const PlanResult& result) {
  equivalence_class.lacks_only_capacity = result.lacks_only_capacity;
  if (result.unmet_needs && !result.unmet_needs->empty() && equivalence_class.head().is_new)
    equivalence_class.unmet_needs = *result.unmet_needs;
  if (sub_queue.is_backing_off && result.blocked_by_reservation &&
      equivalence_class.shapes.size() == 1) {
    int64_t& pods = blocked_.try_emplace(equivalence_class.shapes[0], INT64_MAX).first->second;
    pods = std::min(pods, equivalence_class.pods);
  }
  if (sub_queue.queue == kNone) return;
  if (!sub_queue.is_backing_off)
    equivalence_class.victims_revision = candidates_.revision(sub_queue.queue);
  sub_queue.add_least_charges(equivalence_class);
}

bool RequeueHints::is_starved(const SubQueue& sub_queue) const {
  return sub_queue.starved_at && *sub_queue.starved_at == quota_revision(sub_queue);
}

bool RequeueHints::starve_by_least_charges(SubQueue& sub_queue) const {
  const auto is_within_reach = [&](const Charges& charges) {
    return could_have_quota(sub_queue, sub_queue.classes.first().priority, charges);
  };
  if (sub_queue.queue == kNone || std::ranges::any_of(sub_queue.least_charges, is_within_reach))
    return false;
  sub_queue.starved_at = quota_revision(sub_queue);
  return true;
}

// The least charges are worked out again, since they may be those of classes that have left.
void RequeueHints::starve_by_classes(SubQueue& sub_queue) const {
  if (sub_queue.queue == kNone) return;
  sub_queue.least_charges.clear();
  bool any_could = false;
  sub_queue.classes.for_each_inadmissible([&](const EquivalenceClass& equivalence_class) {
    sub_queue.add_least_charges(equivalence_class);
    any_could = any_could || could_have_quota(sub_queue, equivalence_class);
    return true;
  });
  if (!any_could) sub_queue.starved_at = quota_revision(sub_queue);
}

bool RequeueHints::could_use(NodeId node, const EquivalenceClass& equivalence_class) const {
  return std::ranges::any_of(equivalence_class.shapes, [&](const ShapeRef& shape) {
    return NodeFit::could_ever_hold(ledger_.node(node), *shape);
  });
}

bool RequeueHints::is_feasible(const EquivalenceClass& equivalence_class, int64_t& steps) const {
  const FreeResources& resources = ledger_.free_resources();
  const auto is_oversized = [&](const ShapeRef& shape) {
    return resources.is_oversized(resources.demands(shape->requests));
  };
  if (std::ranges::all_of(equivalence_class.shapes, is_oversized)) return false;
  for (NodeId node = 0; node < ledger_.node_limit(); ++node, ++steps) {
    if (could_use(node, equivalence_class)) return true;
  }
  return false;
}

uint64_t RequeueHints::quota_revision(const SubQueue& sub_queue) const {
  return quota_tracker_.revision(sub_queue.queue) + candidates_.revision(sub_queue.queue);
}

bool RequeueHints::could_have_quota(const SubQueue& sub_queue,
                                    const EquivalenceClass& equivalence_class) const {
  const auto is_within_reach = [&](const FlavorOptions::Option& option) {
    return could_have_quota(sub_queue, equivalence_class.priority, option.charges);
  };
  return equivalence_class.has_other_quorums ||
         std::ranges::all_of(equivalence_class.flavor_options->needs,
                             [&](const FlavorOptions::Need& need) {
                               return std::ranges::any_of(need.options, is_within_reach);
                             });
}

bool RequeueHints::could_have_quota(const SubQueue& sub_queue, int32_t priority,
                                    const Charges& charges) const {
  return quota_tracker_.quotas().fits(charges, UsageView::AfterPreemption) ||
         (!sub_queue.is_backing_off &&
          candidates_.may_have_quota_victims(sub_queue.queue, priority, charges));
}

bool RequeueHints::may_have_victims(QueueId queue,
                                    const EquivalenceClass& equivalence_class) const {
  if (candidates_.may_have_victims(queue, equivalence_class.pod_priority)) return true;
  const auto has_victims = [&](const FlavorOptions::Option& option) {
    return candidates_.may_have_quota_victims(queue, equivalence_class.priority, option.charges);
  };
  return equivalence_class.flavor_options &&
         std::ranges::any_of(equivalence_class.flavor_options->needs,
                             [&](const FlavorOptions::Need& need) {
                               return std::ranges::any_of(need.options, has_victims);
                             });
}

// A flavor may add tolerations, so a shape that may get a flavor is tested by its resources alone.
bool RequeueHints::fits_freed_node(QueueId queue, EquivalenceClass& equivalence_class) const {
  std::vector<NodeFit>& fits = equivalence_class.fits;
  const uint64_t revision = ledger_.free_resources().revision();
  if (fits.empty() || equivalence_class.fits_revision != revision) {
    fits.clear();
    for (const ShapeRef& shape : equivalence_class.shapes) fits.emplace_back(ledger_, *shape);
    equivalence_class.fits_revision = revision;
  }
  const bool may_get_flavor = queue != kNone || !equivalence_class.head().is_new;
  return std::ranges::any_of(fits, [&](const NodeFit& fit) {
    return std::ranges::any_of(freed_nodes_, [&](NodeId node) {
      return may_get_flavor ? fit.copies(node) > 0 : fit.fits(node);
    });
  });
}

}  // namespace muster::engine
