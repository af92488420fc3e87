// How a pilot's scope divides Kueue's queues.
#include <fmt/format.h>

#include "assembly/queue_book.h"

namespace muster::assembly {

std::string QueueBook::root_above(const std::string& name, const std::string& cohort) const {
  const std::optional<std::vector<std::string>> line = ancestry(cohort);
  return line && !line->empty() ? line->back() : name;
}

bool QueueBook::is_in_scope(const dialects::ClusterQueue& queue) const {
  return !settings_.pilot.is_on() || queue.spec.is_elastic_quota ||
         settings_.pilot.has_tree(root_above(queue.metadata.name, queue.spec.quota.cohort));
}

bool QueueBook::is_in_scope(const dialects::Cohort& cohort) const {
  return !settings_.pilot.is_on() ||
         settings_.pilot.has_tree(root_above(cohort.metadata.name, cohort.spec.cohort));
}

// Two schedulers that charge one tree would each lend what the other has given away.
void QueueBook::find_cuts() {
  const Pilot& pilot = settings_.pilot;
  cuts_.clear();
  if (!pilot.is_on()) return;
  const auto check_branch = [&](const std::string& name, const std::string& cohort) {
    const std::string root = root_above(name, cohort);
    if (!pilot.has_tree(name) || pilot.has_tree(root)) return;
    cuts_.try_emplace(
        root,
        fmt::format("the scope has {}, but not the cohort {} that it is a part of", name, root));
  };
  for (const auto& [name, queue] : cluster_queues) check_branch(name, queue.spec.quota.cohort);
  for (const auto& [name, cohort] : cohorts) check_branch(name, cohort.spec.cohort);
  cut_cohort_ = cuts_.empty() ? "" : cuts_.begin()->second;
  for (const auto& [key, local] : local_queues) {
    const auto target = cluster_queues.find(local.spec.cluster_queue);
    if (target == cluster_queues.end()) continue;
    const bool is_inside = pilot.covers(local.metadata.space);
    if (is_inside == is_in_scope(target->second)) continue;
    const std::string root = root_above(target->first, target->second.spec.quota.cohort);
    const auto side = [](bool inside) { return inside ? "inside" : "outside"; };
    cuts_.try_emplace(root, fmt::format("the LocalQueue {} is {} the scope, and its tree {} is {}",
                                        key, side(is_inside), root, side(!is_inside)));
  }
}

std::optional<Fault> QueueBook::find_scope_fault(const dialects::ClusterQueue& queue) const {
  if (!settings_.pilot.is_on()) return std::nullopt;
  const auto cut = cuts_.find(root_above(queue.metadata.name, queue.spec.quota.cohort));
  return cut == cuts_.end() ? std::nullopt : std::optional(Fault{"CutByScope", cut->second});
}

}  // namespace muster::assembly
