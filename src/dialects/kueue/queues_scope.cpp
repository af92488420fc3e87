// How the `--scope-*` flags divide Kueue's queues between Muster and another scheduler.
#include <fmt/format.h>

#include "dialects/kueue/queues.h"

namespace muster::dialects {

std::string KueueQueues::root_above(const std::string& name, const std::string& cohort) const {
  const std::optional<std::vector<std::string>> ancestors = ancestry(cohort);
  return ancestors && !ancestors->empty() ? ancestors->back() : name;
}

bool KueueQueues::is_in_scope(const ClusterQueue& queue) const {
  return !settings_.scope.is_on() || queue.spec.is_elastic_quota ||
         settings_.scope.has_tree(root_above(queue.metadata.name, queue.spec.quota.cohort));
}

bool KueueQueues::is_in_scope(const Cohort& cohort) const {
  return !settings_.scope.is_on() ||
         settings_.scope.has_tree(root_above(cohort.metadata.name, cohort.spec.cohort));
}

// A tree must not be split: two schedulers that charge it would each lend what the other has used.
void KueueQueues::find_scope_splits() {
  const ManagedScope& managed_scope = settings_.scope;
  scope_splits_.clear();
  if (!managed_scope.is_on()) return;
  const auto check_branch = [&](const std::string& name, const std::string& cohort) {
    const std::string root = root_above(name, cohort);
    if (!managed_scope.has_tree(name) || managed_scope.has_tree(root)) return;
    scope_splits_.try_emplace(
        root,
        fmt::format("the scope has {}, but not the cohort {} that it is a part of", name, root));
  };
  for (const auto& [name, queue] : cluster_queues) check_branch(name, queue.spec.quota.cohort);
  for (const auto& [name, cohort] : cohorts) check_branch(name, cohort.spec.cohort);
  split_cohort_error_ = scope_splits_.empty() ? "" : scope_splits_.begin()->second;
  for (const auto& [key, local] : local_queues) {
    const auto target = cluster_queues.find(local.spec.cluster_queue);
    if (target == cluster_queues.end()) continue;
    const bool is_inside = managed_scope.covers(local.metadata.ns);
    if (is_inside == is_in_scope(target->second)) continue;
    const std::string root = root_above(target->first, target->second.spec.quota.cohort);
    const auto side = [](bool inside) { return inside ? "inside" : "outside"; };
    scope_splits_.try_emplace(
        root, fmt::format("the LocalQueue {} is {} the scope, and its tree {} is {}", key,
                          side(is_inside), root, side(!is_inside)));
  }
}

std::optional<InactiveReason> KueueQueues::check_scope(const ClusterQueue& queue) const {
  if (!settings_.scope.is_on()) return std::nullopt;
  const auto split = scope_splits_.find(root_above(queue.metadata.name, queue.spec.quota.cohort));
  return split == scope_splits_.end() ? std::nullopt
                                      : std::optional(InactiveReason{"CutByScope", split->second});
}

}  // namespace muster::dialects
